"""Stand-ins for markup while a paragraph is being gathered.

Parsed HTML holds neither NUL nor a lone surrogate, so no page can forge one.
"""

SLOT = "\0"  # Finished Markdown: code, a link, an image or a formula. It keeps most lines ASCII, which is quicker.
BREAK = "\ud803"
ITALIC = "\ud804"
BOLD = "\ud805"
STRUCK = "\ud806"
EMPHASIS_CLOSE = "\ud807"

EMPHASIS_OPEN = ITALIC + BOLD + STRUCK
MARKS = SLOT + BREAK + EMPHASIS_OPEN + EMPHASIS_CLOSE
