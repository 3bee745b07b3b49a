"""What of a message may be kept: not what the user keeps private, nor what a host put into it."""
