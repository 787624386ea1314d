"""Keeps a server's connections away from private networks."""
