"""A document as the reader shows it."""

import pytest

from sitewell.ui import rendering
from sitewell.ui.rendering import parts_of, rendered

NEW_TAB = 'target="_blank" rel="noopener noreferrer"'


@pytest.mark.parametrize(
    ("markdown", "wanted"),
    [
        ("# Title\n\n### Deep\n\n## Up\n\n#### Gap", "<h3>Deep</h3><h3>Up</h3><h4>Gap</h4>"),
        ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
        ("a<br>b <br onclick=x>", "<p>a<br>b &lt;br onclick=x&gt;</p>"),
        ("[a](javascript:x) [b](/app/keys)", "<p>[a](javascript:x) [b](/app/keys)</p>"),
        ("[a](https://example.com/)", f'<p><a href="https://example.com/" {NEW_TAB}>a</a></p>'),
        ("![A <b>](https://example.com/a.png)", "<p>[Image: A &lt;b&gt;]</p>"),
        ("> [!WARNING]\n> Hot.", "<blockquote><p>Warning:Hot.</p></blockquote>"),
        ("| a |\n|--:|", '<table tabindex="0"><thead><tr><th>a</th></tr></thead></table>'),
    ],
)
def test_what_a_site_wrote_can_neither_run_nor_load_anything(markdown, wanted):
    assert str(rendered(markdown, "Title")).replace("\n", "") == wanted


def test_a_long_document_is_cut_outside_its_code(monkeypatch):
    monkeypatch.setattr(rendering, "_PART_CHARACTERS", 10)
    assert parts_of("One.\n\n```\na\n\nb\n```\n\nTwo.") == ["One.\n\n```\na\n\nb\n```\n\n", "Two.\n\n"]
    assert parts_of("") == ["\n\n"]
