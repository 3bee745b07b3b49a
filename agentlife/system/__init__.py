"""The machine that agentlife runs on: clock, folders, locks, processes and what the host offers."""
