"""The language model's interface: one call, its answer, and the limits on background work."""
