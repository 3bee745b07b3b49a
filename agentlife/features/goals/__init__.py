"""Things that the agent follows up."""
