"""The work that goes on by itself: crawl slices, deliveries and ticks, as DBOS workflows."""
