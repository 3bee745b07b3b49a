"""The log of conversations: what enters it, its summaries, and what each conversation was sent."""
