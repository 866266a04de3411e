"""The pool as an MCP server. Only `server` needs the SDK."""
