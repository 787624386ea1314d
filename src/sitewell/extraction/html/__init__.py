"""Parses a page, and reads what needs all of it: its links, its metadata, and whether it needs a browser."""
