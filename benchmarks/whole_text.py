"""How much of each page's own text a crawl loses, and how many pages keep furniture: `uv run benchmarks/whole_text.py`.

It knows no generator. A page's own block has five words or more, is mostly not links, stands outside menus and
footers, and is on no other page. Furniture has three words or more and is on over 60% of the pages.
"""

import argparse
import re
import sys
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

import turbohtml
from manuals import MANUALS, folder_of, served
from markdown_it import MarkdownIt

import sitewell

STARTS = {"zsh": "index.html", "exim": "index.html", "sqlite": "index.html", "git": "git.html"}
STARTS |= {"apache-fr": "index.html", "maint-guide-ja": "index.ja.html", "postfix": "index.html"}
MOST_LOST, MOST_FURNISHED = 0.001, 0.02

_BLOCKS = "p, pre, li, dd, dt, td, th, div, h1, h2, h3, h4, h5, h6, blockquote, ul, ol, dl, table, section"
_READER = MarkdownIt("commonmark").enable("table")


class Block(NamedTuple):
    text: str
    letters: str
    words: int
    is_prose: bool


def letters_of(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def blocks_in(html: bytes) -> list[Block]:
    document = turbohtml.parse(html, detect_encoding=True)
    document.remove("script, style, noscript, template, math, svg, [hidden], [aria-hidden=true]")
    blocks = []
    for element in document.select(_BLOCKS):
        if element.select_one(_BLOCKS) is None:
            text, letters = element.text, letters_of(element.text)
            linked = len(letters_of("".join(link.text for link in element.select("a[href]"))))
            is_prose = linked < 0.3 * len(letters) and element.closest("nav, footer, [role=navigation], a") is None
            blocks.append(Block(" ".join(text.split()), letters, len(re.findall(r"\w+", text)), is_prose))
    return blocks


def crawled(manual: str) -> list[tuple[str, list[Block], list[str]]]:
    """Each page's path, its blocks, and the letters of each line that a reader of its Markdown sees."""
    folder, pages = folder_of(manual), []
    options = sitewell.CrawlOptions(depth=None, max_pages=150, delay=0, same_path=True, render_js=False)
    with served(folder) as (origin, _):
        for page in sitewell.crawl(f"{origin}/{STARTS[manual]}", options):
            path = unquote(page.url.removeprefix(f"{origin}/"))
            if path.endswith(".html"):
                lines = turbohtml.parse(_READER.render(page.markdown)).text.splitlines()
                pages.append((path, blocks_in((folder / path).read_bytes()), list(map(letters_of, lines))))
    return pages


def measure(manual: str, *, shows_misses: bool) -> bool:
    pages = crawled(manual)
    spread = Counter(letters for _, blocks, _ in pages for letters in {block.letters for block in blocks})
    own = lost = furnished = 0
    for path, blocks, lines in pages:
        whole = "".join(lines)
        wanted = [block for block in blocks if block.is_prose and block.words >= 5 and spread[block.letters] == 1]
        missing = [block for block in wanted if block.letters not in whole]
        common = [block for block in blocks if block.words >= 3 and spread[block.letters] > 0.6 * len(pages)]
        furniture = [block for block in common if block.letters in lines]
        own, lost, furnished = own + len(wanted), lost + len(missing), furnished + bool(furniture)
        for block in missing + furniture if shows_misses else ():
            print(f"{path}: {'lost' if block in missing else 'kept'} {block.text[:120]!r}", file=sys.stderr)
    print(f"| {MANUALS[manual][0]} | {len(pages)} | {own} | {lost} ({lost / own:.2%}) | {furnished} |", flush=True)
    return lost <= MOST_LOST * own and furnished <= MOST_FURNISHED * len(pages)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manuals", nargs="*", metavar="MANUAL", help=f"of {', '.join(STARTS)}; all by default")
    parser.add_argument("--misses", action="store_true", help="list what was lost, and the furniture that was kept")
    arguments = parser.parse_args()
    if unknown := set(arguments.manuals) - set(STARTS):
        parser.error(f"no such manual: {', '.join(sorted(unknown))}")
    print("| Manual | Pages | Own blocks | Lost | Pages with furniture |\n|---|--:|--:|--:|--:|")
    results = [measure(manual, shows_misses=arguments.misses) for manual in arguments.manuals or STARTS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
