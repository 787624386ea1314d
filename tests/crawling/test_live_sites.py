"""Applications, walls and bad days, through the command line."""

import json
import secrets
import time
from itertools import count
from urllib.parse import parse_qs, urlsplit

import pytest
from websites import Answer, html, redirect

FORM = "<h1>Welcome</h1><form><input name=user><input type=password name=secret></form>"
NOINDEX = '<meta name="robots" content="noindex">'
PATHS = [f"/p{number}" for number in range(1, 8)]


def article(path, **more):
    return html(f"Guide {path}", text=f"Everything that staff need to know about {path}, step by step.", **more)


def linking(title, *anchors, head=""):
    return (
        html(title, main=f"<h1>{title}</h1><p>All about {title}.</p>", head=head)
        + f"<footer>{''.join(anchors)}</footer>"
    )


def texts(output):
    return {path: page["markdown"] for path, page in output.pages.items() if not page["gone"]}


@pytest.fixture
def site(website, crawl):
    """Eight pages, crawled once."""
    site = website({"/": html("Home", *PATHS)} | {path: article(path) for path in PATHS})
    crawl(site)
    site.forget()
    return site


def test_a_small_site_loses_no_text_to_an_outage(website, crawl, output):
    story = " ".join(f"Rule {number} of the house is explained here." for number in range(20))
    site = website({"/": html("Home", "/a", "/b"), "/a": html("A", text=story), "/b": article("/b")})
    crawl(site)
    before = texts(output)
    for routes, flags in (
        ({"/a": html("A", text="Hetkinen."), "/b": 500}, []),
        (dict.fromkeys(site.routes, 404), ["--prune"]),
    ):
        site.routes |= routes
        crawl(site, *flags, status=1)
        assert texts(output) == before


def test_a_long_password_form_in_any_language_replaces_no_page(site, crawl, output):
    before, terms = texts(output), "".join(f"<p>Ehto {number} koskee kaikkia tietoja.</p>" for number in range(250))
    for paths in (["/p1", "/p2"], ["/p3"]):
        site.routes |= dict.fromkeys(paths, html("Kirjaudu", main=FORM + terms))
        crawl(site)
        assert texts(output) == before


def test_with_credentials_no_link_that_acts_is_requested(website, crawl, output):
    anchors = (
        '<a href="/logout">Leave</a><a href="/bye">Sign out</a><a href="/n/4" data-method="delete">x</a>'
        '<a href="/a?_nonce=1">Star</a><a href="/hop">Hop</a><a href="/kb/log-out-everywhere">Help</a>'
    )
    site = website({"/": linking("Home", anchors), "/hop": redirect("/logout", 302), "*": html("Help")})
    crawl(site, "--cookie", "session=1", "--keep", "/")
    assert site.paths[1:] in (["/hop", "/kb/log-out-everywhere"], ["/kb/log-out-everywhere", "/hop"])
    assert set(output.skipped.values()) == {"action"}


def test_a_pattern_that_names_the_action_overrules_it(website, crawl, output):
    site = website({"/": html("Home", "/api/delete", "/logout"), "/api/delete": html("DELETE")})
    crawl(site, "--cookie", "session=1", "--keep", "/api/delete")
    assert (set(output.pages), output.skipped) == ({"/", "/api/delete"}, {"/logout": "action"})


def test_views_are_left_out_with_their_reasons_and_listings_are_walked_through(website, crawl, output):
    text = "Staff get twenty-seven days of leave in each calendar year, and may carry five of them over."
    teaser = '<article><h2><a href="{0}">Post</a></h2><time>May</time><p>It begins so.</p></article>'.format
    links = ["/a", "/a?action=edit", "/a.md", "/a/edit", "/old-name", "/hidden", "/tag/x/", "/login", "/t?sort=name"]
    site = website(
        {
            "/": html("Home", *links) + '<a rel="nofollow" href="/tools">Tools</a>',
            "/a": html("Leave", text=text),
            "/a.md": Answer(f"# Leave\n\n{text} Really.", type="text/markdown"),
            "/a/edit": html("Editing", main=f"<h1>Editing</h1><p>Save often.</p><textarea>{text}</textarea>"),
            "/old-name": html("Leave", text=f"Moved. {text}", head='<link rel="canonical" href="/a">'),
            "/hidden": html("Hidden", "/behind", head=NOINDEX),
            "/behind": html("Behind", head='<link rel="canonical" href="/">'),
            "/tag/x/": html("Tag", main=f"<h1>Tag</h1>{teaser('/post')}"),
            "/post": html("Post", main=f"<article><h1>Post</h1><p>Own text.</p></article>{teaser('/a')}{teaser('/t')}"),
            "/login": html("Welcome", main=FORM),
            "/t": html("Table"),
        }
    )
    assert "--keep" in crawl(site).err
    assert set(output.pages) == {"/", "/a", "/behind", "/post", "/t"}
    views = dict.fromkeys(["/a?action=edit", "/a.md", "/a/edit", "/old-name", "/login", "/t?sort=name"], "view")
    assert output.skipped == views | {"/hidden": "noindex", "/tag/x/": "listing", "/tools": "nofollow"}
    assert not {"/a?action=edit", "/tools"} & set(site.paths)
    crawl(site, "--keep", "/hidden", "--keep", "/tag/")
    assert output.changes == {"added": ["/hidden", "/tag/x/"]}


def test_a_site_that_is_closed_to_search_engines_is_still_crawled(website, crawl, output):
    def closed(page):
        return Answer(page, headers={"X-Robots-Tag": "noindex, nofollow" if "Home" in page else "noindex"})

    crawl(website({"/": closed(html("Home", "/a")), "/a": closed(html("A", "/b")), "/b": closed(html("B"))}))
    assert set(output.pages) == {"/", "/a", "/b"}


def test_a_shape_of_address_that_gives_nothing_new_is_given_up(website, crawl, output):
    paths = [f"/p{number:03}" for number in range(120)]
    routes = {path: html(path, f"{path}?tab=activity") for path in paths}
    site = website({"/": html("Home", *paths), "*": lambda request: html(request.path, head=NOINDEX)} | routes)
    crawl(site, "--concurrency", "2")
    assert len(output.pages) == 121
    assert list(output.skipped.values()).count("endless") == 112
    assert len(site.paths) < 121 + 20


def test_a_calendar_ends_and_its_events_are_found(website, crawl, output):
    def month(request):
        number = int(request.path.rpartition("=")[2]) if "=" in request.path else None
        links = (f"/cal?month={number + 1}", *(["/party"] * (number == 203102))) if number else ()
        return html(f"Month {number}", *links, text=" ".join(map(str, range(1, 31)))) if number else 404

    site = website({"/": html("Home", "/cal?month=203101"), "/party": html("Party"), "*": month})
    crawl(site)
    assert set(output.pages) == {"/", "/party"}
    assert len(site.paths) < 12


@pytest.mark.parametrize("name", ["sid", "visitor"])
def test_a_session_id_in_every_link_neither_multiplies_pages_nor_changes_them(website, crawl, output, name):
    def forum(request):
        topic, token = parse_qs(urlsplit(request.path).query).get("t", ["0"])[0], "a1" + secrets.token_hex(15)
        links = " ".join(f'<a href="/topic?t={each}&amp;{name}={token}">topic {each}</a>' for each in (1, 2))
        return html(f"Topic {topic}", text=f"The members discuss the matter at length. See {links}.")

    site = website({"*": forum, "/robots.txt": 404}, etags=False)
    crawl(site)
    site.forget()
    crawl(site)
    assert (len(output.pages), output.changes) == (3, {})
    assert len(site.paths) < 20


def test_text_that_differs_on_every_request_is_no_change_but_an_edit_beside_it_is(website, crawl, output):
    views, price = count(100), [10]

    def live(_):
        key = next(views) % 256
        scrambled = bytes([key, *(each ^ key for each in b"desk@site.test")]).hex()
        address = f'<a href="/cdn-cgi/l/email-protection" data-cfemail="{scrambled}">[protected]</a>'
        return html("Shop", text=f"It costs {price[0]}. Viewed {next(views)} times. Write to {address}.")

    site = website({"/": live})
    crawl(site)
    crawl(site)
    assert output.changes == {}
    assert "desk@site.test" in output.pages["/"]["markdown"]
    price[0] = 20
    crawl(site)
    assert output.changes == {"changed": ["/"]}


def unknown_language(request):
    return html("Huoltokatko", text=f"Palaamme pian osoitteeseen {request.path}. Viite {secrets.token_hex(8)}0.")


@pytest.mark.parametrize(
    "answer",
    [
        503,
        404,
        unknown_language,
        lambda request: html(f"Guide {request.path}", text="Tietokantayhteyden muodostaminen ei onnistunut."),
        lambda request: html(
            f"Guide {request.path}", text=f"Warning: no connection while loading Guide {request.path}."
        ),
        html("Down for maintenance", text="We will be back in an hour."),
        html("Home", *PATHS),
        redirect("/", 301),
        redirect("/elsewhere", 302),
        '<meta http-equiv="refresh" content="0; url=/elsewhere">',
        "<title>Empty</title>",
    ],
)
def test_when_most_of_a_site_goes_wrong_nothing_is_lost_and_the_run_fails(site, crawl, output, answer):
    before, healthy = texts(output), dict(site.routes)
    site.routes |= dict.fromkeys(PATHS[:5], answer) | {"/p6": article("/edited"), "/elsewhere": html("Muualla")}
    assert "--accept-removals" in crawl(site, "--prune", status=1).err
    assert texts(output) == before
    assert (output.metadata["status"], output.metadata["error_code"], output.changes) == ("failed", "outage", {})
    assert {path for path, page in output.pages.items() if page["stale"]} == set(PATHS[:6])
    site.routes = healthy | {"/p6": article("/edited")}
    crawl(site)
    assert output.changes == {"changed": ["/p6"]}
    assert not any(page["stale"] for page in output.pages.values())


def test_accepting_removals_lets_a_real_change_through(site, crawl, output):
    site.routes |= dict.fromkeys(PATHS[:5], 410)
    crawl(site, "--prune", status=1)
    crawl(site, "--prune", "--accept-removals")
    assert set(output.pages) == {"/", "/p6", "/p7"}


def test_a_site_that_rewrites_or_moves_every_page_has_no_outage(site, crawl, output):
    site.routes |= {
        path: html(f"New {path}", text=f"Quite other words, on {number}.") for number, path in enumerate(PATHS)
    }
    crawl(site)
    assert output.changes == {"changed": PATHS}
    site.routes |= {f"/v2{path}": site.routes[path] for path in PATHS} | {
        path: redirect(f"/v2{path}") for path in PATHS
    }
    crawl(site)
    assert output.changes == {"changed": [f"/v2{path}" for path in PATHS]}


def test_one_notice_under_two_pages_own_headings_is_an_edit(website, crawl, output):
    def pages(paths, text):
        return {path: html("Docs", main=f"<h1>Guide {path[1:]}</h1><p>{text or path * 200}</p>") for path in paths}

    site = website({"/": html("Home", *PATHS)} | pages(PATHS, None))
    crawl(site)
    site.routes |= pages(PATHS[:2], "This feature was retired. Use the importer.")
    crawl(site)
    assert (output.changes, output.failed) == ({"changed": list(PATHS[:2])}, {})


@pytest.mark.parametrize(("added", "is_kept"), [("> See llms.txt for an index.", False), ("More to say. " * 60, True)])
def test_a_short_pages_markdown_twin_may_add_a_banner_but_no_article(website, crawl, output, added, is_kept):
    twin = Answer(f"{added}\n\n# Backups\n\nThey run every night.", type="text/markdown")
    crawl(website({"/": html("Backups", "/index.md", text="They run every night."), "/index.md": twin}))
    assert ("/index.md" in output.pages) == is_kept


def test_a_wall_on_a_few_pages_is_learned_and_its_validators_are_not_stored(website, crawl, output):
    def dated(page, day):
        date = f"Mon, 0{day} Mar 2026 09:00:00 GMT"
        return lambda request: (
            304
            if request.headers.get("If-Modified-Since", "") >= date
            else Answer(page, headers={"Last-Modified": date})
        )

    site = website({"/": html("Home", *PATHS, "/new")} | {path: dated(article(path), 1) for path in PATHS}, etags=False)
    crawl(site)
    before, wall = texts(output), dated(html("Huoltokatko", text="Palaamme pian."), 9)
    site.routes |= {"/p1": wall, "/p2": wall}
    crawl(site)
    site.routes |= {"/p1": dated(article("/edited"), 2), "/new": wall}
    crawl(site)
    assert {each["url"].removeprefix(site.origin): each["code"] for each in output.metadata["failed"]} == {
        "/p2": "same_answer",
        "/new": "same_answer",
    }
    assert output.changes == {"changed": ["/p1"]}
    assert texts(output)["/p2"] == before["/p2"]


@pytest.mark.parametrize(
    "refusal", [401, 403, html("Welcome", main=FORM), redirect("http://127.0.0.2:9/sso/login", 302)]
)
def test_a_lapsed_cookie_fails_the_run_even_where_most_pages_are_public(website, crawl, output, refusal):
    def members(request):
        return article("/members") if request.headers["Cookie"] == "session=good" else refusal

    site = website(
        {"/": html("Home", *PATHS, "/members"), "/members": members} | {path: article(path) for path in PATHS}
    )
    crawl(site, "--cookie", "session=good")
    before = texts(output)
    site.routes["/p1"] = html("Guide /p1", text="A teaser.")
    assert "credentials" in crawl(site, "--cookie", "session=old", "--prune", status=1).err
    assert (texts(output), output.metadata["error_code"]) == (before, "signed_out")


def test_a_site_that_hides_its_pages_from_strangers_shows_the_lapse_by_its_sign_out_link(website, crawl, output):
    def page(for_members, for_others):
        return lambda request: for_members if request.headers["Cookie"] == "session=good" else for_others

    routes = {"/": page(html("Home", *PATHS, "/logout"), html("Home", *PATHS)), "/p1": page(article("/p1"), 404)}
    site = website({path: article(path) for path in PATHS} | routes)
    crawl(site, "--cookie", "session=good")
    assert "sign-out link" in crawl(site, "--cookie", "session=old", "--prune", status=1).err
    assert len(texts(output)) == 8
    site.routes |= {"/p1": 404, "/p2": 403}
    crawl(site, "--cookie", "session=good")
    assert output.changes == {"gone": ["/p1"]}


@pytest.mark.parametrize("robots", [404, Answer("User-agent: *\nDisallow: /", type="text/plain")])
def test_a_site_that_vanishes_with_its_start_page_is_an_outage(site, crawl, output, robots):
    site.routes = {"/robots.txt": robots}
    crawl(site, "--prune", status=1)
    assert (len(texts(output)), output.metadata["error_code"]) == (8, "outage")


def test_a_post_beside_teasers_or_above_comments_is_no_listing(website, crawl, output):
    card = '<article class="{}"><h3><a href="/other">Other</a></h3><time>May</time></article>'.format
    prose = "<h1>Post</h1>" + "".join(
        f"<p>Paragraph {number} is part of the post's own text.</p>" for number in range(9)
    )
    routes = {
        "/a": html("A", main=prose + card("card") * 2),
        "/b": html("B", main="<p>Short.</p>" + card("comment") * 2),
    }
    crawl(website({"/": html("Home", "/a", "/b")} | routes))
    assert set(output.pages) == {"/", "/a", "/b"}


def test_one_page_that_the_account_may_no_longer_see_is_no_lost_log_in(website, crawl, output):
    site = website({"/": lambda request: html("Home", "/a") if request.headers["Cookie"] else 401, "/a": html("A")})
    crawl(site, "--cookie", "session=good")
    site.routes["/a"] = 401
    crawl(site, "--cookie", "session=good")
    assert output.pages["/a"]["stale"]


def test_a_log_in_that_lapses_during_a_first_crawl_fails_it(website, crawl):
    site = website({"/": [html("Home", "/a"), 403], "/a": 403})
    assert "credentials" in crawl(site, "--cookie", "session=brief", status=1).err


def not_found_in_finnish(request):
    return html("Sivua ei löytynyt", text=f"Osoitetta {request.path} ei ole olemassa, tarkista se ja yritä uudelleen.")


@pytest.mark.parametrize(
    ("routes", "flags", "reason"),
    [
        ({"/p1": "<title>Guide</title>"}, (), "empty"),
        ({"/p1": article("/p2")}, (), "duplicate"),
        ({"/p1": redirect("/p2", 302)}, (), "redirect"),
        ({"/p1": redirect("http://127.0.0.2:9/moved")}, (), "redirect"),
        ({"/p1": html("Page not found")}, (), "soft_404"),
        ({"/p1": not_found_in_finnish, "*": not_found_in_finnish, "/robots.txt": 404}, (), "soft_404"),
        ({"/p1": article("/p1", head=NOINDEX)}, (), "noindex"),
        ({"/robots.txt": Answer("User-agent: *\nDisallow: /p1", type="text/plain")}, (), "robots"),
        ({}, ("--exclude", "/p1"), "excluded"),
    ],
)
def test_a_withdrawn_page_is_gone_with_its_reason_and_leaves_search(
    site, crawl, output, command, routes, flags, reason
):
    def found(*more):
        return {
            hit["url"] for hit in json.loads(command("search", "guide", "--input", output.root, "--json", *more).out)
        }

    site.routes |= routes
    crawl(site, "--chunks", *flags)
    page = output.pages["/p1"]
    assert (output.changes, page["reason"]) == ({"gone": ["/p1"]}, reason)
    assert "about /p1" in page["markdown"]
    assert "/p1" not in output.text("chunks.jsonl")
    assert found("--include-gone") - found() == {page["url"]}


def test_a_slip_in_a_pattern_does_not_prune_most_of_a_folder(site, crawl, output):
    crawl(site, "--exclude", "/p", "--prune", status=1)
    assert len(texts(output)) == 8


def test_a_failing_page_is_stale_and_after_a_week_gone(site, crawl, output, command, monkeypatch):
    site.routes["/p1"] = 500
    crawl(site)
    hit = json.loads(command("search", "guide p1", "--input", output.root, "--json").out)[0]
    assert (hit["url"], hit["stale"], hit["checked_at"]) == (f"{site.url}p1", True, output.pages["/p1"]["checked_at"])
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 8 * 86_400)
    crawl(site)
    assert output.changes == {"gone": ["/p1"]}
    monkeypatch.undo()
    site.routes["/p2"] = article("/edited")
    crawl(site)  # The clock was ahead, and is right again.
    assert output.changes == {"changed": ["/p2"]}


def test_a_changed_heading_id_reaches_the_citations(website, crawl, output, command):
    def guide(anchor):
        return html("Guide", main=f'<h1>Guide</h1><p>Start here.</p><h2 id="{anchor}">Refunds</h2><p>Ten days.</p>')

    site = website({"/": guide("old")})
    for anchor in ("old", "new"):
        site.routes["/"] = guide(anchor)
        crawl(site)
        assert json.loads(command("search", "refunds", "--input", output.root, "--json").out)[0]["url"].endswith(anchor)


@pytest.mark.parametrize("flags", [("--cookie", "session=1"), ("--header", "Accept-Language: de")])
def test_a_new_cookie_or_header_voids_the_validators(site, crawl, flags):
    crawl(site, *flags)
    assert len(site.downloads) == 8
    crawl(site, *flags)
    assert len(site.downloads) == 8
