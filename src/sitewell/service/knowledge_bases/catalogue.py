"""Knowledge bases as users name them."""

import re
import shutil
import unicodedata
from pathlib import Path
from typing import Any

from anyascii import anyascii

from sitewell.deliver.routes import Route
from sitewell.errors import OptionError
from sitewell.folder.disk import STATE
from sitewell.folder.folder import opened
from sitewell.folder.subset import write_whole
from sitewell.page import timestamp
from sitewell.service.crawls import lifecycle, rerouting
from sitewell.service.errors import ConflictError, NotFoundError
from sitewell.service.forms import LONGEST_SLUG, AnyCase, Form, Name, Slug, merged, read
from sitewell.service.knowledge_bases import feed as change_feed
from sitewell.service.knowledge_bases import vector_stores
from sitewell.service.schedules import schedules
from sitewell.service.service import Service
from sitewell.service.sources.imports import KnowledgeBaseFeed, kinds_named
from sitewell.service.tenants.keys import Caller
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.server.records import KnowledgeBaseRow, Stage, TaskKind

_RESERVED = "crawl-schedules"
_ERASURE_SECONDS = 60


class NewKnowledgeBase(KnowledgeBaseFeed):
    """Its feed gets every change."""

    slug: Slug | None = None
    name: Name | None = None


class KnowledgeBaseChanges(Form):
    slug: AnyCase[str] | None = None
    name: Name | None = None
    webhook: dict[str, Any] | None = None
    data_connectors: dict[str, Any] | None = None


def find(service: Service, caller: Caller, slug: str, field: str | None = None) -> KnowledgeBaseRow:
    slug = slug.strip().lower()
    caller.check_slug(slug)
    if base_row := service.store.catalogue.one(tenant=caller.tenant, slug=slug):
        return base_row
    raise NotFoundError("knowledge base", field)


def within(service: Service, caller: Caller, slug: str | None, field: str | None = None) -> dict[str, Any]:
    """Picks the rows of the knowledge base that is named, or else all that the caller may see."""
    if slug:
        return {"tenant": caller.tenant, "knowledge_base_id": find(service, caller, slug, field).knowledge_base_id}
    return caller.visible(service.store)


def create(service: Service, caller: Caller, form: NewKnowledgeBase) -> KnowledgeBaseRow:
    if (slug := form.slug or _slug_of(form.name or "")) in ("", _RESERVED):
        raise OptionError("slug", f"{_RESERVED} is reserved" if slug else "is required, unless the name has letters")
    caller.check_slug(slug)
    store, sealed = service.store, _sealed(service, caller, form, {})
    with store.transaction():
        store.database.lock("catalogue")
        if form.name and not form.slug:
            slug = _numbered_if_taken(service, caller, slug, form.name)
        if store.catalogue.one(tenant=caller.tenant, slug=slug):
            raise ConflictError(f"slug: there is already a knowledge base named {slug}")
        base_row = KnowledgeBaseRow(
            caller.tenant, slug, KnowledgeBase.new(store.database).id, form.name or slug, sealed, service.clock()
        )
        store.catalogue.put([base_row])
        change_feed.begin(store, base_row)
        vector_stores.configure(service, base_row)
    return base_row


def change(
    service: Service, caller: Caller, base_row: KnowledgeBaseRow, changes: KnowledgeBaseChanges
) -> KnowledgeBaseRow:
    if changes.slug not in (None, base_row.slug):
        raise OptionError("slug", "cannot be changed, as links and schedules name it")
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    with base.transaction():
        base_row = find(service, caller, base_row.slug)
        sealed = base_row.sealed
        if given := changes.model_dump(include=set(KnowledgeBaseFeed.model_fields), exclude_unset=True):
            stored, named = service.vault.open(sealed), kinds_named(given)
            api_keys = {each["kind"]: each["api_key"] for each in stored["routes"]} | stored.get("vector_keys", {})
            kept = {kind: key for kind, key in api_keys.items() if kind not in named}
            sealed = _sealed(service, caller, read(KnowledgeBaseFeed, "", merged(stored["feed"], given)), kept)
            old, new = (list(map(Route.load, service.vault.open(each)["routes"])) for each in (base_row.sealed, sealed))
            jobs = store.jobs.where(knowledge_base_id=base.id, stage=rerouting.UNEXPIRED)
            rerouting.reroute(service, jobs, old, new, others=schedules.routes_in(service, base.id))
        base_row = store.catalogue.change(base_row, name=changes.name or base_row.name, sealed=sealed)
        if "data_connectors" in given:
            vector_stores.configure(service, base_row)
        return base_row


def delete(service: Service, base_row: KnowledgeBaseRow) -> None:
    """One short transaction puts it out of reach. If the rest is cut short, a task finishes it."""
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    erasure = f"base {base.id}"
    with schedules.changing(service), base.transaction():
        for job in store.jobs.where(knowledge_base_id=base.id, stage=Stage.OPEN):
            lifecycle.stop(service, job)
        for current in store.catalogue.where(knowledge_base_id=base.id):
            vector_stores.order_emptying(service, current)
        for rows in (store.schedules, store.catalogue):
            rows.remove(knowledge_base_id=base.id)
        change_feed.end(store, base_row)
        store.tasks.remove(kind=TaskKind.INDEX, subject=str(base.id))
        service.enqueue_task(TaskKind.ERASURE, erasure, service.clock() + _ERASURE_SECONDS, tenant=base_row.tenant)
    lifecycle.clear_away(service, base_row.tenant, erasure)
    store.tasks.remove(kind=TaskKind.ERASURE, subject=erasure)


def export(service: Service, base_row: KnowledgeBaseRow, scratch: Path) -> Path:
    """The Markdown folder as a zip, somewhere in `scratch`."""
    root = scratch / base_row.slug
    with opened(root) as folder:
        write_whole(service.store.base(base_row.knowledge_base_id), folder, base_row.name)
    shutil.rmtree(root / STATE)
    return Path(shutil.make_archive(str(root), "zip", root))


def shown(service: Service, caller: Caller, base_row: KnowledgeBaseRow) -> dict[str, Any]:
    feed = KnowledgeBaseFeed.model_validate(service.vault.open(base_row.sealed)["feed"])
    return {
        "slug": base_row.slug,
        "name": base_row.name,
        "documents": service.store.base(base_row.knowledge_base_id).documents.count(),
        "webhook": feed.webhook_shown(caller),
        "data_connectors": feed.data_connectors and feed.data_connectors.shown(),
        "created_at": timestamp(base_row.created_at),
    }


def _sealed(service: Service, caller: Caller, feed: KnowledgeBaseFeed, kept_keys: dict[str, str]) -> str:
    feed.check(service)
    routes = feed.routes(caller.api_key, kept_keys)
    vector_kinds = [each.destination.kind for each in feed.vector_routes()]
    return service.vault.seal(
        {
            "feed": feed.model_dump(include=set(KnowledgeBaseFeed.model_fields)),
            "routes": [each.dump() for each in routes],
            "vector_keys": {kind: kept_keys.get(kind, caller.api_key) for kind in vector_kinds},
        }
    )


def _slug_of(name: str) -> str:
    def spelled(character: str) -> str:
        is_of_a_word = unicodedata.category(character)[0] in "LMN"
        return re.sub(r"\W", "", anyascii(character)) if is_of_a_word else character * character.isascii()

    plain = "".join(map(spelled, unicodedata.normalize("NFKC", name))).lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:LONGEST_SLUG]


def _numbered_if_taken(service: Service, caller: Caller, stem: str, name: str) -> str:
    """Different names can be spelled alike. The same name finds its own slug, and so is refused."""
    names = {each.slug: each.name.casefold() for each in service.store.catalogue.where(tenant=caller.tenant)}
    slug, number = stem, 1
    while slug in names and names[slug] != name.casefold():
        number += 1
        slug = f"{stem[: LONGEST_SLUG - len(str(number)) - 1]}-{number}"
    caller.check_slug(slug)
    return slug
