"""What the agent knows: the read model (`view`), and learning, correcting, fading and forgetting."""
