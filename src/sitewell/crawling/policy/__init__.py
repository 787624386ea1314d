"""The rules on which URLs may be requested, and when."""
