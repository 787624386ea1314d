"""Spider's protocol."""
