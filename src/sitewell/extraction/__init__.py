"""Bytes to content. Only the worker pool does I/O."""
