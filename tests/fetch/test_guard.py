"""Only the table names other addresses, and nothing connects to them. 127.0.0.2 stands for a forbidden network."""

import select
import socket

import pytest
from commands import BROWSERS, program, wait_until
from servers import Sitewell
from websites import Answer, html, redirect

from sitewell.errors import UsageError
from sitewell.fetch.guard.addresses import Guard, RefusedError

PUBLIC = ["8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
PRIVATE = [
    *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.9.9.9", "169.254.169.254", "172.31.0.1", "192.0.0.8", "192.168.0.1"),
    *("198.18.0.1", "203.0.113.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"),
    *("::", "::1", "fe80::1%eth0", "fd00:ec2::254", "fec0::1", "ff02::1", "2001:db8::1", "::127.0.0.1"),
    *("::ffff:10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::1", "2001:0:a00:1::1"),
]


def test_the_address_table():
    assert [address for address in PUBLIC + PRIVATE if Guard().allows(address)] == PUBLIC
    intranet = Guard([" 10.0.0.1/8", "FD00::/8"])
    assert list(filter(intranet.allows, PRIVATE)) == ["10.1.2.3", "fd00:ec2::254", "::ffff:10.0.0.1", "64:ff9b::a00:1"]
    with pytest.raises(UsageError, match="--allow-network"):
        Guard(["intranet"])


def test_what_is_plainly_refused():
    for url in ("http://localhost:1/", "http://a.localhost./", "http://[::1]/", "http://user@10.0.0.1/"):
        with pytest.raises(RefusedError):
            Guard().check_plainly(url)
    assert Guard(["::1"]).check_plainly("http://localhost/") is Guard().check_plainly("http://wiki.example/") is None


def _guarded(folder, **variables):
    """May reach 127.0.0.3 alone."""
    server = Sitewell(folder, flags=("--allow-network", "127.0.0.3"))
    server.environment |= variables
    server.start()
    yield server.api()
    server.stop()


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    yield from _guarded(tmp_path_factory.mktemp("guarded"))


@pytest.fixture(scope="module", params=BROWSERS)
def rendering(request, tmp_path_factory):
    yield from _guarded(tmp_path_factory.mktemp("rendering"), SITEWELL_BROWSER=program(request.param))


@pytest.fixture
def forbidden(website):
    site = website({"*": html("Forbidden")}, host="127.0.0.2")
    yield site
    assert site.seen == []


def test_a_start_url_or_destination_is_refused_at_once(guarded, website, forbidden):
    url, port = website({}, host="127.0.0.3").url, forbidden.host.partition(":")[2]
    s3 = {"bucket": "b", "access_key_id": "a", "secret_access_key": "s", "endpoint": forbidden.url}
    for field, fields in [
        *(
            ("url", {"url": f"http://{host}:{port}/"})
            for host in ("127.0.0.2", "2130706434", "0x7f.2", "[::ffff:127.0.0.2]")
        ),
        ("webhook", {"webhook": {"url": forbidden.url, "on_find": True}}),
        ("data_connectors.s3", {"data_connectors": {"s3": s3, "on_find": True}}),
    ]:
        error = guarded.refusal("POST", "/crawl", {"url": url} | fields)
        assert error.startswith(f"{field}: ")
        assert "--allow-network" in error


def test_links_redirects_robots_and_sitemaps_are_checked_when_connecting(guarded, website, forbidden):
    by_name = website({"*": html("By name")})
    links = ("/away", forbidden.url, by_name.url.replace("127.0.0.1", "localhost"))
    robots = Answer(f"Sitemap: {forbidden.url}map.xml", type="text/plain")
    site = website(
        {"/": html("Home", *links), "/away": redirect(f"{forbidden.url}x"), "/robots.txt": robots}, host="127.0.0.3"
    )
    crawl = guarded.ended(guarded.background(site.url, external_domains=["*"], sitemap=True))
    errors = [each["error"] for each in guarded.items(f"/crawls/{crawl['id']}/failed")]
    assert len(errors) == 4
    assert all("--allow-network" in error for error in errors)
    site.routes["/robots.txt"] = redirect(f"{forbidden.url}robots.txt")
    assert "--allow-network" in guarded.crawl(site.url)["/"]["error"]
    assert by_name.seen == []


def test_a_destination_cannot_redirect_past_it(guarded, website, forbidden):
    site, sly = (
        website({"/": html("Home")}, host="127.0.0.3"),
        website({"*": redirect(forbidden.url, 307)}, host="127.0.0.3"),
    )
    s3 = {"bucket": "b", "access_key_id": "a", "secret_access_key": "s", "endpoint": sly.url}
    crawl_id = guarded.background(
        site.url, webhook={"url": sly.url, "on_find": True}, data_connectors={"s3": s3, "on_find": True}
    )
    wait_until(lambda: all(each["failures"] for each in guarded.items(f"/crawls/{crawl_id}/deliveries")))
    assert {seen.method for seen in sly.seen} == {"POST", "PUT"}


def test_the_browser_loads_nothing_from_a_forbidden_address(rendering, website, forbidden):
    far = forbidden.url
    script = f"""
        new WebSocket("ws://{forbidden.host}/"); navigator.sendBeacon("{far}beacon");
        new Worker(URL.createObjectURL(new Blob(['fetch("{far}worker")'])));
        fetch("{far}fetch", {{mode: "no-cors"}}).catch(() => {{}}).then(() => fetch("/own")).then(reply => reply.text())
            .then(text => root.innerHTML = text)"""
    page = f'<link rel=stylesheet href="{far}css"><div id=root></div><iframe src="{far}frame"></iframe>'
    page += f'<script src="{far}js"></script>'
    site = website({"/": f"{page}<script>{script}</script>", "/own": "<h1>From its own site</h1>"}, host="127.0.0.3")
    assert (
        "From its own site"
        in rendering.crawl(site.url, "/scrape", request="browser", respect_robots=False)["/"]["content"]
    )


def test_firecrawls_actions_screenshots_and_webhooks_stay_behind_the_guard(rendering, website, forbidden):
    page = html("Home", f"{forbidden.url}page", main=f"<h1>Home</h1><p>Words.</p><img src='{forbidden.url}a.png'>")
    url = website({"/": page}, host="127.0.0.3").url
    clicking = {"url": url, "actions": [{"type": "screenshot"}, {"type": "click", "selector": "a"}]}
    assert "action 2 (click)" in rendering.refusal("POST", "/v2/scrape", clicking, status=500)
    assert "--allow-network" in rendering.refusal("POST", "/v2/crawl", {"url": url, "webhook": forbidden.url})
    assert "--allow-network" in rendering.refusal("POST", "/v2/map", {"url": forbidden.url})


def test_a_page_sends_no_udp_past_the_guard(rendering, website):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        script = f"""
            const urls = "stun:127.0.0.1:{listener.getsockname()[1]}";
            const peer = new RTCPeerConnection({{iceServers: [{{urls}}]}});
            peer.createDataChannel("");
            peer.setLocalDescription().then(() => setTimeout(() => root.innerHTML = "<h1>It has tried</h1>", 700))"""
        site = website({"/": f"<div id=root></div><script>{script}</script>"}, host="127.0.0.3")
        waiting = {"selector": {"selector": "h1"}}
        assert "It has tried" in rendering.crawl(site.url, "/scrape", wait_for=waiting)["/"]["content"]
        assert select.select([listener], [], [], 0)[0] == []
