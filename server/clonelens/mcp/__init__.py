"""The MCP server: the protocol and its wording. It is the only package that knows the SDK."""
