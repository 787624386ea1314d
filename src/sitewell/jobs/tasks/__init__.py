"""One module for each kind of task that takes more than a call."""
