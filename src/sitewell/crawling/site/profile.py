"""What a source's runs have learned of its site."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

from sitewell import urls
from sitewell.extraction.selection.template import Template
from sitewell.store.records import Crawl

_TRIES_OF_A_SHAPE = 8
_FRUITFUL = -1
_MOST_SHAPES = 500
_MOST_REMEMBERED = 50
_MOST_TEMPLATES = 24
_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w=+/.-]{12,}|\d{10,}")
_WORD = re.compile(r"[a-z_-]{1,20}", re.I)


@dataclass
class SiteProfile:
    """It changes only as pages settle, in their fixed order, so the same site still gives the same pages."""

    walls: list[str] = field(default_factory=list)  # The signatures of pages that stood in for several others.
    noise: list[str] = field(default_factory=list)  # Query parameters that make no difference, such as session ids.
    # By site, or by site and folder: the level from which it holds, and the template's fields.
    templates: dict[str, list[Any]] = field(default_factory=dict)
    # Each run learns the rest anew, so that one bad day cannot hide pages for good.
    blanket_robots: dict[str, list[str]] = field(default_factory=dict)  # By site: directives that every page has.
    shapes: dict[str, int] = field(default_factory=dict)  # How many URLs of each gave nothing new.
    down: list[str] = field(default_factory=list)  # The sites whose changes this run holds back.
    closed: dict[str, str] = field(default_factory=dict)  # By site: the long wait that it has asked for.
    is_catching_up: bool = False  # The last run ended for such a wait, so what it confirmed is not asked for again.
    sitemaps: list[str] = field(default_factory=list)  # The start URLs that are sitemaps or feeds.
    crowded: list[list[Any]] = field(default_factory=list)  # Pages whose many links wait for their level's end.
    newly_learned: list[str] = field(default_factory=list)  # The parts whose template this run has changed.
    sampled: list[str] = field(default_factory=list)  # The folders whose pages this run has compared.
    sampled_level: int = 0  # The last level for which it has done so.

    @classmethod
    def of(cls, crawl: Crawl) -> Self:
        """Changes to it are saved with the crawl."""
        profile = cls(**crawl.profile)
        crawl.profile = vars(profile)
        return profile

    def lasting(self) -> dict[str, Any]:
        lists = {name: getattr(self, name)[-_MOST_REMEMBERED:] for name in ("walls", "noise")}
        return lists | {"templates": self.templates}

    def template_at(self, url: str, level: int) -> Template | None:
        """Pages above the level at which a folder's was learned were read without it, and must read the same again."""
        parts = [self.templates.get(part) for part in (urls.split(url).site, folder_of(url))] if self.templates else []
        found = [part[1:] for part in parts if part and part[0] <= level]
        return Template(*(" ".join(filter(None, keys)) for keys in zip(*found, strict=True))) if found else None

    def template_of(self, part: str) -> Template | None:
        return Template(*self.templates[part][1:]) if part in self.templates else None

    def set_template(self, part: str, template: Template, level: int) -> None:
        if part in self.templates or len(self.templates) < _MOST_TEMPLATES:
            self.templates[part] = [self.templates.get(part, [level])[0], *template]
            self.newly_learned.append(part)

    def has_just_learned(self, url: str) -> bool:
        return bool(self.newly_learned) and not {urls.split(url).site, folder_of(url)}.isdisjoint(self.newly_learned)

    def is_barren(self, url: str, found_on: str | None) -> bool:
        """Whether URLs like this one have all given nothing new."""
        return any(self.shapes.get(shape, 0) >= _TRIES_OF_A_SHAPE for shape in _shapes(url, found_on))

    def is_promising(self, url: str) -> bool:
        return all(self.shapes.get(shape) == _FRUITFUL for shape in _shapes(url, None))

    def note_fruitful(self, url: str, found_on: str | None) -> None:
        for shape in _shapes(url, found_on):
            if shape in self.shapes or len(self.shapes) < _MOST_SHAPES:
                self.shapes[shape] = _FRUITFUL

    def note_barren(self, url: str, found_on: str | None) -> None:
        for shape in _shapes(url, found_on):
            tries = self.shapes.get(shape, 0)
            if tries != _FRUITFUL and (tries or len(self.shapes) < _MOST_SHAPES):
                self.shapes[shape] = tries + 1

    def note_copies(self, one: str, other: str) -> None:
        """Two addresses with one text. If they differ only in a token, that is a session id or the like."""
        if urls.split(one).path != urls.split(other).path:
            return
        differing = urls.parameters(one).items() ^ urls.parameters(other).items()
        names = {name for name, _ in differing}
        # One whose value picks the page is never left out.
        is_optional = len(differing) == 1 or len(urls.parameters(one)) > 1
        if len(names) == 1 and is_optional and all(_TOKEN.fullmatch(value) for _, value in differing):
            self.noise += sorted(names - set(self.noise))

    def without_noise(self, url: str) -> str:
        if not self.noise or "?" not in url:
            return url
        return urls.without_parameters(url, self._is_noise)

    def _is_noise(self, pair: str) -> bool:
        name, _, value = pair.partition("=")
        return name in self.noise and _TOKEN.fullmatch(value) is not None


def folder_of(url: str) -> str:
    """With its site. `/blog/post/` is a page in `/blog/`."""
    parts = urls.split(url)
    return f"{parts.site}{parts.path.rstrip('/').rpartition('/')[0]}/"


def _shapes(url: str, found_on: str | None) -> list[str]:
    """The names in its query, and each word that it adds to the address of the page that links to it."""
    if "?" not in url:
        return []
    parts, parameters = urls.split(url), urls.parameters(url)
    shapes = [f"{parts.site}?{'&'.join(sorted(parameters))}"[:200]]
    if found_on and urls.split(found_on).path == parts.path:
        added = parameters.items() - urls.parameters(found_on).items()
        shapes += [f"{parts.site}?{name[:40]}={value}" for name, value in sorted(added) if _WORD.fullmatch(value)]
    return shapes
