"""DeepSeek Harness as a host: the plugin, and the worker that it starts."""
