"""Cuts a Markdown document into sections and chunks."""
