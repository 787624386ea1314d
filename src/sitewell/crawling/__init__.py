"""The crawl loop, and the rules and manners that it follows."""
