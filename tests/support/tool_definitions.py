"""The size of the tools counts, since they go with every request."""


def as_sent(definitions):
    """Return what the model is sent of each tool."""
    return [{"name": d.name, "description": d.description, "parameters": d.parameters} for d in definitions]
