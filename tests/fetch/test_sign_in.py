"""Signing in through a site's own form."""

import asyncio
import getpass
import ssl
import sys
import time
from base64 import b64encode
from contextlib import aclosing

import pytest
import trustme
from private_sites import FIELDS, FORM, PAGES, PASSWORD, USER, PrivateSite, cookies_of
from websites import Answer, html, redirect

import sitewell
from sitewell import CrawlOptions
from sitewell.crawling import runs
from sitewell.crawling.resources import Resources
from sitewell.crawling.session import Session, lone_session
from sitewell.errors import SignInError
from sitewell.fetch.guard.addresses import Guard
from sitewell.media import Kind

HIDDEN = '<input type=hidden name=csrf value="t&amp;1">'
POST = """fetch(TARGET, {method: 'POST',
    body: new URLSearchParams({csrf: 't&1', who: who.value, secret: secret.value})})
    .then(r => r.redirected ? location = '/' : note.append('Not this time.'))"""
SCRIPTED = {
    "a script fills a hidden field": FORM.replace('value="t&amp;1"', "id=csrf") + "<script>csrf.value = 't&1'</script>",
    "a script makes the form, in two steps": f"""<div id=root></div><p id=note role=alert></p><script>
        root.innerHTML = '<input id=who autocomplete=username>'
            + '<input id=secret type=password hidden><button>Next</button>';
        root.lastChild.onclick = () => secret.hidden ? secret.hidden = false : {POST.replace("TARGET", "'/session'")}
        </script>""",
}


@pytest.fixture
def app(website):
    return PrivateSite(website)


def options(app, **more):
    return CrawlOptions(**{"login": app.login, "delay": 0, "retries": 0} | more)


def title(app, **more):
    return sitewell.scrape(f"{app.url}p1", options(app, **more)).title


def with_fetcher(app, use):
    async def run():
        async with lone_session(runs.checked(options(app), [app.url])) as session:
            return await use(session.fetcher)

    return asyncio.run(run())


async def status_of(fetcher, url):
    """As a visit asks."""
    for _ in range(3):
        since = time.monotonic()
        status = (await fetcher.get(url, {Kind.HTML: 10_000})).status
        if status == 200 or not await fetcher.sign_in_again(since):
            break
    return status


def test_a_crawl_signs_in_once_and_stores_no_secret(app, crawl, output, monkeypatch):
    monkeypatch.setenv("SITEWELL_LOGIN_PASSWORD", PASSWORD)
    ended = crawl(app, "--login-url", f"{app.url}login", "--login-user", USER)
    assert set(output.pages) == {"/", *PAGES}
    assert app.tries == [{"csrf": "t&1", "who": USER, "secret": PASSWORD, "go": "in"}]
    stored = b"".join(path.read_bytes() for path in output.root.rglob("*") if path.is_file())
    assert not any(secret.encode() in stored + ended.err.encode() for secret in (PASSWORD.strip(), "app[sid]"))


def test_a_terminal_is_asked_for_the_password_and_the_start_url_leads_to_the_form(app, crawl, output, monkeypatch):
    assert "set SITEWELL_LOGIN_PASSWORD" in crawl(app, "--login-user", USER, status=2).err
    assert "needs --login-user" in crawl(app, "--login-url", app.url, status=2).err
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(getpass, "getpass", lambda _: PASSWORD)
    crawl(app, "--login-user", USER, "--depth", "0")
    assert output.pages["/"]["title"] == "Secret /"


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (None, 'refused the user name or the password, saying "Not this time."'),
        (redirect("/login", 303), "refused the user name or the password"),
        (Answer("<p>Invalid username or password. <a href=/login>Try again</a>"), "refused"),
        (Answer("Nein.", status=403), "refused"),
        (Answer("<form method=post><input name=otp></form>"), "asks for a code"),
        (503, "HTTP 503"),
    ],
)
def test_a_refusal_is_a_clear_error_after_one_try(app, refusal, cause):
    app.password, app.refusal = "another", refusal or app.refusal
    with pytest.raises(
        sitewell.SitewellError, match=f"cannot sign in at {app.url}login as {USER}: .*{cause}"
    ) as raised:
        list(sitewell.crawl([app.url + path[1:] for path in PAGES], options(app, retries=2)))
    assert len(app.tries) == 1
    assert PASSWORD not in str(raised.value) + repr(options(app)) + repr(options(app).login)


def test_a_wrong_password_fails_the_run_and_overwrites_nothing(app, crawl, output, monkeypatch):
    monkeypatch.setenv("SITEWELL_LOGIN_PASSWORD", PASSWORD)
    crawl(app, "--login-user", USER)
    before, app.password = output.texts, "another"
    assert "refused the user name or the password" in crawl(app, "--login-user", USER, "--prune", status=1).err
    assert (output.texts, len(app.tries)) == (before, 2)


def test_a_form_in_two_steps_at_another_site_hands_the_session_over(website):
    app, provider = PrivateSite(website), website({}, host="127.0.0.2")
    provider.routes = {
        "/": "<form method=post action=/user><input type=email name=who><button>Next</button></form>",
        "/user": redirect("/password?token=1", 303),
        "/password?token=1": "<form method=post action=/check><input type=password name=secret></form>",
        "/check": f"<body onload=document.forms[0].submit()><form method=post action={app.url}back>{HIDDEN}</form>",
    }
    app.routes["/back"] = lambda _: Answer(
        "<meta http-equiv=refresh content='0; url=/wp-admin/'>", headers={"Set-Cookie": f"app[sid]={app.begin()}"}
    )
    assert title(app, login=app.login | {"url": provider.url}) == "Secret /p1"
    posts = [(seen.path, seen.body) for seen in provider.seen + app.site.seen if seen.method == "POST"]
    secret = b"secret=+p%C3%A4%26ss%3Dw%C3%B6rd%2B+"
    assert posts == [("/user", b"who=ada"), ("/check", secret), ("/back", b"csrf=t%261")]
    assert "/wp-admin/" not in app.site.paths


@pytest.mark.parametrize("way", ["action", "redirect", "kept body"])
def test_the_password_goes_to_no_other_site(app, website, way):
    other = website({"*": f"<form method=post>{FIELDS}</form>"})
    app.routes |= {
        "action": {"/login": FORM.replace("/session", other.url)},
        "redirect": {"/login": redirect(other.url, 302)},
        "kept body": {"/session": redirect(other.url, 307)},
    }[way]
    with pytest.raises(sitewell.SitewellError, match=f"its form leads to {other.origin}"):
        title(app)
    assert [seen for seen in other.seen if seen.method != "GET" or "cookie" in seen.headers] == []


def test_the_password_never_goes_from_https_to_http(app, website):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    secure = website({"/": FORM.replace("/session", f"{app.url}session")}, tls=context)
    with pytest.raises(sitewell.SitewellError, match="never from https to http"):
        title(app, login=app.login | {"url": secure.url}, ca_file=authority.cert_pem.bytes().decode())
    assert app.tries == []


def test_a_link_to_the_form_is_followed(app):
    app.routes["/welcome"] = "<p>Members only. <a href=/login>Log in</a></p>"
    assert title(app, login=app.login | {"url": f"{app.url}welcome"}) == "Secret /p1"


def test_a_form_on_a_page_in_a_legacy_encoding_is_sent_in_it(website):
    form = "<form method=post action=/in><input name=user><input type=password name=pass></form>"
    inside = Answer(status=303, headers={"Location": "/", "Set-Cookie": "sid=1"})
    site = website({"/login": Answer(form, type="text/html; charset=iso-8859-1"), "/in": inside, "/": html("In")})
    login = {"url": f"{site.url}login", "username": "zoë", "password": "secret"}
    sitewell.scrape(site.url, sitewell.CrawlOptions(delay=0, login=login))
    assert site.request_for("/in").body == b"user=zo%EB&pass=secret"


def test_a_login_url_that_asks_for_basic_auth_gets_it(website):
    expected = f"Basic {b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"
    challenge = Answer(status=401, headers={"WWW-Authenticate": 'Basic realm="staff"'})
    app = PrivateSite(website)
    app.site.routes = {"*": lambda request: html("In") if request.headers["Authorization"] == expected else challenge}
    assert title(app) == "In"
    app.site.forget()
    with pytest.raises(sitewell.SitewellError, match="refused the user name or the password"):
        title(app, login=app.login | {"password": "wrong"})
    assert sum("authorization" in seen.headers for seen in app.site.seen) == 1


def test_each_lapse_costs_one_sign_in_for_all_the_requests_in_flight(app):
    async def use(fetcher):
        for lapses in range(5):
            assert set(await asyncio.gather(*(status_of(fetcher, app.url + path[1:]) for path in PAGES))) == {200}
            assert len(app.tries) == lapses + 1
            app.sessions.clear()
        app.password = "another"
        ends = await asyncio.gather(*(status_of(fetcher, app.url + path[1:]) for path in PAGES), return_exceptions=True)
        assert {type(end) for end in ends} == {SignInError}
        assert len(app.tries) == 6

    with_fetcher(app, use)


def test_forbidden_pages_cost_few_sign_ins_and_a_later_lapse_is_still_noticed(app):
    app.routes |= dict.fromkeys(PAGES, 403)

    async def use(fetcher):
        for path in PAGES:
            assert [await status_of(fetcher, url) for url in (app.url, app.url + path[1:])] == [200, 403]
        assert len(app.tries) == 3
        app.sessions.clear()
        assert await status_of(fetcher, app.url) == 200

    with_fetcher(app, use)


def test_a_crawl_outlasts_sessions_that_keep_lapsing(app):
    served = []

    def lapsing(request):
        answer = app.page(request)
        served.extend([request.path] * isinstance(answer, str))
        if isinstance(answer, str) and len(served) % 4 == 0:
            app.sessions.clear()
        return answer

    app.routes["*"] = lapsing
    assert len(list(sitewell.crawl(app.url, options(app, concurrency=1)))) == len(PAGES) + 1
    assert len(app.tries) <= 5


def test_a_server_keeps_the_password_and_never_shows_it(app, stepped):
    server = stepped()
    api = server.api
    base = api.knowledge_base()
    new = {"name": "Members", "pages": [app.url, f"{app.url}p1"], "settings": {"login": app.login, "delay": 0}}
    source = f"{base}/sources/{api.post(f'{base}/sources', new)['id']}"
    server.work()
    shown = api.get(source)["settings"]
    assert shown["login"] == {"url": app.login["url"], "username": USER}
    assert shown["secrets"]["login"] == ["password"]

    api.patch(source, {"settings": shown})
    elsewhere = {"settings": {"login": {"url": "http://127.0.0.2/login"}}}
    assert "settings.login.password: is required" in str(api.patch(source, elsewhere, status=400))
    api.post(f"{source}/update", {})
    server.work()
    assert [each["secret"] for each in app.tries] == [PASSWORD] * len(app.tries)
    tries, app.password = len(app.tries), "another"
    assert tries > 1

    api.post(f"{source}/update", {})
    server.work()
    server.go(600)
    assert len(app.tries) == tries + 1
    documents, crawls = api.items(f"{base}/documents"), api.items("/crawls")
    assert sorted(each["title"] for each in documents) == ["Secret /", "Secret /p1"]
    [failed] = [each for each in crawls if each["status"] == "failed"]
    assert "refused the user name or the password" in failed["error"]
    assert "ss=w" not in str([api.get(source), documents, crawls])


def test_a_server_takes_a_files_text_and_never_its_path(app, stepped, tmp_path):
    (tmp_path / "cookies").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t1")
    api = stepped().api
    new = {"name": "Members", "pages": [app.url], "settings": {"cookie_file": str(tmp_path / "cookies")}}
    assert "is not a line of cookies.txt" in str(api.post(f"{api.knowledge_base()}/sources", new, status=400))


def test_the_network_guard_holds_for_a_sign_in(app, website):
    inner = website({}, host="127.0.0.2")
    app.routes["/login"] = redirect(inner.url, 302)

    async def run():
        async with (
            Resources(Guard(["127.0.0.1/32"])) as resources,
            aclosing(Session(runs.checked(options(app), [app.url]), resources)) as session,
        ):
            await status_of(session.fetcher, app.url)

    with pytest.raises(SignInError, match="is not a public address"):
        asyncio.run(run())
    assert inner.seen == []


def test_another_process_goes_on_with_the_session(app):
    async def first(fetcher):
        await status_of(fetcher, app.url)
        return fetcher.session_cookies()

    async def second(fetcher):
        fetcher.resume_session(cookies)
        return await status_of(fetcher, app.url)

    cookies = with_fetcher(app, first)
    assert (with_fetcher(app, second), len(app.tries)) == (200, 1)


@pytest.mark.parametrize("form", SCRIPTED.values(), ids=SCRIPTED)
def test_a_form_that_needs_its_scripts_is_filled_in_by_the_browser(website, chromium, form):
    app = PrivateSite(website, form)
    assert title(app) == "Secret /p1"
    assert len(app.tries) == 1


def test_the_browser_tries_a_wrong_password_once(website, chromium):
    app = PrivateSite(website, SCRIPTED["a script makes the form, in two steps"])
    app.password = "another"
    with pytest.raises(sitewell.SitewellError, match='refused the user name or the password, saying "Not this time'):
        title(app)
    assert len(app.tries) == 1
    with pytest.raises(sitewell.SitewellError, match="needs the browser, which is switched off"):
        title(app, render_js=False)


def test_the_browser_sends_the_password_to_no_other_site(website, chromium):
    other = website({"*": ""})
    app = PrivateSite(website, SCRIPTED["a script makes the form, in two steps"].replace("/session", other.url))
    with pytest.raises(sitewell.SitewellError, match=f"its form leads to {other.origin}"):
        title(app)
    assert other.seen == []


def test_an_app_that_keeps_its_token_in_storage_is_signed_in_again_when_that_lapses(website, chromium):
    form = """<form><input name=user><input type=password><button>Go</button></form><script>
        if (sessionStorage.token) location = '/';
        document.forms[0].onsubmit = () => { fetch('/token', {method: 'POST'}).then(r => r.text())
            .then(token => { sessionStorage.token = token; document.body.innerText = 'Welcome' });
            return false }</script>"""
    shell = """<title>App</title><div id=root></div><script>fetch('/data', {headers: {Token: sessionStorage.token}})
        .then(r => r.text()).then(text => root.innerHTML = `<p>${text}</p>`)</script>"""
    app = PrivateSite(website, form)

    def data(request):
        assert "visitor" in cookies_of(request)
        return "The second session's text." if request.headers["Token"] == "s 2" else Answer("Sorry.", status=401)

    app.routes |= {"/token": lambda _: app.begin(), "/data": data, "/": shell}
    assert sitewell.scrape(app.url, options(app)).text == "The second session's text."
