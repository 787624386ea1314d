"""Chunks, and ranked search over them."""
