"""What fills a knowledge base: imports, and websites with chosen pages."""
