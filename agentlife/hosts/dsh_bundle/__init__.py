"""The repository as a DSH bundle, for `dsh plugin add`. It begins in `start.mjs`."""
