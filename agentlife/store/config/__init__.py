"""Reading and editing `config.yaml` and the language overrides."""
