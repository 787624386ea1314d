"""What is known about documentation generators: where they put the content, and what their markup means."""
