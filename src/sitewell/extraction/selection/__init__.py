"""Finds the main content of a page: by the user's selectors, by its generator, or with a small trained model."""
