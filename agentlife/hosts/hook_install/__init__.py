"""Putting the hook and the MCP server into the settings of Claude Code, Codex or Gemini CLI."""
