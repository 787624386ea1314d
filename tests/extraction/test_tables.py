import pytest
from converting import content_of, markdown_of


def table(*rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<tr><th>A<th>B<tr><td>1<td><code>a|b</code>", table("AB", ["1", r"`a\|b`"])),
        ("<tr><th>A<th>B<tr><td rowspan=2>1<td>2<tr><td>3<tr><td colspan=2>4", table("AB", "12", "13", "44")),
        ("<tr><th>A<th>B<tr><td rowspan=0>1<td>2<tr><td>3", table("AB", "12", "13")),
        ("<tr><th>A<th>B<tr><td>1<tr><td colspan=100>2", table("AB", ["1", ""], "22")),
        (
            "<tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Month<th>Year<tr><td>a<td>1<td>9",
            table(["Plan", "Price Month", "Price Year"], "a19"),
        ),
        ("<tr><td>1<td>2<tr><td>3<td>4", table(["", ""], "12", "34")),
        ("<tr><td><b>A</b><td><b>B</b><tr><td>1<td>2", table("AB", "12")),
        ("<thead><tr><td>A<td>B<tfoot><tr><td>8<td>9<tbody><tr><td>1<td>2", table("AB", "12", "89")),
        ("<tr><th>A<th><th>B<tr><td>1<td> <td>2", table("AB", "12")),
        ("<tr><th>A<th>B<tr><td><p>x<p>y<td><ul><li>a<li>b</ul>", table("AB", ["x<br>y", "- a<br>- b"])),
        ("<tr><th>A<th>B<tr><td><pre>ls  -l</pre><td><img alt=Yes src=tick.png>", table("AB", ["`ls -l`", "Yes"])),
        (
            '<tr><th>A<th>B<th>C<tr><td><i class="fa fa-check"></i><td><svg class="lucide lucide-x"></svg>'
            '<td><svg aria-label="Soon"></svg>',
            table("ABC", ["✓", "✗", "Soon"]),
        ),
        ("<caption>Sizes</caption><tr><th>A<th>B<tr><td>1<td>2", "**Sizes**\n\n" + table("AB", "12")),
    ],
)
def test_a_table_is_rectangular(html, expected):
    assert markdown_of(f"<table>{html}</table>") == expected


@pytest.mark.parametrize(
    "html",
    [
        "<table role=presentation><tr><th>One<tr><td>Two<td></table>",
        "<table><tr><td>One<td>Two</table>",
        "<table><tr><td>One<tr><td>Two</table>",
        "<table><tr><td><table><tr><td>One</table><td><tr><td>Two<td></table>",
    ],
)
def test_a_layout_table_is_unwrapped(html):
    assert markdown_of(html) == "One\n\nTwo"


def test_a_table_that_holds_listings_is_written_row_by_row():
    html = "<table><tr><th>Task<th>Code<tr><td>Loop<td><pre>do\n  x</pre></table>"
    assert markdown_of(html) == "**Task:** Loop\n\n**Code:**\n\n```\ndo\n  x\n```"


def test_a_table_made_of_roles():
    rows = "".join(
        f"<div role=row><div role={role}>{first}</div><div role={role}>{second}</div></div>"
        for role, first, second in (("columnheader", "A", "B"), ("cell", "1", "2"))
    )
    assert markdown_of(f"<div role=table>{rows}</div>") == table("AB", "12")


def test_the_text_has_a_row_to_a_paragraph():
    assert content_of("<table><tr><th>A<th>B<tr><td><b>1</b><td>a|b</table>").text == "A\tB\n\n1\ta|b"
