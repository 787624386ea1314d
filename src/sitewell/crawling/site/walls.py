"""Tells a page that stands in the way of the one asked for: a sign-in form, a challenge or an apology."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from sitewell import urls
from sitewell.crawling.site.likeness import SHORT, body_of
from sitewell.errors import ErrorCode
from sitewell.page import Content, Signals

WORDING: dict[str, str] = {
    ErrorCode.SIGN_IN: "the site asks for a sign-in",
    ErrorCode.CHALLENGE: "the site answered with a check for robots",
    ErrorCode.MAINTENANCE: "the site answered with a maintenance or error page",
    ErrorCode.SOFT_404: "soft 404: the page only says that it was not found",
    ErrorCode.SAME_ANSWER: "the site gives this same answer for other pages too",
}

_LONG = 6_000  # In characters, as are the next.
_BRIEF, _ONE_LINE, _ONE_SENTENCE = 700, 200, 120
_SIGN_IN = r"(?:log|sign)[ _-]?(?:in|on)"
_SIGN_IN_STEP = re.compile(
    rf"(?:^|[/.:_=-])(?:(?:user|wp-|service)?{_SIGN_IN}|sso|saml2?|oauth2?|oidc|openid|authori[sz]e|authenticate|adfs"
    r"|cas|anmelden|anmeldung|connexion|sessions?/new)(?:$|[/.&_-])",
    re.I,
)
_ACCOUNT_STEP = re.compile(r"(?:log|sign)[_-]?(?:out|off|up)|register|lost[_-]?password|forgot", re.I)
_TITLE_PARTS = re.compile(r" [|–—·:‹«»-] | \[")


class _Cues(NamedTuple):
    code: ErrorCode
    sure: Sequence[str]  # Headings that only such a page has.
    likely: Sequence[str]  # Headings that an article may have too.
    phrases: Sequence[str]


_NOT_FOUND = (
    r"404",
    r"(?:(?:the|this|that) )?(?:(?:page|article|file|content|document|topic) )?(?:(?:was |is )?not found"
    r"|(?:can ?not|can.t|could ?not|couldn.t) be found|does(?: not|n.t) exist(?: yet)?|no longer exists)",
    r"(?:seite )?nicht gefunden|page (?:introuvable|non trouvée)|página (?:no|não) encontrada|pagina non trovata",
    r"pagina niet gevonden|страница не найдена|ページが見つかりません(?:でした)?|页面(?:未找到|不存在)",
)
_CUES = (
    _Cues(
        ErrorCode.SIGN_IN,
        sure=(
            rf"please {_SIGN_IN}.{{0,30}}",
            rf"{_SIGN_IN} (?:is )?required|authentication required",
            rf"{_SIGN_IN} to (?:continue|view|read).{{0,30}}",
            r"(?:your )?session (?:has )?(?:expired|timed out)",
            r"(?:you (?:have been|are(?: now)?) )?(?:signed|logged) out",
            r"anmeldung erforderlich|bitte (?:melden sie sich an|anmelden)|veuillez vous connecter",
        ),
        likely=(
            rf"{_SIGN_IN}(?: to .{{1,40}})?",
            r"access denied|permission denied|unauthori[sz]ed|forbidden|restricted|members only",
            r"anmelden|anmeldung|connexion|se connecter|iniciar sesi[oó]n|entrar|accedi|inloggen|вход|ログイン|登录",
        ),
        phrases=(
            rf"(?:please|you (?:must|need to|have to)(?: be)?) (?:{_SIGN_IN}|(?:logged|signed) in)(?: again| first)?"
            r"(?:[.!]|$| to (?:view|read|see|continue|access))",
            r"session has (?:ended|expired|timed out)",
            r"you (?:do not|don.t) have (?:enough |sufficient )?(?:permission|rights|access)",
        ),
    ),
    _Cues(
        ErrorCode.CHALLENGE,
        sure=(
            r"(?:please )?verify(?:ing)? (?:that )?you(?: are|.re) (?:a )?human|are you a (?:robot|human)",
            r"checking (?:your browser|if the site connection is secure).{0,60}",
            r"just a moment|attention required|human verification|pardon our interruption",
            r"making sure you.re not a bot|ddos-guard|vercel security checkpoint",
            r"(?:sorry, )?you have been blocked|request rejected|too many requests|you are being rate limited",
        ),
        likely=(r"one moment(?:, please)?|please wait|security check|access denied|captcha|one more step|blocked",),
        phrases=(
            r"verify (?:that )?you(?: are|.re) (?:a human|human|not a (?:ro)?bot)",
            r"review the security of your connection|enable javascript and cookies to continue|checking your browser",
            r"unusual traffic from your|complete the (?:captcha|security check)",
            r"incident id|requested url was rejected|your request is being processed",
        ),
    ),
    _Cues(
        ErrorCode.MAINTENANCE,
        sure=(
            r"(?:(?:this |the |our )?(?:web)?(?:site|service|system|wiki) (?:is )?)?(?:currently |temporarily )?"
            r"(?:(?:down|closed|offline|briefly unavailable) for|under(?:going)?) (?:scheduled |planned )?maintenance",
            r"we.?(?:ll| will) be (?:right )?back(?: soon| shortly)?|be right back",
            r"(?:50\d )?(?:service|site) (?:temporarily )?unavailable|temporarily unavailable",
            r"(?:50\d )?(?:bad gateway|internal server error|gateway time-?out)",
            r"(?:oops\W+|sorry\W+)?something went wrong|error establishing a database connection|application error",
            r"site en maintenance|sitio en mantenimiento",
        ),
        likely=(
            r"(?:scheduled |planned |site )?maintenance(?: mode| in progress)?|error|oops|sorry|offline|unavailable",
            r"wartung(?:sarbeiten|smodus)?|mantenimiento|manutenzione|onderhoud|メンテナンス中|维护中",
        ),
        phrases=(
            r"(?:we|it|site).?(?:ll| will| should) be back",
            r"(?:please )?(?:try again|check back|come back) (?:later|soon|shortly|in a)",
            r"(?:is|are|.re) (?:currently |temporarily )?(?:down for|undergoing|performing) "
            r"(?:some |scheduled |planned )?maintenance",
            r"(?:temporarily|briefly) unavailable|something went wrong",
            r"an? (?:unexpected |critical )?error (?:has )?occurred",
            r"in kürze wieder|später (?:erneut|noch)|réessayer plus tard|de retour bientôt|volveremos pronto",
        ),
    ),
    _Cues(
        ErrorCode.SOFT_404,
        sure=(rf"(?:(?:oops|whoops|sorry|error|http|404)\W*)*(?:{'|'.join(_NOT_FOUND)})(?:\W+(?:404|error))*",),
        likely=(r"oops|sorry|error|nothing (?:here|found)",),
        phrases=(
            r"(?:page|article) (?:that )?you(?: are|.re| were)? (?:looking for|requested).{0,20}(?:not|n.t|no longer)",
            r"there is currently no text in this page",
        ),
    ),
)


def is_sign_in_address(url: str) -> bool:
    parts = urls.split(url)
    return (
        _SIGN_IN_STEP.search(unquote(f"{parts.site.partition('.')[0]}/{parts.path}/{parts.query}/{parts.fragment}"))
        is not None
    )


def is_account_address(url: str) -> bool:
    return is_sign_in_address(url) or _ACCOUNT_STEP.search(url.removeprefix(urls.split(url).origin)) is not None


def wall_in(
    content: Content, signals: Signals, asked: str, *, diverted_to: str | None = None, replaces: bool = False
) -> ErrorCode | None:
    """`diverted_to` is where a temporary redirect led. `replaces` says that the page had quite another text before."""
    is_suspect = replaces or diverted_to is not None
    is_short = len(content.text) <= SHORT
    if not (is_short or is_suspect or signals.asks_password):
        return None
    is_sent_to_sign_in = diverted_to is not None and is_sign_in_address(diverted_to)
    has_code = "```" in content.markdown  # An article on such pages shows their code.
    if is_sent_to_sign_in and signals.asks_password and not (has_code and is_sign_in_address(asked)):
        return ErrorCode.SIGN_IN
    if has_code:
        return None
    if is_sent_to_sign_in and is_short and not is_sign_in_address(asked):
        return ErrorCode.SIGN_IN
    names = [name[:100] for name in (*_TITLE_PARTS.split(content.title), *(each.text for each in content.outline[:1]))]
    if not is_short and _is_long_sign_in(names, signals, asked, is_suspect=is_suspect, is_sent=is_sent_to_sign_in):
        return ErrorCode.SIGN_IN
    if len(content.text) > _LONG:
        return None
    body = " ".join(body_of(content).split())
    is_one_line = len(body) < _ONE_LINE
    for code, sure, likely, phrase in _compiled():
        is_sure = any(map(sure.fullmatch, names))
        hints = [name for name in names if sure.fullmatch(name) or likely.fullmatch(name)]
        has_form = code is ErrorCode.SIGN_IN and signals.asks_password
        if not (hints or has_form or is_one_line):
            continue  # Looking for the phrase is the slow part.
        said = phrase.search(body)
        if has_form and (hints or is_one_line or (is_short and (said or is_suspect))):
            return code
        if not is_suspect and _is_about(asked, hints or names, code):
            continue
        if is_sure and (is_suspect or is_one_line or (said and is_short)):
            return code
        if said and hints and len(body) <= (SHORT if is_suspect else _BRIEF):
            return code
        # Without such a heading, the phrase must be about all that the page says.
        if said and is_one_line and (said.start() < len("Sorry, we are ") or (replaces and len(body) < _ONE_SENTENCE)):
            return code
    return None


def _is_long_sign_in(names: list[str], signals: Signals, asked: str, *, is_suspect: bool, is_sent: bool) -> bool:
    """A sign-in page may carry a legal notice of any length, so its heading decides, with one more sign."""
    sure, likely = next((sure, likely) for code, sure, likely, _ in _compiled() if code is ErrorCode.SIGN_IN)
    hints = [name for name in names if sure.fullmatch(name) or likely.fullmatch(name)]
    if not hints or (not is_suspect and _is_about(asked, hints, ErrorCode.SIGN_IN)):
        return False
    is_sent = is_sent and not is_sign_in_address(asked)
    return signals.asks_password or is_sent or (is_suspect and any(map(sure.fullmatch, hints)))


def _is_about(url: str, headings: list[str], code: ErrorCode) -> bool:
    """A page that was linked under the name that it bears is an article on the matter."""
    parts = urls.split(url)
    name = re.sub(r"[\W_]", "", unquote(parts.path + parts.query + parts.fragment).casefold())
    if code is ErrorCode.SOFT_404 and re.search("404|notfound", name):
        return True
    words = [re.findall(r"[^\W_]{3,}", heading.casefold()) for heading in headings]
    return any(each and 2 * sum(word in name for word in each) > len(each) for each in words)


@cache
def _compiled() -> list[tuple[ErrorCode, re.Pattern[str], re.Pattern[str], re.Pattern[str]]]:
    def whole(patterns: Sequence[str]) -> re.Pattern[str]:
        return re.compile(rf"\W*(?:{'|'.join(patterns)})\W*", re.I)

    return [
        (each.code, whole(each.sure), whole(each.likely), re.compile("|".join(each.phrases), re.I)) for each in _CUES
    ]
