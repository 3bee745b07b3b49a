"""The agent's own days: pastimes, notes, a simulated body, and speaking first."""
