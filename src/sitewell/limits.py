"""The fixed limits, which docs/limits.md states."""

MB = 1_000_000

PAGE_BYTES = 20 * MB
DOCUMENT_BYTES = 50 * MB
READING_BYTES = 60 * MB  # All that is made of one page: its Markdown, its text and its links.
IMAGE_BYTES = 20 * MB
ROBOTS_BYTES = 500 * 1024  # The least that RFC 9309 asks a crawler to read.
SITEMAP_BYTES = 50 * 1024 * 1024  # The sitemap protocol's own limit.
SITEMAP_FILES = 1_000
URL_LENGTH = 2_048
REDIRECTS = 10
LINKS_PER_PAGE = 50_000
EXTRACTION_SECONDS = 30
WORKER_MEMORY_BYTES = 4_000 * MB
DOCUMENT_SECONDS = 900  # For a long one that keeps making progress.
SLOW_STEP_SECONDS = 180  # For OCR of one page, and for writing a whole document's Markdown.
DOCUMENT_MEMORY_BYTES = 800 * MB
DOCUMENT_CHARACTERS = 30_000_000
RETRY_AFTER_SECONDS = 120  # A longer wait ends the run's requests to that host.
BELIEVABLE_WAIT_SECONDS = 7 * 86_400  # A longer Retry-After is a server's slip, and counts as none.
REFRESH_DELAY_SECONDS = 10  # A longer wait is a session timeout or a news ticker, and no redirect.
HEADERS = 2_000
CRAWL_DELAY_SECONDS = 300
ACTION_ROUNDS = 50  # Of scrolling, and of clicking, on one page.
ACTION_SECONDS = 60
FRAMES = 20
FAILING_SECONDS = 7 * 86_400  # After that, a page that fails while its site answers is gone.
OPTION_FILE_BYTES = 2 * MB  # A cookie file or a certificate.
SIGN_IN_STEPS = 6  # Forms in one sign-in.
SIGN_INS = 100  # In one run.
CHANGES_KEPT_SECONDS = 90 * 86_400

# The server's.
REQUEST_BYTES = 5 * MB
REQUEST_VALUES = 50_000  # In its JSON, apart from the texts in lists.
REQUEST_TEXTS = 250_000
BATCH_BYTES = 4 * MB  # Of the pages that a stream, a delivery or a part of the feed loads at once.
UNFINISHED_CRAWLS = 200  # Of one tenant.
RESERVE_BYTES = 32 * MB  # Of the disk, held back for deletions.
KEYS = 1_000  # Of one tenant.
SESSIONS = 100  # Of one key, in the web app.
SESSION_SECONDS = 30 * 86_400
START_URLS = 1_000
SOURCE_PAGES = 10_000
RESULTS_KEPT_SECONDS = 7 * 86_400
READER_AWAY_SECONDS = 300
DELIVERY_SECONDS = 15  # For one try.
DELIVERY_TRIES_SECONDS = 86_400
SCHEDULE_SLOT_SECONDS = 6 * 3_600
