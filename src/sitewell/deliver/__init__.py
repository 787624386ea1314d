"""Pages and changes on their way out: what they look like, and how each destination takes them."""
