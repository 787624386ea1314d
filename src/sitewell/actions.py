"""Tells a link that does something from one that shows something. A signed-in crawl must request none of them."""

import re
from urllib.parse import unquote, unquote_plus

from sitewell import urls

_SIGN_OUT = (
    r"(?:log|sign)[\W_]?(?:out|off)|(?:end|kill|destroy)[\W_]?session|abmelden|ausloggen|d[ée]connexion|d[ée]connecter"
    r"|cerrar[\W_]?sesi[oó]n|uitloggen|afmelden|wyloguj|выйти|выход|ログアウト|退出登录|登出"
)
_VERB = (
    r"(?:un|de|dis|re)?(?:delete|del|remove|destroy|trash|purge|approve|reject|accept|decline|spam|publish|activate"
    r"|enable|install|subscribe|watch|follow|like|vote|upvote|downvote|lock|block|ban|revoke|revert|rollback|restore"
    r"|reset|cancel|toggle|switch|impersonate|mark[\W_]?(?:all[\W_]?)?(?:as[\W_]?)?read|add[\W_]?to[\W_]?cart)"
    r"|read_all|disable|löschen|loeschen|supprimer|eliminar"
)
_SETS = r"(?:set|switch|change|toggle|use|choose)[\W_]?(?:theme|skin|style|mode|view|lang|language|locale|user|role)"
_EXTENSION = r"(?:\.(?:php|aspx?|ashx|jsp|do|action|cgi|pl|cfm))?"

_SIGN_OUT_STEP = re.compile(rf"(?:(?:special|spezial|spécial|user|do|wp|account|auth|saml)[\W_]*)*(?:{_SIGN_OUT})")
_IS_SIGN_OUT = re.compile(rf"{_SIGN_OUT_STEP.pattern}(?:\.\w{{2,6}})?", re.I)
_IS_VERB = re.compile(rf"(?:{_VERB}|{_SETS}){_EXTENSION}", re.I)
# Manuals have pages named so; an application's link also says to what.
_IS_TOPIC = re.compile(
    r"(?:un|re)?(?:install|reset|restore|publish|lock|block|switch|watch|like|spam|revert|close|open|archive|pin)", re.I
)
_IS_CODE_FOR_SIGN_OUT = re.compile(rf"(?:[a-z]+_)*(?:{_SIGN_OUT})(?:_[a-z]+)?")
_HAS_VERB = re.compile(rf"(?:^|[\W_])(?:{_VERB}|{_SETS}|{_SIGN_OUT})(?:$|[\W_]|comment|post|page|user|item)", re.I)
_NAMES_A_STEP = re.compile(r"(?:\w*action\d?|act|do|op|cmd|command|task|mode|method|_method|event|func|type)", re.I)
_IS_SWITCH = re.compile(
    rf"{_VERB}|{_SETS}|{_SIGN_OUT}|(?:wp_?)?(?:theme|skin)|mobileaction|mark|loginasanotheruser", re.I
)
_IS_TOKEN = re.compile(r"(?!.*(?:page|next|continuation))[\w.-]*(?:nonce|token|csrf|xsrf|sesskey|sectok)\w*|hash", re.I)
_IS_ID = re.compile(r"\d+|[\da-f-]{16,}", re.I)
_IS_SCRIPT = re.compile(rf"[^.]*(?=\.){_EXTENSION}", re.I)
# Merely opening these writes: they make drafts, take locks and dismiss notices.
_ADMINISTRATION = re.compile(r"/(?:wp-admin|administrator/index\.php|secure/admin)(?:/|$)|/[\w-]+-new\.php$", re.I)
_LABEL = re.compile(
    rf"\W*(?:(?:{_SIGN_OUT})(?: ?[(\[].*)?"
    rf"|(?:{_VERB}|move to (?:trash|bin))(?: (?:this|it|all|permanently)(?: \w+)?)?"
    r"|switch to (?:\w+ ){1,2}(?:theme|mode|view))\W*",
    re.I,
)
_BUTTON = re.compile(
    rf"\W*(?!toggle|install|accept\W*$|.*cookie|(?:accept|reject) all)(?:{_SIGN_OUT}|{_VERB}|move to (?:trash|bin))\b",
    re.I,
)
_IS_STATIC = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|m?js|css|json|md|txt|xml|gz|wasm)$", re.I)
_NAMES_A_LOOK = re.compile(r"(?:theme|skin)=", re.I)


def acts(url: str, *, tokens_count: bool = True) -> bool:
    """By its address alone. The steps of a sign-in have tokens too, and must be followed."""
    parts = urls.split(url)
    steps = [step.partition(";")[0] for step in unquote(parts.path).split("/") if step] + parts.fragment.split("/")[1:]
    pairs = [unquote_plus(pair).partition("=")[::2] for pair in re.split("[&;]", parts.query) if pair]
    if not tokens_count:
        pairs = [pair for pair in pairs if not _IS_TOKEN.fullmatch(pair[0])]
    if _ADMINISTRATION.search(parts.path) or any(_query_acts(name, value) for name, value in pairs):
        return True
    has_id_in_query = any(name.lower().endswith("id") or _IS_ID.fullmatch(value) for name, value in pairs)
    around = zip(["", *steps], steps, [*steps[1:], ""], strict=False)
    return any(_step_acts(*each, has_id_in_query=has_id_in_query) for each in around)


def file_acts(url: str) -> bool:
    """For an image or another file. An icon may be named `delete.png`, and a token may only grant access to it."""
    parts = urls.split(url)
    return acts(f"{parts.origin}/?{parts.query}", tokens_count=False) if _IS_STATIC.search(parts.path) else acts(url)


def data_request_acts(url: str) -> bool:
    """For what a page's scripts ask for. Tokens, the name of a theme and WordPress's API are usual there."""
    parts = urls.split(url)
    query = "&".join(pair for pair in parts.query.split("&") if not _NAMES_A_LOOK.match(pair))
    path = "/" if _IS_STATIC.search(parts.path) else _ADMINISTRATION.sub("/", parts.path)
    return acts(f"{parts.origin}{path}?{query}", tokens_count=False)


def signs_out(label: str, url: str) -> bool:
    """Only a page for a signed-in reader has such a link."""
    is_named = re.fullmatch(rf"\W*(?:{_SIGN_OUT})(?: ?[(\[].*)?\W*", label, re.I) is not None
    return is_named or any(map(_IS_SIGN_OUT.fullmatch, re.split("[/?&=]", unquote(url))))


def button_acts(label: str) -> bool:
    """By the words on something to press that has no address to go by."""
    return _BUTTON.match(label) is not None and len(label.split()) <= 5


def label_acts(label: str, url: str) -> bool:
    """By the words on a link. A manual's link to its page on DELETE has the same, so the address must fit too."""
    if not _LABEL.fullmatch(label):
        return False
    parts = urls.split(url)
    is_sign_out = re.search(_SIGN_OUT, label, re.I) is not None
    steps = parts.path.strip("/").split("/")
    is_done_to_a_thing = len(steps) > 2 and steps[-1] == label.lower() and "install" not in steps[-1]
    return is_sign_out or is_done_to_a_thing or bool(parts.query) or any(map(_IS_ID.fullmatch, steps))


def _step_acts(before: str, step: str, after: str, *, has_id_in_query: bool) -> bool:
    """An id before a title, as in /pages/123/Install+Guide, is the page's own and names nothing to act on."""
    if _IS_SIGN_OUT.fullmatch(step) or _IS_CODE_FOR_SIGN_OUT.fullmatch(step):
        return True
    if _IS_TOPIC.fullmatch(step):
        return not after and (has_id_in_query or (step.islower() and _IS_ID.fullmatch(before) is not None))
    if _IS_VERB.fullmatch(step):
        return True
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", step)
    is_name_in_code = _IS_SCRIPT.fullmatch(step) or re.fullmatch(r"[a-z]+[_-][a-z]+", words, re.I)
    has_object = (has_id_in_query and not after) or ("-" not in step and _IS_ID.fullmatch(after))
    return bool(is_name_in_code and has_object and _HAS_VERB.search(words))


def _query_acts(name: str, value: str) -> bool:
    if _IS_TOKEN.fullmatch(name) or _IS_SWITCH.fullmatch(name):
        return True
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", value)
    return bool(
        _HAS_VERB.search(words) if _NAMES_A_STEP.fullmatch(name) else _IS_SIGN_OUT.fullmatch(value.rpartition("/")[2])
    )
