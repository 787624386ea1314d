"""How faithful the Markdown of real manuals is, beside trafilatura's.

    uv run benchmarks/fidelity.py [MANUAL...] [--pages 1200] [--misses] [--no-peer]

Each tool's Markdown is read back with markdown-it-py and compared with what fidelity_truth.py finds in the HTML.
The exit status is 1 if Sitewell misses a target.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from environments import peer_command
from fidelity_truth import LAYOUTS, Truth, squeezed, trimmed, truth_of
from manuals import folder_of
from markdown_it import MarkdownIt

from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings

EXACT_CODE = 0.995
KEPT_HEADINGS = 0.99

_READER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    misses: list[str] = field(default_factory=list)

    def add(self, page: str, markdown: str, truth: Truth) -> None:
        code, labelled, headings, text = _as_read(markdown)
        wanted_code, wanted_headings = Counter(truth.code), Counter(map(_unmarked, truth.headings))
        leaks = sorted(phrase for phrase in truth.menu_phrases if phrase in text)
        self.counts.update(
            code=wanted_code.total(),
            exact=(wanted_code & code).total(),
            labelled=(wanted_code & labelled).total(),
            headings=wanted_headings.total(),
            kept=(wanted_headings & headings).total(),
            leaking=bool(leaks),
        )
        for kind, missed in (("code", wanted_code - code), ("heading", wanted_headings - headings), ("menu", leaks)):
            self.misses += [f"{page}: {kind} {each[:120]!r}" for each in missed]

    def share(self, part: str, whole: str) -> float:
        return self.counts[part] / self.counts[whole] if self.counts[whole] else 1

    def meets_targets(self) -> bool:
        is_exact, is_whole = self.share("exact", "code") >= EXACT_CODE, self.share("kept", "headings") >= KEPT_HEADINGS
        return is_exact and is_whole and not self.counts["leaking"]

    def cells(self) -> list[str]:
        counts = self.counts
        return [
            f"{counts['exact']}/{counts['code']} ({self.share('exact', 'code'):.2%})",
            f"{self.share('labelled', 'code'):.1%}",
            f"{counts['kept']}/{counts['headings']} ({self.share('kept', 'headings'):.2%})",
            str(counts["leaking"]),
        ]


def _as_read(markdown: str) -> tuple[Counter[str], Counter[str], Counter[str], str]:
    """The code blocks, those with a language, the headings and the prose that a Markdown reader finds."""
    code, labelled, headings, prose = Counter[str](), Counter[str](), Counter[str](), []
    tokens = _READER.parse(markdown)
    for index, token in enumerate(tokens):
        if token.type in ("fence", "code_block"):
            code[trimmed(token.content)] += 1
            labelled[trimmed(token.content)] += bool(token.info.strip())
        elif token.type == "inline":
            words = [child.content for child in token.children or () if child.type in ("text", "code_inline")]
            prose.append(squeezed("".join(words)))
            if tokens[index - 1].type == "heading_open":
                headings[_unmarked(prose[-1])] += 1
    return code, labelled, headings, "\n".join(prose)


def _unmarked(heading: str) -> str:
    """A heading counts as kept even if its permalink's mark is left on it."""
    return heading.strip("#¶§◆\uf0c1")


def sample(manual: str, most: int) -> list[Path]:
    """Pages that only redirect are left out."""
    files = sorted(folder_of(manual).rglob("*.html"))
    random.Random(0).shuffle(files)
    pages: list[Path] = []
    for file in files:
        if len(pages) < most and file.is_file() and b'http-equiv="refresh"' not in file.read_bytes()[:2000].lower():
            pages.append(file)
    return pages


def by_sitewell(files: list[Path]) -> tuple[list[str], float]:
    sources = [RawPage(file.read_bytes(), url=f"http://manual.test{file.as_posix()}") for file in files]
    started = time.process_time()
    markdowns = [read(source, Settings()).content.markdown for source in sources]
    return markdowns, time.process_time() - started


def by_trafilatura(files: list[Path]) -> tuple[list[str], float]:
    command, names = peer_command("markdown_by_trafilatura"), json.dumps(list(map(str, files)))
    result = json.loads(subprocess.run(command, input=names, stdout=subprocess.PIPE, text=True, check=True).stdout)
    return result["markdowns"], result["seconds"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manuals", nargs="*", metavar="MANUAL", help=f"of {', '.join(LAYOUTS)}; all by default")
    parser.add_argument("--pages", type=int, default=1200, help="the size of the seeded sample of a larger manual")
    parser.add_argument("--misses", action="store_true", help="list what Sitewell got wrong")
    parser.add_argument("--no-peer", action="store_true", help="leave trafilatura out")
    arguments = parser.parse_args()
    if unknown := set(arguments.manuals) - set(LAYOUTS):
        parser.error(f"no such manual: {', '.join(sorted(unknown))}")
    tools = {"Sitewell": by_sitewell} | ({} if arguments.no_peer else {"trafilatura": by_trafilatura})

    print("| Manual | Pages | Tool | Code exact | and labelled | Headings kept | Pages with menu text | CPU s |")
    print("|---" * 8 + "|")
    ours = []
    for manual in arguments.manuals or LAYOUTS:
        files = sample(manual, arguments.pages)
        truths = [truth_of(file.read_text("utf-8", "replace"), LAYOUTS[manual]) for file in files]
        for name, tool in tools.items():
            (markdowns, seconds), score = tool(files), Score()
            for file, markdown, truth in zip(files, markdowns, truths, strict=True):
                score.add(str(file.relative_to(folder_of(manual))), markdown, truth)
            print("|", " | ".join([manual, str(len(files)), name, *score.cells(), f"{seconds:.1f}"]), "|", flush=True)
            ours += [score] if tool is by_sitewell else []
    if arguments.misses:
        print(*(miss for score in ours for miss in score.misses), sep="\n")
    return 0 if all(score.meets_targets() for score in ours) else 1


if __name__ == "__main__":
    sys.exit(main())
