"""One module for each generator whose markup means more than its tags say. Each rewrites it as plain HTML."""
