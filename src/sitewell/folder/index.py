"""index.md: a table of contents nested like the site."""

from collections.abc import Iterator

from sitewell import urls
from sitewell.folder.folder import Folder
from sitewell.folder.pages import link_to
from sitewell.markdown_links import as_label, as_target
from sitewell.page import timestamp
from sitewell.store.database import parts
from sitewell.store.files import folded
from sitewell.store.records import Crawl, Document

_BATCH = 500


def index_file(folder: Folder, crawl: Crawl, *, has_pages: bool) -> Iterator[bytes]:
    """Without page files, the entries lead to the live pages."""
    return map(str.encode, _lines(folder, crawl, has_pages=has_pages))


def _lines(folder: Folder, crawl: Crawl, *, has_pages: bool) -> Iterator[str]:
    documents = folder.base.documents
    yield f"# {as_label(title_of(folder, crawl))}\n\n"
    yield f"> Crawled from: {', '.join(f'<{as_target(url)}>' for url in crawl.start_urls)}\\\n"
    yield f"> Pages: {documents.count()}\\\n"
    yield f"> Date: {timestamp(documents.last_change_at() or crawl.started_at)}\n\n"
    yield "## Table of Contents\n\n"

    def entry(level: int, path: str, document: Document) -> str:
        target = link_to(path) if has_pages else as_target(document.url)
        return f"{'  ' * level}- [{as_label(document.citation)}]({target}){' (gone)' if document.gone_at else ''}\n"

    if home := _page_at(folder, "pages/index.md"):
        yield entry(0, "pages/index.md", home)
    open_folders: list[str] = []
    listed = {"pages/index.md"}  # The pages that stand for the open folders.
    previous = ""
    for path, document in _pages(folder):
        folders = path.split("/")[1:-1]
        while open_folders != folders[: len(open_folders)]:
            listed.discard("/".join(["pages", *open_folders, "index.md"]))
            open_folders.pop()
        for name in folders[len(open_folders) :]:
            level, here = len(open_folders), "/".join(["pages", *open_folders, name])
            open_folders.append(name)
            if previous == f"{here}.md":
                continue
            if own_page := _page_at(folder, f"{here}/index.md"):
                listed.add(f"{here}/index.md")
                yield entry(level, f"{here}/index.md", own_page)
            else:
                yield f"{'  ' * level}- {as_label(name)}/\n"
        if path not in listed:
            yield entry(len(folders), path, document)
        previous = path


def title_of(folder: Folder, crawl: Crawl) -> str:
    if subject := crawl.options.get("subject"):
        return str(subject) if subject.lower().endswith(("documentation", "docs")) else f"{subject} Documentation"
    if crawl.site_names:
        return crawl.site_names[0]
    start_pages = folder.base.documents.by("key", [urls.page_key(crawl.start_urls[0])])
    return next((page.title for page in start_pages), urls.split(crawl.start_urls[0]).site)


def _pages(folder: Folder) -> Iterator[tuple[str, Document]]:
    for files in parts(folder.base.files.under("pages"), _BATCH):
        documents = {each.id: each for each in folder.base.documents.by("id", [file.owner for file in files])}
        yield from ((file.path, documents[file.owner]) for file in files if file.owner in documents)


def _page_at(folder: Folder, path: str) -> Document | None:
    owners = [file.owner for file in folder.base.files.by("folded_path", [folded(path)]) if file.path == path]
    return next(iter(folder.base.documents.by("id", owners)), None)
