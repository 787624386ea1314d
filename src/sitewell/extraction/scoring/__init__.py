"""Finds the content of a page that no known generator made, with a small trained model."""
