"""One sign-in: over HTTP where the form allows it, and otherwise in the browser. The password is sent once."""

import asyncio
import re
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import aiohttp

from sitewell import limits, urls
from sitewell.actions import acts, signs_out
from sitewell.crawling.policy.pacing import Pacer
from sitewell.errors import ErrorCode, PageError, SignInError
from sitewell.extraction.html.forms import Form, FormPage, Step, read_form_page
from sitewell.extraction.settings import RawPage
from sitewell.fetch.access.access import misdirected
from sitewell.fetch.http import HttpClient
from sitewell.fetch.reply import Reply, TransientError
from sitewell.media import Kind
from sitewell.options import Login

if TYPE_CHECKING:
    from sitewell.fetch.browser.renderer import Renderer

_KEEP_THE_BODY = (307, 308)
_NOT_A_FORMS_ADDRESS = (404, 405, 415, 501)  # The password was not looked at.
_SHORT_PAGE = 600
_LOG_IN = re.compile(r"\W*((log|sign) ?(in|on)|anmelden|se connecter|connexion|iniciar sesión)\W*", re.I)
_REFUSAL = re.compile(
    r"(wrong|incorrect|invalid|bad|unknown)\b.{0,30}\b(password|credentials|log-?in|user)"
    r"|(password|credentials)\b.{0,30}\b(wrong|incorrect|invalid)|(log|sign).?in (has )?failed|authentication failed",
    re.I,
)


class SignIn:
    def __init__(
        self, login: Login, client: HttpClient, pacer: Callable[[str], Pacer], browser: Callable[[], "Renderer"]
    ) -> None:
        self._login, self._client, self._pacer, self._browser = login, client, pacer, browser
        self._access, self._options = client.access, client.options
        self._start = login.url
        self._cookies_before, self._was_redirected = client.jar.dump(), False  # As of the latest form.
        self.is_portable = True  # Whether the session is all in its cookies.

    async def run(self) -> None:
        try:
            await self._run()
        except (PageError, SignInError) as error:
            cause = str(error).replace(self._login.password, "...") if len(self._login.password) > 3 else str(error)
            raise SignInError(f"cannot sign in at {self._login.url} as {self._login.username}: {cause}") from None

    async def _run(self) -> None:
        reply = await self._followed(await self._get(self._start))
        page = _read(reply)
        if reply.status == 401 and not page.form and reply.header("WWW-Authenticate"):
            return await self._with_basic_auth(reply)
        if _offers_sign_out(page) and not (page.form and page.form.step is Step.PASSWORD):
            return None  # The user's cookies are still good.
        if link := self._link_to_form(page):
            self._start = link
            reply = await self._followed(await self._get(link))
            page = _read(reply)
        if not (page.form or reply.is_success):
            raise reply.error()
        await self._through_forms(reply, page)
        return None

    def _link_to_form(self, page: FormPage) -> str | None:
        """Some sites only offer a link where others show their form."""
        links = (url for label, url in page.links if _LOG_IN.fullmatch(label) and self._access.may_sign_in_at(url))
        return None if page.form else next(links, None)

    async def _through_forms(self, first: Reply, page: FormPage) -> None:
        reply, done = first, set[Step]()
        for _ in range(limits.SIGN_IN_STEPS):
            form = page.form
            if form and form.step is Step.CODE and done:
                raise SignInError("it asks for a code; sign in with a browser, and give its cookies instead")
            if Step.PASSWORD in done and not (form and form.step is Step.HAND_OVER):
                return self._check_outcome(first, reply, page)
            if form and form.step is Step.USERNAME and form.step in done:
                raise SignInError(_refused("the user name", page))
            if Step.PASSWORD not in done and await self._is_done_in_browser(first, page):
                return None
            if form is None or form.step is Step.CODE:
                raise SignInError("the page has no log-in form")
            self._cookies_before = self._client.jar.dump()
            answer = await self._submit(form, reply, page.charset)
            if answer.status in _NOT_A_FORMS_ADDRESS and page.has_scripts and self._options.renders is not False:
                return await self._in_browser(first)
            self._was_redirected = answer.location is not None
            done.add(form.step)
            reply = await self._followed(answer)
            page = _read(reply)
        raise SignInError(f"it still showed a form after {limits.SIGN_IN_STEPS} steps")

    async def _is_done_in_browser(self, first: Reply, page: FormPage) -> bool:
        """It is decided beforehand, since a try that fails for want of a script would count as a wrong password."""
        form, renders = page.form, self._options.renders
        if form and form.step is Step.HAND_OVER:
            return False
        is_plain = form is not None and _can_be_sent(form)
        is_wanted = renders or (form.has_script if form and is_plain else page.has_scripts or form is not None)
        if renders is False and is_wanted and not is_plain:
            raise SignInError("its form needs the browser, which is switched off")
        if renders is False or not is_wanted:
            return False
        try:
            await self._in_browser(first)
        except PageError as error:
            if is_plain and error.code == ErrorCode.NEEDS_BROWSER:
                return False
            raise
        return True

    async def _in_browser(self, first: Reply) -> None:
        self._client.jar.reset()  # The browser starts from the first step.
        outcome = await self._browser().sign_in(self._login.model_copy(update={"url": self._start}), first)
        page = read_form_page(RawPage(outcome.html), outcome.url)
        if page.form and page.form.step is Step.CODE:
            raise SignInError("it asks for a code; sign in with a browser, and give its cookies instead")
        if outcome.still_asks or _says_no(page):
            raise SignInError(_refused("the user name or the password", page))
        self.is_portable = not outcome.uses_storage

    async def _with_basic_auth(self, challenge: Reply) -> None:
        schemes = challenge.header("WWW-Authenticate")
        if not re.search(r"(^|,)\s*basic\b", schemes, re.I):
            raise SignInError(f"it asks for {schemes.split()[0][:20]} authentication, which Sitewell cannot do")
        self._check_destination(challenge.url, challenge.url)
        self._access.use_basic_auth(challenge.url, self._login.username, self._login.password)
        self.is_portable = False
        if (await self._send("GET", challenge.url, {})).status == 401:
            raise SignInError("the site refused the user name or the password")

    def _check_outcome(self, first: Reply, reply: Reply, page: FormPage) -> None:
        if reply.status >= 500 or reply.status == 429:
            raise reply.error()
        step = page.form.step if page.form else None
        is_back_at_start = step is Step.USERNAME and urls.split(reply.url).path == urls.split(first.url).path
        asks_again = (step is Step.PASSWORD or is_back_at_start) and not _offers_sign_out(page)
        # A session that began can still lead to a page that is missing, or not for this user.
        has_begun = self._was_redirected and self._client.jar.dump() != self._cookies_before
        if asks_again or _says_no(page) or (reply.status >= 400 and (reply.status == 401 or not has_begun)):
            raise SignInError(_refused("the user name or the password", page))
        if not any(self._client.jar):
            raise SignInError(_refused("the user name or the password", page) + " (it set no cookie)")

    async def _submit(self, form: Form, shown: Reply, charset: str) -> Reply:
        fields, url = form.filled(self._login.username, self._login.password), form.action.partition("#")[0]
        if form.step is not Step.HAND_OVER:
            self._check_destination(shown.url, shown.url)
        self._check_destination(url, shown.url, form.step)
        headers = {"Origin": urls.split(shown.url).origin, "Referer": shown.url}
        body = urlencode(fields, encoding=urls.query_codec(charset), errors="xmlcharrefreplace").encode()
        if form.method != "POST":
            return await self._send("GET", f"{url.partition('?')[0]}?{body.decode()}", headers)
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        if form.is_multipart:
            parts = aiohttp.FormData(fields, default_to_multipart=True)()
            headers["Content-Type"], body = parts.content_type, await parts.as_bytes()
        for _ in range(limits.REDIRECTS):
            reply = await self._send("POST", url, headers, body)
            if reply.location is None or reply.status not in _KEEP_THE_BODY:
                break
            self._check_destination(reply.location, url, form.step)
            url = reply.location
        return reply

    def _check_destination(self, url: str, source: str, step: Step = Step.PASSWORD) -> None:
        is_downgrade = source.startswith("https:") and not url.startswith("https:")
        is_allowed = urls.is_web(url) and (step is Step.HAND_OVER or self._access.may_sign_in_at(url))
        if is_downgrade or not is_allowed:
            raise misdirected(url)

    async def _followed(self, reply: Reply) -> Reply:
        """To the page that it leads to. Some sites lead to their administration, which is not to be opened."""
        for _ in range(2 * limits.REDIRECTS):  # Single sign-on takes many.
            target = reply.location or _refresh_of(reply)
            if target is None or acts(target, tokens_count=False):
                return reply
            if self._login.password in urls.split(target).query and len(self._login.password) > 3:
                self._check_destination(target, reply.url)
            reply = await self._get(target)
        raise SignInError("too many redirects")

    async def _get(self, url: str) -> Reply:
        for tries in range(self._options.retries):
            try:
                reply = await self._send("GET", url, {})
                if not reply.is_transient_failure:
                    return reply
            except TransientError:
                pass
            await asyncio.sleep(min(2**tries / 2, 30))
        return await self._send("GET", url, {})

    async def _send(self, method: str, url: str, headers: dict[str, str], body: bytes | None = None) -> Reply:
        await self._pacer(url).wait_for_turn()
        return await self._client.send(method, url, headers, body)


def _read(reply: Reply) -> FormPage:
    is_page = reply.location is None and reply.kind in (Kind.HTML, Kind.XHTML, Kind.TEXT)
    return read_form_page(
        RawPage(reply.body or b"" if is_page else b"", Kind.HTML, reply.url, reply.charset), reply.url
    )


def _refresh_of(reply: Reply) -> str | None:
    page = _read(reply)
    return page.refresh if page.form is None and page.refresh != reply.url and not _says_no(page) else None


def _can_be_sent(form: Form) -> bool:
    """A password field with no name, or in a form that does not post, is for a script to read."""
    if form.step is Step.PASSWORD:
        return form.method == "POST" and form.password_field is not None and urls.is_web(form.action)
    return form.step is Step.USERNAME and form.user_field is not None and urls.is_web(form.action)


def _offers_sign_out(page: FormPage) -> bool:
    return any(signs_out(label, url) for label, url in page.links)


def _says_no(page: FormPage) -> bool:
    words = page.text if len(page.text) < _SHORT_PAGE else page.alert
    return _REFUSAL.search(words) is not None and not _offers_sign_out(page)


def _refused(what: str, page: FormPage) -> str:
    return f"the site refused {what}" + (f', saying "{page.alert}"' if page.alert else "")
