"""The plumbing behind `Agent`: spaces, locks, and the steps of each operation. Hosts never import it."""
