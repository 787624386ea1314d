"""MCP tools, with which an assistant answers from a knowledge base."""
