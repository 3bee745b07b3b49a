"""How the agent feels, and what drives it."""
