"""Elements to GitHub-flavoured Markdown."""
