"""Sitewell's own routes."""
