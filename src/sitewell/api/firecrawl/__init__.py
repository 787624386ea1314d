"""Firecrawl's protocol, version 2."""
