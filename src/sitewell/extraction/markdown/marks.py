"""Stand-ins for markup while a paragraph is being gathered.

They are lone surrogates, which decoded text never holds, so no page can forge one.
"""

ATOM = "\ud800"  # Finished Markdown, such as an image or a formula.
CODE = "\ud801"
BREAK = "\ud802"
LINK_OPEN = "\ud803"
LINK_CLOSE = "\ud804"
ITALIC = "\ud805"
BOLD = "\ud806"
STRUCK = "\ud807"
EMPHASIS_CLOSE = "\ud808"

EMPHASIS_OPEN = ITALIC + BOLD + STRUCK
MARKS = ATOM + CODE + BREAK + LINK_OPEN + LINK_CLOSE + EMPHASIS_OPEN + EMPHASIS_CLOSE
