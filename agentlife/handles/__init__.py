"""The parts of `Agent`, one for each subject, such as `agent.mood` and `agent.sync`."""
