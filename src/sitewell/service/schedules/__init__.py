"""Sources that run by the calendar."""
