"""One module for each command, with a `run` that gives the exit status."""
