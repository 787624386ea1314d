"""What a page of a sign-in asks for, and what a browser would send in answer."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from turbohtml import Document, Element

from sitewell import urls
from sitewell.extraction.html.parsing import parse
from sitewell.extraction.settings import RawPage

_TEXT_TYPES = ("text", "email", "tel", "")
_NAMES_USER = re.compile(r"user|login|e-?mail|identifier|account|benutzer|^u$|^name$|^log$", re.I)
_OTHER_FORM = re.compile(r"search|newsletter|subscribe|regist|sign.?up|forgot|reset|recover", re.I)
_NAMES_CODE = re.compile(r"one-time-code|otp|2fa|mfa|two.?factor|verification.?code|captcha", re.I)
_OTHER_BUTTON = re.compile(r"cancel|back|forgot|regist|sign.?up|create|passkey|\bsso\b", re.I)
_MAY_BE_EMPTY = re.compile(r"redirect|return|next|continue|refer|url|back|goto|dest|from|^force$|^sectok$", re.I)
_HANDLES_FORM = re.compile(r"""["']submit["']\s*,|\.onsubmit|\.submit\(|preventDefault|document\.cookie\s*=""")
_ALERTS = "[role=alert], [class*=error i], [id*=error i], .alert-danger, .invalid-feedback"
_LONGEST_ALERT = 200


class Step(Enum):
    PASSWORD = auto()  # With the user's name, or after it.
    USERNAME = auto()
    CODE = auto()  # A second factor or a captcha.
    HAND_OVER = auto()  # Only hidden fields, which single sign-on has the browser post to the application.


@dataclass(frozen=True)
class Form:
    step: Step
    action: str
    method: str
    is_multipart: bool
    fields: list[tuple[str, str]]  # As the page filled them in.
    user_field: str | None
    password_field: str | None
    has_script: bool  # Whether a script seems to have a part in sending it.

    def filled(self, username: str, password: str) -> list[tuple[str, str]]:
        answers = {self.user_field: username, self.password_field: password}
        return [(name, answers.get(name, value)) for name, value in self.fields]


@dataclass(frozen=True)
class FormPage:
    form: Form | None
    has_scripts: bool
    links: list[tuple[str, str]]  # The label and the address of each, and of each form's button.
    alert: str  # The site's words on what went wrong.
    text: str
    charset: str
    refresh: str | None  # Where a meta refresh leads.


def read_form_page(source: RawPage, url: str) -> FormPage:
    document = parse(source)
    base = next(filter(None, (urls.resolve(url, _get(each, "href")) for each in document.select("base[href]"))), url)
    scripts = document.select("script")
    forms = filter(None, (_form(each, url, base, scripts) for each in document.select("form")))
    form = min(forms, key=lambda form: form.step.value, default=None)
    links = [(_words(each), _get(each, "href")) for each in document.select("a[href]")]
    links += [(_words(each), _get(each, "action")) for each in document.select("form[action]")]
    refresh = _refresh(document, base)
    document.remove("script, style, noscript, template, title, [hidden]")
    alerts = (_words(each) for each in document.select(_ALERTS) if each.tag not in ("html", "body", "form"))
    return FormPage(
        form=form,
        has_scripts=bool(scripts),
        links=[(label, link) for label, href in links if (link := urls.resolve(base, href)) and urls.is_web(link)],
        alert=next(filter(None, alerts), "")[:_LONGEST_ALERT],
        text=_words(document),
        charset=document.encoding or "utf-8",
        refresh=refresh,
    )


def _form(form: Element, url: str, base: str, scripts: list[Element]) -> Form | None:
    inputs = form.select("input:not([disabled])")
    hidden = [each for each in inputs if _type(each) == "hidden"]
    passwords = [each for each in inputs if _type(each) == "password" and not _is_out_of_sight(each)]
    texts = [each for each in inputs if _type(each) in (*_TEXT_TYPES, "number") and not _is_out_of_sight(each)]
    users = [each for each in texts if _names(each, _NAMES_USER) or _type(each) == "email"]
    is_other = _OTHER_FORM.search(" ".join([_get(form, "id"), _get(form, "role"), _get(form, "action").split("?")[0]]))
    if len(passwords) == 1 and not (is_other and _get(passwords[0], "autocomplete") == "new-password"):
        step = Step.PASSWORD
        # Where no name tells, it is the field before the password.
        users = users or [each for each in texts if inputs.index(each) < inputs.index(passwords[0])][-1:]
    elif passwords or is_other or form.select_one("textarea"):
        return None
    elif len(texts) == 1 and users:
        step = Step.USERNAME
    elif any(_names(each, _NAMES_CODE) for each in texts):
        step = Step.CODE
    elif hidden and not texts and _submits_itself(form, scripts):
        step = Step.HAND_OVER
    else:
        return None

    buttons = form.select("button:not([type]), [type=submit i]")
    button = next((each for each in buttons if not _OTHER_BUTTON.search(f"{each.text} {_get(each, 'value')}")), None)
    fields = form.form_data()
    if button and _get(button, "name"):
        fields.append((_get(button, "name"), _get(button, "value")))
    action = (button and _get(button, "formaction")) or _get(form, "action")
    return Form(
        step=step,
        action=(urls.resolve(base, action) or "") if action else url,
        method=_get(form, "method").upper() or "GET",
        is_multipart=_get(form, "enctype").lower() == "multipart/form-data",
        fields=fields,
        user_field=_get(users[0], "name") or None if users else None,
        password_field=_get(passwords[0], "name") or None if passwords else None,
        has_script=_has_script(form, button, hidden, scripts),
    )


def _has_script(form: Element, button: Element | None, hidden: list[Element], scripts: list[Element]) -> bool:
    if _get(form, "onsubmit") or (button and _get(button, "onclick")):
        return True
    to_fill = any(not _get(each, "value") and not _MAY_BE_EMPTY.search(_get(each, "name")) for each in hidden)
    is_bare = button is None or not (hidden or _get(form, "action"))
    return bool(scripts) and (to_fill or is_bare or any(_HANDLES_FORM.search(each.text) for each in scripts))


def _submits_itself(form: Element, scripts: list[Element]) -> bool:
    """A sign-out button is a form of hidden fields too, but it has no page to itself."""
    body = form.closest("body")
    if body is None or len(body.select("a[href], form")) > 1:
        return False
    return "submit" in _get(body, "onload") or any(".submit(" in each.text for each in scripts)


def _refresh(document: Document, base: str) -> str | None:
    for meta in document.select("meta[http-equiv=refresh i]"):
        if target := re.fullmatch(r"""\s*\d\s*[;,]\s*(?:url\s*=\s*)?["']?(.+?)["']?""", _get(meta, "content"), re.I):
            url = urls.resolve(base, target[1])
            return urls.page_address(url) if url and urls.is_web(url) and not meta.closest("noscript") else None
    return None


def _is_out_of_sight(field: Element) -> bool:
    """Forms hide fields to catch robots, and to help password managers."""
    style = _get(field, "style").replace(" ", "").lower()
    return field.attr("hidden") is not None or "display:none" in style or _get(field, "aria-hidden") == "true"


def _names(field: Element, pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(_get(field, name)) for name in ("autocomplete", "name", "id"))


def _type(field: Element) -> str:
    return _get(field, "type").lower()


def _get(element: Element, name: str) -> str:
    return (element.attr(name) or "").strip()


def _words(node: Element | Document) -> str:
    return " ".join(node.text.split())
