"""Walls, views and noise, told from one page or address."""

from datetime import UTC, datetime

import pytest

from sitewell.crawling.site import noise, views, walls
from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings

SITE = "https://site.test"
FORM = "<form><input name=user><input type=password name=secret><button>Go</button></form>"
LONG = "".join(f"<p>Step {number} of the procedure is explained here in some detail.</p>" for number in range(20))


def wall(path, title, body, **more):
    reading = read(RawPage(f"<title>{title}</title><body>{body}", url=SITE + path), Settings())
    return walls.wall_in(reading.content, reading.signals, SITE + path, **more)


def page(title, body):
    return title, f"<main><h1>{title}</h1>{body}</main>"


@pytest.mark.parametrize(
    ("title", "body", "code"),
    [
        (*page("Log in", FORM), "sign_in"),
        (*page("Sign in", FORM + LONG + LONG.replace("Step", "Rule")), "sign_in"),
        (*page("Kirjaudu", FORM), "sign_in"),
        (*page("Please sign in", "<p>This area is for staff.</p>"), "sign_in"),
        (*page("Sign in", "<p>Your session has ended.</p>"), "sign_in"),
        (*page("Handbook", "<p>Please sign in to view this page.</p>"), "sign_in"),
        (*page("Just a moment...", "<p>We are checking.</p>"), "challenge"),
        (*page("Access denied", "<p>Complete the security check to go on.</p>"), "challenge"),
        (*page("Down for maintenance", "<p>Reference: 8f3a9c01</p>"), "maintenance"),
        (*page("Maintenance", "<p>Sorry for the trouble. We will be back at noon.</p>"), "maintenance"),
        (*page("Wartungsarbeiten", "<p>Wir sind in Kürze wieder für Sie da.</p>"), "maintenance"),
        (*page("Guide", "<p>Something went wrong. Please try again later.</p>"), "maintenance"),
        (*page("Page not found", "<p>Sorry.</p>"), "soft_404"),
        (*page("This topic does not exist yet", "<p>You may create it.</p>"), "soft_404"),
    ],
)
def test_a_wall(title, body, code):
    assert wall("/p/17", title, body) == code


@pytest.mark.parametrize(
    ("path", "title", "body"),
    [
        ("/p/1", *page("Logging in", "<p>Open the app and enter your password.</p>")),
        ("/p/2", *page("Sign in", "<p>Choose Sign in at the top right.</p>")),
        ("/p/3", *page("Maintenance", "<p>Vacuum the database every week.</p>")),
        ("/p/4", *page("Down for maintenance", LONG)),
        (
            "/kb/session-expired",
            *page("Session expired", "<p>This means that you were idle. Please sign in again.</p>"),
        ),
        ("/p/5", *page("Password field", f"{FORM}<pre><code>&lt;input type=password&gt;</code></pre>")),
        ("/p/6", "News", f"<aside>{FORM}</aside><main><h1>News</h1><p>The office is closed on Monday.</p></main>"),
        ("/p/7", *page("Article", "<p>The first lines of a long piece.</p><p>Sign in to read the rest.</p>")),
        ("/errors/404", *page("404 Not Found", "<p>The server has no such file.</p>")),
    ],
)
def test_an_article_is_no_wall(path, title, body):
    assert wall(path, title, body) is None


def test_a_sign_in_page_may_carry_a_notice_of_any_length():
    notice, login = "".join(LONG.replace("Step", f"Rule {part}") for part in range(9)), f"{SITE}/login?next=/a"
    assert wall("/a", *page("Sign in", FORM + notice)) == "sign_in"
    assert wall("/a", *page("Kirjaudu", f"{FORM}<pre>Staff only</pre>{notice}"), diverted_to=login) == "sign_in"
    assert wall("/a", *page("Sign in", notice), diverted_to=login) == "sign_in"
    assert wall("/a", *page("Please sign in", notice), replaces=True) == "sign_in"
    assert wall("/patterns/sign-in", *page("Sign in", FORM + notice)) is None
    assert wall("/a", *page("Sign in", notice), replaces=True) is None
    assert wall("/a", *page("Holidays", FORM + notice), replaces=True) is None


def test_what_came_before_and_the_way_there_are_evidence():
    unknown = page("Tervetuloa", "<p>Valitse organisaatiosi.</p>")
    assert wall("/a", *unknown) is None
    assert wall("/a", *unknown, diverted_to=f"{SITE}/sso/start?next=/a") == "sign_in"
    apology = page("Prices", "<p>We could not load the prices for your region just now, so please try again later.</p>")
    assert wall("/a", *apology) is None
    assert wall("/a", *apology, replaces=True) == "maintenance"
    assert wall("/a", *page("Down for maintenance", LONG), replaces=True) == "maintenance"
    advice = "Large files are sent in parts, and each part is checked when it arrives. If one stops, try again later."
    assert wall("/a", *page("Uploads", f"<p>{advice} The desktop app does that by itself.</p>"), replaces=True) is None


@pytest.mark.parametrize(
    "path",
    [
        *("/w?title=A&action=edit", "/w?title=A&action=history", "/w?title=A&oldid=4", "/doku.php?id=a&do=export_pdf"),
        *("/a?printable=yes", "/a/?replytocom=3", "/list?sort=name", "/files/?C=N;O=D", "/?feed=rss2", "/a?format=md"),
        *("/search?q=leave", "/wiki/Special:RecentChanges", "/login?next=/a", "/doku.php?id=a&do=login"),
    ],
)
def test_a_view_by_its_address(path):
    assert views.view_at(SITE + path)


@pytest.mark.parametrize(
    "path",
    ["/about/history", "/cli/login", "/api/search", "/?q=node/1", "/?page=2", "/show?order=1234", "/?action=view&id=3"],
)
def test_an_address_that_may_be_an_article(path):
    assert views.view_at(SITE + path) is None


def test_a_wikis_link_reads_the_same_whether_or_not_its_article_exists():
    def markdown(link):
        permalink = '<nav><a href="/w/index.php?title=Home&amp;oldid=4">Link</a></nav>'
        body = f"{permalink}<main><h1>Home</h1><p>See {link}Travel</a>.</p></main>"
        return read(RawPage(body, url=f"{SITE}/wiki/Home"), Settings()).content.markdown

    red = markdown('<a class="new" href="/w/index.php?title=Travel&amp;action=edit&amp;redlink=1">')
    assert red == markdown('<a href="/wiki/Travel">') == f"# Home\n\nSee [Travel]({SITE}/wiki/Travel)."


THEN = datetime(2031, 3, 4, 9, 0, tzinfo=UTC).timestamp()
HOUR, DAY = 3_600, 86_400


@pytest.mark.parametrize(
    ("old", "new", "again", "elapsed", "expected"),
    [
        ("Made at 10:00:02.", "Made at 10:07:41.", [], 460, True),
        ("It is Tuesday, 4 March 2031, 9:00 am.", "It is Wednesday, 5 March 2031, 1:00 pm.", [], DAY + 4 * HOUR, True),
        ("Edited 5 minutes ago.", "Edited 2 hours ago.", [], 2 * HOUR, True),
        ("Viewed 1,204 times.", "Viewed 1,290 times.", ["Viewed 1,291 times."], DAY, True),
        ("Took 0.012 s.", "Took 1.030 s.", ["Took 1.031 s."], DAY, True),
        ("[Save](/s?n=a1b2)", "[Save](/s?n=c3-d4)", ["[Save](/s?n=e5f6)"], DAY, True),
        ("Tip: rest.", "Tip: drink more water.", ["Tip: go out."], DAY, True),
        ("We open at 09:00.", "We open at 10:00.", ["We open at 10:00."], DAY, False),
        ("Due on 2031-03-04.", "Due on 2031-04-01.", ["Due on 2031-04-01."], DAY, False),
        ("Logs from 30 days ago go.", "Logs from 60 days ago go.", ["Logs from 60 days ago go."], DAY, False),
        ("It costs 10. Id a1b2.", "It costs 20. Id c3d4.", ["It costs 20. Id e5f6."], DAY, False),
        (
            "Seen 1. Refunds are made. Id a1",
            "Seen 2. Refunds are not made. Id b2",
            ["Seen 3. Refunds are not made. Id c3"],
            DAY,
            False,
        ),
        ("One.", "One.\nTwo.", ["One.\nThree."], DAY, False),
    ],
)
def test_noise_and_edits(old, new, again, elapsed, expected):
    def sample(text, at=THEN + elapsed):
        return noise.Sample(text.split("\n"), at)

    assert noise.is_noise(sample(old, THEN), sample(new), list(map(sample, again))) is expected
