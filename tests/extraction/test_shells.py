import pytest

from sitewell.extraction.reading import read_fetched
from sitewell.extraction.settings import RawPage, Settings

APP = '<script src="/app.js"></script>'
FOOTER = f"<div><p>{'We are a company that has made things for many years. ' * 10}</p></div>"


@pytest.mark.parametrize(
    "body",
    [
        APP,
        f'<div id="root"></div>{FOOTER}{APP}',
        f"<nav><a href=/>Home</a></nav><main><noscript>Please enable JavaScript.</noscript></main>{FOOTER}{APP}",
        f"<h1>Docs</h1><p>Loading…</p>{APP}",
        f"<p>You need to enable JavaScript to run this app.</p>{APP}",
        f"<h1>{{{{ title }}}}</h1><p>{{{{ page.body }}}}</p>{APP}",
        f'<h1>Docs</h1><p>Our docs.</p><div class="Spinner_x1"></div>{APP}',
        '<p>We have moved.</p><script>window.location.href = "/new"</script>',
        '<h1>Portal</h1><iframe src="/inner"></iframe>',
    ],
)
def test_shells(body):
    assert read_fetched(RawPage(f"<body>{body}"), Settings()).is_shell


@pytest.mark.parametrize(
    "body",
    [
        "",
        "<h1>Short</h1>",
        f"<h1>Short</h1><p>But whole.</p>{APP}",
        f'<div id="root"><h1>Made on the server</h1><p>And whole.</p></div>{APP}',
        '<div id="root"></div><script type="application/ld+json">{}</script>',
        f'<main><h1>Video</h1>{FOOTER}<iframe src="/player"></iframe></main>{APP}',
        "<main><h1>Search</h1><p>Type a word.</p><form><input></form></main><script>fetch('/index')</script>",
        f"<main><h1>Loading data</h1><p>Use the COPY command.</p></main>{APP}",
    ],
)
def test_pages_that_are_only_short(body):
    assert not read_fetched(RawPage(f"<body>{body}"), Settings()).is_shell
