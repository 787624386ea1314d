"""Stand-ins for markup while a paragraph is being gathered.

They are lone surrogates, which decoded text never holds, so no page can forge one.
"""

ATOM = "\ud800"  # Finished Markdown, such as an image or a formula.
CODE = "\ud801"
LINK = "\ud802"
BREAK = "\ud803"
ITALIC = "\ud804"
BOLD = "\ud805"
STRUCK = "\ud806"
EMPHASIS_CLOSE = "\ud807"

EMPHASIS_OPEN = ITALIC + BOLD + STRUCK
MARKS = ATOM + CODE + LINK + BREAK + EMPHASIS_OPEN + EMPHASIS_CLOSE
