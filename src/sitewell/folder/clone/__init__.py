"""A folder that came without its store, or whose files Git has changed under it."""
