"""What several features use: the log of actions, the phase of the day, holidays."""
