"""The search index: derived data, in tables of its own for each knowledge base."""
