"""What the agent has besides its memory. Each feature is a peer behind the `Feature` protocol."""
