"""The fixed limits, which docs/limits.md states."""

MB = 1_000_000

PAGE_BYTES = 20 * MB
DOCUMENT_BYTES = 50 * MB
IMAGE_BYTES = 20 * MB
ROBOTS_BYTES = 500 * 1024  # The least that RFC 9309 asks a crawler to read.
SITEMAP_BYTES = 50 * 1024 * 1024  # The sitemap protocol's own limit.
SITEMAP_FILES = 1_000
URL_LENGTH = 2_048
REDIRECTS = 10
LINKS_PER_PAGE = 50_000
EXTRACTION_SECONDS = 30
WORKER_MEMORY_BYTES = 4_000 * MB
RETRY_AFTER_SECONDS = 120
CRAWL_DELAY_SECONDS = 300
ACTION_ROUNDS = 50  # Of scrolling, and of clicking, on one page.
ACTION_SECONDS = 60
FRAMES = 20
