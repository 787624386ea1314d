"""The word index: its terms, how it is kept current, and how candidates are retrieved from it."""
