"""Private authorities, client certificates and basic auth, over HTTP and in the browser."""

import ssl
from base64 import b64encode

import pytest
import trustme
from websites import Answer, html

import sitewell
from sitewell import CrawlOptions, SitewellError

AUTHORITY = trustme.CA()
CA_PEM = AUTHORITY.cert_pem.bytes().decode()
CLIENT = AUTHORITY.issue_cert("ada")
CLIENT_PEM = CLIENT.private_key_and_cert_chain_pem.bytes().decode()
SHELL = "<title>App</title><div id=root></div><script src=/app.js></script>"


def tls(clients=ssl.CERT_NONE):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    AUTHORITY.issue_cert("127.0.0.1").configure_cert(context)
    AUTHORITY.configure_trust(context)
    context.verify_mode = clients
    return context


def scrape(url, **fields):
    return sitewell.scrape(url, CrawlOptions(delay=0, retries=0, **fields))


@pytest.mark.parametrize(
    "data",
    [CA_PEM.encode(), f"Ours:\n{CA_PEM}".replace("\n", "\r\n  ").encode("utf-16"), ssl.PEM_cert_to_DER_cert(CA_PEM)],
    ids=range(3),
)
def test_a_private_authority_is_trusted_however_it_was_saved(website, command, tmp_path, data):
    (tmp_path / "ca").write_bytes(data)
    assert (
        "# Secure"
        in command("extract", website({"/": html("Secure")}, tls=tls()).url, "--ca-file", tmp_path / "ca").out
    )


def test_a_client_certificate_is_shown_to_the_given_site_alone(website, tmp_path):
    def who(request):
        return html("Known" if request.connection.getpeercert() else "Unknown", other.url)

    site, other = website({"/": who}, tls=tls(ssl.CERT_REQUIRED)), website({"/": who}, tls=tls(ssl.CERT_OPTIONAL))
    CLIENT.cert_chain_pems[0].write_to_path(tmp_path / "client.pem")
    CLIENT.private_key_pem.write_to_path(tmp_path / "client.key")
    options = CrawlOptions(delay=0, same_domain=False, ca_file=CA_PEM, client_cert=tmp_path / "client.pem")
    assert [page.title for page in sitewell.crawl(site.url, options)] == ["Known", "Unknown"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"ca_file": "/etc/ssl/certs/ca-certificates.crt"}, "ca_file: holds no valid certificate"),
        ({"client_cert": CA_PEM}, "must hold a certificate and its private key"),
        ({"client_cert": CA_PEM + CLIENT.private_key_pem.bytes().decode()}, "do not belong together"),
        ({"client_cert": CLIENT_PEM.replace("EC PRIVATE", "ENCRYPTED PRIVATE")}, "has a passphrase"),
    ],
)
def test_a_bad_certificate_is_refused_with_its_cause(fields, cause):
    with pytest.raises(SitewellError, match=cause):
        CrawlOptions(**fields)


def test_a_key_in_the_authoritys_file_is_dropped_as_that_is_stored():
    assert CrawlOptions(ca_file=AUTHORITY.private_key_pem.bytes().decode() + CA_PEM).ca_file == CA_PEM


def test_the_browser_has_the_authority_the_certificate_and_the_password_too(website, chromium):
    def guarded(answer):
        expected = f"Basic {b64encode(b'staff:p@ss:w0rd').decode()}"
        return lambda request: answer if request.headers["Authorization"] == expected else 401

    script = """fetch('/api', {method: 'POST', body: 'asked'}).then(() => fetch('CDN')).then(r => r.text())
        .then(text => root.append(`${text} ${document.cookie}`))"""
    cdn = website({"/": Answer("From afar.", headers={"Access-Control-Allow-Origin": "*"})}, tls=tls())
    routes = {
        "/": Answer(SHELL, headers={"Set-Cookie": "first=1"}),
        "/app.js": Answer(script.replace("CDN", cdn.url), type="text/javascript"),
        "/api": Answer(headers={"Set-Cookie": "second=2"}),
    }
    site = website({path: guarded(answer) for path, answer in routes.items()}, tls=tls(ssl.CERT_REQUIRED))
    page = scrape(f"https://staff:p@ss:w0rd@{site.host}/", ca_file=CA_PEM, client_cert=CLIENT_PEM)
    assert page.text == "From afar. first=1; second=2"
    assert site.request_for("/api").body == b"asked"
    assert "first=1" in site.request_for("/api").headers["cookie"]
    assert not {"authorization", "cookie"} & set(cdn.request_for("/").headers)


def test_the_browser_trusts_what_the_system_trusts_and_nothing_else(website, chromium, tmp_path, monkeypatch):
    unknown = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(unknown)
    stranger = website({"/": Answer("root.append('Stranger.')", type="text/javascript")}, tls=unknown)
    script = Answer("root.append('Scripted.')", type="text/javascript")
    site = website({"/": f"{SHELL}<script src={stranger.url}></script>", "/app.js": script}, tls=tls())
    (tmp_path / "ca.pem").write_text(CA_PEM)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    site.routes["/"] += f"<p>{'Enough of its own to be a page. ' * 8}</p>"
    assert "Scripted." in scrape(site.url, render_js=True).text
    assert stranger.seen == []
