"""The plugin's place in DSH's folder: installing it, and telling how it is doing."""
