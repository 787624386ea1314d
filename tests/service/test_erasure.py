"""A deleted document's text is nowhere: not in a reply, a row or the database's file."""

import json

import psycopg
from websites import html

SECRET_WORDS = ("zebrafirst", "zebrasecond", "zebratitle")


def stored(server):
    settings = server.service.settings
    if not settings.database_url:
        return b"".join(path.read_bytes() for path in settings.data.glob("sitewell.db*")).decode("latin-1")
    with psycopg.connect(settings.database_url) as connection:
        names = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return str([connection.execute(f"SELECT * FROM {name}").fetchall() for (name,) in names])


def replies(api, base):
    crawls = [api.pages(each["id"]) for each in api.items("/crawls") if each["finished_at"]]
    return json.dumps([crawls, api.items(f"{base}/changes"), api.get(f"{base}/search", q="code word")["items"]])


def found_in(text):
    # The index stores a term without the start that it shares with the one before.
    return [word for word in SECRET_WORDS if word.removeprefix("zebra") + "qx" in text]


def secret_page(word):
    return html("Zebratitleqx", text=f"The code word of this page is {word}qx.")


def test_every_way_of_deleting_erases_every_version(stepped, website):
    server = stepped()
    api = server.api
    for way in ("document", "page", "source", "import", "prune", "knowledge-base"):
        base = api.knowledge_base(way)
        site = website({"/": html("Home", "/secret", "/twin", "/other"), "/other": html("Other")})
        is_source = way in ("page", "source")
        if is_source:
            made = api.post(f"{base}/sources", {"name": "Site", "pages": [site.url, f"{site.url}secret"]})
            source = f"{base}/sources/{made['id']}"
        run = (f"{base}/imports", {"urls": [site.url], "delay": 0, "prune": True})
        for word in SECRET_WORDS[:2]:
            site.routes["/secret"] = site.routes["/twin"] = secret_page(word)
            server.work()
            api.post(*((f"{source}/update",) if is_source else run))
            server.work()
        assert len(found_in(replies(api, base))) == len(found_in(stored(server))) == 3, way

        match way:
            case "document":
                api.post(*run)  # It is still running when the document goes, and reads the page again.
                api.delete(f"{base}/documents/{api.documents(base)['/secret']['id']}")
                assert found_in(replies(api, base)) == []
            case "page":
                api.delete(f"{source}/pages", url=f"{site.url}secret")
            case "source":
                api.delete(source)
            case "import":
                api.delete(f"{base}/imports/{api.items(f'{base}/imports')[0]['id']}")
            case "prune":
                site.routes["/secret"] = site.routes["/twin"] = 404
                api.post(*run)
            case _:
                api.delete(base)
        server.work()
        assert found_in(stored(server)) == [], way
        if way in ("document", "page", "prune"):
            assert api.get(f"{base}/search", q="Home")["items"]
            assert api.items(f"{base}/changes")[-1].items() >= {"kind": "deleted", "title": None, "diff": ""}.items()


def test_tracked_text_goes_with_its_document_or_on_request(stepped, website):
    def track():
        formats = ["markdown", {"type": "changeTracking", "modes": ["git-diff"]}]
        job = api.post("/v2/batch/scrape", {"urls": [site.url], "formats": formats})["id"]
        api.refusal("DELETE", f"/crawls/{job}", status=409)
        server.work()
        (page,) = api.get(f"/v2/batch/scrape/{job}")["data"]
        api.delete(f"/crawls/{job}")
        server.work()
        return page["changeTracking"]["changeStatus"]

    server, site = stepped(), website({"/": html("Home", text="It is zebrafirstqx.")})
    api, base = server.api, server.api.knowledge_base()
    run = api.post(f"{base}/imports", {"urls": [site.url]})["crawl_id"]
    assert track() == "new"
    api.refusal("DELETE", f"/crawls/{run}", status=409)
    api.delete(f"{base}/documents/{api.documents(base)['/']['id']}")
    server.work()
    assert found_in(stored(server)) == []

    site.routes["/"] = html("Home", text="It is zebrasecondqx.")
    assert track() == "changed"
    api.refusal("DELETE", "/v2/tracking")
    server.new_tenant("other").delete("/v2/tracking", all="true")
    assert "zebrasecond" in found_in(stored(server))
    api.delete("/v2/tracking", url=site.url)
    assert (found_in(stored(server)), track()) == ([], "new")
