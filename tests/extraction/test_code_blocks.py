import pytest
from converting import content_of, markdown_of

CODE = "if x < 0:\n\n    go(*x)"
FIRST, LAST = '<span class="k">if</span> x &lt; 0:', '    <span class="f">go</span>(*x)'
LINES = (FIRST, "", LAST)
PLAIN = "\n".join(LINES)


def each(template, gap=""):
    return gap.join(template.format(line=line, n=number) for number, line in enumerate(LINES, 1))


def numbered_table(numbers, code, classes=("", "")):
    return f'<table><tr><td class="{classes[0]}">{numbers}</td><td class="{classes[1]}">{code}</td></tr></table>'


NUMBERS = "<pre>1\n2\n3</pre>"
HIGHLIGHTERS = {
    "plain": f'<pre><code class="language-python">{PLAIN}\n</code></pre>',
    "Pygments": f'<div class="highlight-python3"><div class="highlight"><pre><span></span>{PLAIN}\n</pre></div></div>',
    "Pygments, inline numbers": '<div class="highlight-python"><pre>'
    + each('<span class="linenos">{n}</span>{line}\n')
    + "</pre></div>",
    "Pygments, table": '<div class="language-python highlight">'
    + numbered_table(f'<div class="linenodiv">{NUMBERS}</div>', f"<pre>{PLAIN}</pre>", ("linenos", "code"))
    + "</div>",
    "Prism": f'<div class="code-toolbar"><pre class="line-numbers language-python"><code>{PLAIN}'
    '<span class="line-numbers-rows"><span></span></span></code></pre>'
    '<div class="toolbar"><div class="toolbar-item"><button>Copy</button></div></div></div>',
    "Prism in Docusaurus": '<pre class="prism-code language-python"><code>'
    + each('<span class="token-line">{line}<br></span>')
    + "</code></pre>",
    "Shiki": '<div class="language-python"><button class="copy"></button><pre class="shiki"><code>'
    + each('<span class="line">{line}</span>', "\n")
    + '</code></pre><div class="line-numbers-wrapper"><span>1</span><br><span>2</span></div></div>',
    "Shiki without line breaks": '<pre data-language="python"><code>'
    + each('<span data-line="">{line}</span>')
    + "</code></pre>",
    "Expressive Code": '<pre data-language="python"><code>'
    + each(
        '<div class="ec-line"><div class="gutter"><div class="ln">{n}</div></div><div class="code">{line}</div></div>'
    )
    + "</code></pre>",
    "highlight.js": f'<pre><code class="hljs python">{PLAIN}</code></pre>',
    "highlight.js, numbered": '<pre><code class="hljs language-python"><table class="hljs-ln">'
    + each('<tr><td class="hljs-ln-numbers">{n}</td><td class="hljs-ln-code">{line}</td></tr>')
    + "</table></code></pre>",
    "Chroma": '<pre class="chroma"><code data-lang="python">'
    + each('<span class="line"><span class="ln">{n}</span><span class="cl">{line}\n</span></span>')
    + "</code></pre>",
    "Chroma, table": numbered_table(
        '<pre class="chroma"><code>' + each('<span class="lnt">{n}\n</span>') + "</code></pre>",
        f'<pre class="chroma"><code data-lang="python">{PLAIN}</code></pre>',
        ("lntd", "lntd"),
    ),
    "Chroma, inline styles": '<pre><code data-lang="python">'
    + each('<span style="display:flex"><span style="user-select:none">{n}</span><span>{line}\n</span></span>')
    + "</code></pre>",
    "Rouge": '<div class="language-python highlighter-rouge"><pre><code>'
    + numbered_table('<pre class="lineno">1\n2\n3\n</pre>', f"<pre>{PLAIN}\n</pre>", ("rouge-gutter", "rouge-code"))
    + "</code></pre></div>",
    "Pandoc": '<pre class="sourceCode python"><code class="sourceCode python">'
    + each('<span id="cb1-{n}"><a href="#cb1-{n}" aria-hidden="true"></a>{line}</span>', "\n")
    + "</code></pre>",
    "Confluence": f'<pre data-syntaxhighlighter-params="brush: python; gutter: false">{PLAIN}</pre>',
    "MediaWiki": f'<div class="mw-highlight mw-highlight-lang-python"><pre>{PLAIN}</pre></div>',
    "GitHub": f'<div class="highlight highlight-source-python"><pre>{PLAIN}</pre><clipboard-copy>C',
    "Elementor": f'<pre>\t<code class="language-python">\n\t\t<xmp>{CODE}</xmp>\n\t</code></pre>',
    "no pre": f'<div><code class="language-python">{PLAIN}</code></div>',
    "breaks": '<pre lang="python">' + PLAIN.replace("\n", "<br>").replace("    ", "&nbsp;" * 4) + "</pre>",
}


@pytest.mark.parametrize("highlighter", HIGHLIGHTERS)
def test_code_is_exact_and_labelled(highlighter):
    content = content_of(HIGHLIGHTERS[highlighter])
    assert (content.markdown, content.text) == (f"```python\n{CODE}\n```", CODE)


def test_doxygen_lines_lose_their_numbers_and_tooltips():
    lines = each('<div class="line"><a name="l{n}"></a><span class="lineno">   {n}</span>{line}</div>', "\n")
    html = f'<div class="fragment">{lines}<div class="ttc"><div class="ttname">go</div></div></div>'
    assert markdown_of(html) == f"```\n{CODE}\n```"


def test_mdbook_keeps_the_lines_that_it_folds():
    code = '<span class="boring">fn main() {\n</span>go();\n<span class="boring">}</span>'
    html = f'<pre><pre class="playground"><code class="language-rust ignore">{code}</code></pre></pre>'
    assert markdown_of(html) == "```rust\nfn main() {\ngo();\n}\n```"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<pre>```\nls\n```</pre>", "````\n```\nls\n```\n````"),
        ("<pre>1\n2\n3</pre>", "```\n1\n2\n3\n```"),
        ("<pre>\n\n  indented\ttab\n\n</pre>", "```\n  indented\ttab\n```"),
        ('<div class="lang-de"><p>Text</p><pre>ls</pre></div>', "Text\n\n```\nls\n```"),
        ('<div><span>sh</span></div><pre class="language-sh">ls</pre>', "```sh\nls\n```"),
        (
            '<pre><code class="language-mjs">import a</code><code class="language-cjs">require(a)</code></pre>',
            "```mjs\nimport a\n```\n\n```cjs\nrequire(a)\n```",
        ),
        (
            '<pre><span class="line diff remove">a</span>\n<span class="line diff add">b</span>\n'
            '<span class="line">c</span></pre>',
            "```diff\n-a\n+b\n c\n```",
        ),
        ("<ol><li>Run:<pre>a\n b</pre></li></ol>", "1. Run:\n\n   ```\n   a\n    b\n   ```"),
        ("<p><code>a`b</code> and <kbd>Ctrl</kbd>+<kbd>C</kbd></p>", "`` a`b `` and `Ctrl`+`C`"),
    ],
)
def test_awkward_code(html, expected):
    assert markdown_of(html) == expected


def test_code_blocks_can_be_left_out():
    assert markdown_of("<p>Run <code>ls</code>:</p><pre>ls -l</pre>", include_code=False) == "Run `ls`:"
