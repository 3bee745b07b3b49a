"""Which project and which space a working folder belongs to."""
