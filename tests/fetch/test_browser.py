"""Pages that need a real Chromium. One crawl covers several pages, as starting the browser is the slow part."""

import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from commands import SITEWELL, WHOLE, png_size, wait_until
from websites import Answer, html, redirect

pytestmark = pytest.mark.usefixtures("chromium")


def shell(script, body='<div id="root"></div>'):
    return f"<!doctype html><meta charset=utf-8><title>App</title><body>{body}<script>{script}</script>"


def fetching(path):
    return shell(f"fetch('{path}').then(r => r.text()).then(text => root.innerHTML = `<p>${{text}}</p>`)")


def texts(output):
    return {path: page["markdown"] for path, page in output.pages.items()}


def browsers(process):
    return [child for child in process.children(recursive=True) if "chrom" in child.name()]


def test_only_shells_are_rendered_and_no_page_is_fetched_twice(website, crawl, output):
    site = website(
        {
            "/": html("Home", "/slow", "/timer", "/leaves", "/clock", "/noisy", "/broken"),
            "/slow": fetching("/slow.txt"),
            "/slow.txt": Answer("Late words.", wait=1),
            "/timer": shell("setTimeout(() => root.textContent = 'Timed words.', 2500)", "<p id=root>Loading...</p>"),
            "/leaves": shell("location.replace('/arrived')"),
            "/arrived": html("Arrived"),
            "/clock": shell("root.append('Ticking.'); (function t() { root.title = Date(); setTimeout(t, 20) })()"),
            "/noisy": shell(
                "alert(1); open('/popup'); onbeforeunload = () => 'stay';"
                "root.innerHTML = 'Noisy. <img src=/a.png><video src=/a.mp4></video>'"
            ),
            "/popup": html("Popup"),
            "/broken": Answer(shell("root.append('Sorry')"), status=500),
        }
    )
    crawl(site)
    rendered = {path: page["markdown"] for path, page in output.pages.items() if page["rendered"]}
    noisy = f"Noisy. [Video]({site.url}a.mp4)"
    assert rendered == {"/slow": "Late words.", "/timer": "Timed words.", "/clock": "Ticking.", "/noisy": noisy}
    assert set(output.pages) - set(rendered) == {"/", "/arrived", "/popup"}
    assert list(output.failed) == ["/broken"]
    pages = [path for path in site.paths if path != "/favicon.ico"]
    assert len(pages) == len(set(pages))
    assert not {"/a.png", "/a.mp4"} & set(pages)


def test_a_refresh_renders_again_and_an_outage_behind_a_shell_costs_no_text(website, crawl, output):
    site = website({"/": fetching("/data"), "/data": "First."})
    crawl(site)
    site.routes["/data"] = "Second."
    crawl(site)
    assert output.changes == {"changed": ["/"]}
    site.routes["/data"] = Answer("Down for now.", status=503)
    crawl(site, status=1)
    assert texts(output) == {"/": "Second."}
    assert "HTTP 503" in output.failed["/"]


def test_routes_shadow_trees_and_frames_are_read(website, crawl, output):
    routes = "root.innerHTML = `<p>Route ${location.hash}</p><nav><a href='#/a'>a</a><a href='#top'>b</a></nav>`"
    shadow = "x.attachShadow({mode: 'open'}).innerHTML = '<p>Before <slot name=s></slot> <slot>unused</slot></p>'"
    article = f"<p>{'An article that stands by itself. ' * 20}</p><iframe src=/sub/inner width=600 height=400></iframe>"
    site = website(
        {
            "/": html("Home", "/app", "/shadow", "/portal", "/article"),
            "/app": shell(routes),
            "/shadow": shell(shadow, "<x-y id=x>rest<b slot=s>named</b></x-y>"),
            "/portal": "<title>Portal</title><iframe src=/sub/inner width=600 height=400></iframe><iframe src=/no>",
            "/article": html("Article", main=article),
            "/sub/inner": html("Inner", main="<p>Framed <a href=leaf>words</a>.</p>"),
        }
    )
    crawl(site, "--render-js", "--exclude", "/no")
    found = texts(output)
    assert (found["/app"], found["/app#/a"]) == ("Route", "Route #/a")
    assert found["/shadow"] == "Before **named** rest"
    assert found["/portal"] == f"Framed [words]({site.url}sub/leaf)."
    assert "Framed" not in found["/article"]
    assert "/no" not in site.paths
    crawl(f"{site.url}article", "--iframes", "--depth", "0")
    assert "Framed" in texts(output)["/article"]


@pytest.mark.usefixtures("each_browser")
def test_credentials_reach_the_start_origin_alone(website, crawl, output):
    show = "root.append(`${location.pathname} ${localStorage.auth} ${document.cookie}`)"
    other = website({"/far": shell(show), "/ping": ""}, host="127.0.0.2")
    script = f"{show}; fetch('/api'); fetch('/away', {{mode: 'no-cors'}}); document.cookie = 'made=3'"
    site = website(
        {
            "/": Answer(shell(script, f"<p id=root></p><nav><a href=/next>a</a><a href={other.url}far>b</a></nav>"),
                        headers={"Set-Cookie": "given=2"}),
            "/away": redirect(f"{other.url}ping", 302),
            "/next": html("Next"),
        }
    )  # fmt: skip
    crawl(site, "--token", 'auth=se"cret', "--cookie", "mine=1\nalso=1", "--header", "X-Key: k", "--no-same-domain")
    assert texts(output)["/"] == '/ se"cret mine=1; also=1; given=2'
    assert texts(output)["/far"] == "/far undefined"
    assert site.request_for("/api").headers["x-key"] == "k"
    assert "made=3" in site.request_for("/next").headers["cookie"]
    assert not {"x-key", "cookie"} & {name for seen in other.seen for name in seen.headers}


def test_clicks_load_more_open_menus_and_never_lose_the_page(website, crawl, output):
    more = "let n = 0; function more() { if (++n <= LAST) fetch('/x').then(() => root.append(`Item ${n}. `)) }"
    button = "<p id=root>Start. </p><button onclick=more()></button>"
    site = website(
        {
            "/": html("Home", "/more", "/toggle", "/leaving", "/routed"),
            "/more": shell(more.replace("LAST", "4"), button),
            "/toggle": shell(
                "function more() { root.innerHTML = root.children.length ? 'Shut.' : 'Wide open. <a href=/a></a>' }",
                button,
            ),
            "/leaving": shell("function more() { location = '/b' }", button),
            "/routed": shell(
                "function more() { history.pushState(0, '', '/c'); root.append('Another view.') };"
                "onpopstate = () => root.lastChild.remove()",
                button,
            ),
            **{path: html(path) for path in ("/a", "/b", "/c")},
        }
    )
    site.routes["/leaving"] += "<p>Leaving.</p>"
    crawl(site, "--click", "button")
    found = texts(output)
    assert found["/more"] == "Start. Item 1. Item 2. Item 3. Item 4."
    assert (found["/toggle"], found["/leaving"], found["/routed"]) == ("Wide open.", "Start.\n\nLeaving.", "Start.")
    assert {"/a", "/b", "/c"} < set(found)


@pytest.mark.parametrize("how", ["full", "step"])
def test_scrolling_loads_lazy_text_and_ends_on_an_endless_list(website, crawl, output, monkeypatch, how):
    monkeypatch.setattr("sitewell.limits.ACTION_ROUNDS", 5)
    grow = "root.insertAdjacentHTML('beforeend', `<p style='height: 1500px'>Row ${root.children.length}.</p>`)"
    page = shell(
        f"new IntersectionObserver(seen => seen[0].isIntersecting && {grow}).observe(end)",
        "<main style='height: 500px; overflow: auto'><div id=root></div><hr id=end></main>",
    )
    crawl(website({"/": page}), "--scroll", how)
    assert "Row 3." in texts(output)["/"]


def test_waiting_for_a_selector_and_sleeping(website, crawl, output):
    late = "setInterval(() => root.innerHTML = '<b>Late.</b>', 700)"
    site = website({"/": shell(late, "<p id=root>Early.</p><nav><a href=/never>a</a></nav>"), "/never": html("Never")})
    crawl(site, "--wait-for", "b", "--implicit-timeout", "2")
    assert texts(output) == {"/": "**Late.**"}
    assert "nothing matched b within 2 s" in output.failed["/never"]
    crawl(site, "--sleep", "1")
    assert texts(output)["/"] == "**Late.**"


def test_a_hung_or_stuck_page_fails_alone(website, crawl, output):
    site = website(
        {
            "/": html("Home", "/hangs", "/hangs-later", "/spins", "/works"),
            "/hangs": shell("for (;;);"),
            "/hangs-later": shell("setTimeout(() => { for (;;); }, 500)"),
            "/spins": shell("", "<div id=root>Loading…</div>"),
            "/works": shell("root.append('Works.')"),
        }
    )
    crawl(site, "--page-load-timeout", "8000", "--script-timeout", "5000", "--implicit-timeout", "2")
    assert texts(output)["/works"] == "Works."
    assert {path: error[:9] for path, error in output.failed.items()} == {
        "/hangs": "timed out", "/hangs-later": "timed out", "/spins": "it still ",
    }  # fmt: skip


def test_a_crashed_browser_is_started_again(website, crawl, output):
    def kill_the_browser(_):
        for process in browsers(psutil.Process()):
            if not any(word.startswith("--type") for word in " ".join(process.cmdline()).split()):
                process.kill()

    crawl(website({"/": fetching("/data"), "/data": [kill_the_browser, "Back again."]}))
    assert texts(output) == {"/": "Back again."}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_browser_outlives_sitewell(website, output, how):
    site = website({"/": fetching("/data"), "/data": Answer(wait=20)})
    command = [*SITEWELL, "crawl", site.url, "--output", output.root, *WHOLE]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        wait_until(lambda: "/data" in site.paths)
        started = browsers(psutil.Process(process.pid))
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)  # A terminal signals the whole group.
        assert "Traceback" not in process.communicate()[1]
    assert started
    wait_until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in started))


def test_without_a_browser_a_shell_fails_with_the_way_to_get_one(website, crawl, command, output, monkeypatch):
    assert command("doctor").status == 0
    monkeypatch.setenv("SITEWELL_BROWSER", "no-such-browser")
    crawl(website({"/": shell("", "<nav><a href=/a>a</a></nav><div id=root></div>"), "/a": html("A")}))
    assert list(output.pages) == ["/a"]
    assert f"{sys.executable} -m playwright install chromium" in output.failed["/"]
    assert "FAILED  browser" in command("doctor").out


def test_a_browser_setting_with_the_browser_off_is_refused(crawl):
    assert "--click: needs the browser" in crawl("127.0.0.1", "--no-render-js", "--click", "a", status=2).err


def two_origins(website):
    shared = {"Access-Control-Allow-Origin": "*"}
    other = website(
        {
            "/a.js": Answer("root.append('Scripted. ')", type="text/javascript"),
            "/api": Answer("Fetched.", headers=shared),
            "/frame": "<p>Framed.</p>",
        }
    )
    body = f"<p id=root>Own. </p><script src={other.url}a.js></script><iframe src={other.url}frame></iframe>"
    script = f"fetch('/own'); fetch('{other.url}api').then(r => r.text()).then(text => root.append(text))"
    return website({"/": shell(script, body), "/own": ""}), other


@pytest.mark.usefixtures("each_browser")
def test_a_private_page_loads_from_another_port_which_gets_no_cookie(website, crawl, output):
    site, other = two_origins(website)
    crawl(site, "--iframes", "--cookie", "sid=secret", "--depth", "0")
    assert "Own. Scripted. Fetched." in texts(output)["/"]
    assert "Framed" in texts(output)["/"]
    assert site.request_for("/own").headers["cookie"] == "sid=secret"
    assert [seen.path for seen in other.seen if "cookie" in seen.headers] == []


@pytest.mark.usefixtures("each_browser")
def test_a_public_page_loads_nothing_from_a_private_address(website, crawl, output, monkeypatch):
    monkeypatch.setattr(
        "sitewell.fetch.guard.addresses.Guard.allows", lambda *_: True
    )  # Loopback stands in for a public host.
    site, other = two_origins(website)
    crawl(site, "--iframes", "--depth", "0")
    assert texts(output)["/"] == "Own."
    assert other.paths == []


def test_a_cookie_that_the_site_renews_replaces_the_old_one(website, crawl):
    script = "fetch('/renew').then(() => fetch('/after')).then(() => root.append('Done.'))"
    site = website(
        {
            "/": Answer(shell(script), headers={"Set-Cookie": "sid=old"}),
            "/renew": Answer(headers={"Set-Cookie": "sid=new"}),
            "/after": "",
        }
    )
    crawl(site)
    assert [site.request_for(path).headers["cookie"] for path in ("/renew", "/after")] == ["sid=old", "sid=new"]


def test_a_browser_that_cannot_start_is_named(command, monkeypatch):
    monkeypatch.setenv("SITEWELL_BROWSER", "true")
    assert f"the browser {shutil.which('true')} could not start: it ended at once" in command("doctor").out


def test_a_signed_in_browser_requests_nothing_that_acts(website, crawl, output):
    rules = '{"prefetch": [{"urls": ["/5/delete"]}], "prerender": [{"urls": ["/6/delete"]}]}'
    body = f"""<link rel=prefetch href=/1/delete><link rel=prerender href=/2/delete>
        <link rel=preload as=fetch href=/3/delete>
        <script type=speculationrules>{rules}</script><img src="/x?_wpnonce=1"><iframe src=/logout></iframe>
        <object data=/7/delete></object><link rel=stylesheet href="/load.php?skin=vector"><p id=root>Start. </p>
        <a href=/logout onclick="fetch('/pressed/link'); return false">Leave</a>
        <button onclick="fetch('/pressed/button')">Delete account</button>
        <button onclick="fetch('/pressed/icon')" aria-label="Sign out">x</button>
        <button onclick="fetch('/items/1', {{method: 'DELETE'}})">x</button>
        <button onclick="fetch('/more?token=1').then(() => root.append('More words.')); this.remove()">More</button>"""
    script = "fetch('/user/logout'); fetch('/next?nonce=1', {headers: {'Next-Router-Prefetch': 1}})"
    site = website({"/": shell(script, body), "*": "", "/robots.txt": 404})
    crawl(
        site,
        "--cookie",
        "sid=1",
        "--click",
        "a, button",
        "--scroll",
        "full",
        "--iframes",
        "--sleep",
        "1",
        "--depth",
        "0",
    )
    assert set(site.paths) - {"/favicon.ico"} == {"/", "/load.php?skin=vector", "/more?token=1"}
    assert "Start. More words." in texts(output)["/"]


def test_a_page_whose_data_did_not_come_fails_and_one_that_only_lacks_a_user_does_not(website, crawl, output):
    def page(path):
        show = "then(text => root.innerHTML = `<p>${text}</p>`)"
        return shell(
            f"fetch('{path}').then(r => r.ok ? r.text() : Promise.reject()).catch(() => 'Das ging schief.').{show}"
        )

    data = {"/401": 401, "/403": 403, "/429": 429, "/500": 500, "/none": lambda _: None}
    routes = {f"/page{path}": page(path) for path in data}
    routes["/sound"] = page("/text") + "<script>fetch('/401')</script>"
    site = website(routes | data | {"/": html("Home", *routes), "/text": "Short but true."})
    crawl(site)
    assert set(output.pages) == {"/", "/sound"}
    assert {path: error.partition(" for ")[0] for path, error in output.failed.items()} == {
        f"/page{path}": f"its text did not come: {'no answer' if path == '/none' else f'HTTP {path[1:]}'}"
        for path in data
    }


def test_a_screenshot_shows_images_and_needs_no_text(website, command, tmp_path):
    square = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="5000"><rect width="90" height="5000"/></svg>'
    site = website({"/": "<img loading=lazy src=/tall.svg>", "/tall.svg": Answer(square, type="image/svg+xml")})
    site.routes["/notes.txt"] = Answer("Plain notes.", type="text/plain")
    assert command("extract", site.url, "--screenshot", tmp_path / "new/a.PNG", "--full-page").status == 0
    width, height = png_size((tmp_path / "new/a.PNG").read_bytes())
    assert (width, height > 5000) == (1280, True)
    for arguments, status, problem in [
        ((f"{site.url}notes.txt", "--screenshot", tmp_path / "b.jpg"), 1, "not an HTML page"),
        ((site.url, "--screenshot", tmp_path / "b.gif"), 2, "--screenshot: takes the name of a .png"),
        ((site.url, "--screenshot", tmp_path / "b.png", "--no-render-js"), 2, "needs the browser"),
        ((site.url, "--full-page"), 2, "only with --screenshot"),
    ]:
        ended = command("extract", *arguments)
        assert (ended.status, problem in ended.err) == (status, True), ended.err
