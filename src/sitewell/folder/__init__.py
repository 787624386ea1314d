"""The Markdown folder: a reader of the event log that keeps files true to the store."""
