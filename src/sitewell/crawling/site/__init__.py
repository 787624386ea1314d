"""What a crawl knows of a site, and what it makes of each answer."""
