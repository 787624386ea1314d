"""Makes the browser's requests for it, where they need certificates that Chromium cannot be given."""

from base64 import b64decode, b64encode
from typing import Any

from sitewell import urls
from sitewell.fetch.guard.addresses import is_private
from sitewell.fetch.http import HttpClient
from sitewell.fetch.reply import Reply

# They describe one connection or the body as it was sent, and the relay changes both.
_NOT_PASSED_ON = ("connection", "keep-alive", "transfer-encoding", "content-encoding", "content-length", "host")


class Relay:
    """Chromium has its own list of authorities, and takes a client certificate only from a user's profile."""

    def __init__(self, client: HttpClient) -> None:
        self._client = client
        options = client.options
        origins = [*client.access.origins, *([urls.split(options.login.url).origin] if options.login else [])]
        has_own_certificates = options.ca_file or options.client_cert
        self.origins = {origin for origin in origins if has_own_certificates and origin.startswith("https:")}

    def note_distrust(self, url: str) -> None:
        """Chromium refused the certificate there, which the system or the user may still trust."""
        self.origins.add(urls.split(url).origin)

    def takes(self, url: str, page: Reply) -> bool:
        """Chromium keeps a public page from private addresses, and the relay must be no way around that."""
        origin, access = urls.split(url).origin, self._client.access
        if origin not in self.origins:
            return False
        is_own = origin == urls.split(page.url).origin
        are_given = all(access.covers(each) or access.may_sign_in_at(each) for each in (url, page.url))
        return is_own or are_given or is_private(page.url, page.peer) or self._client.proxy_for(url) is not None

    async def answer(self, request: dict[str, Any], headers: dict[str, str]) -> dict[str, Any]:
        """From a request of DevTools to the details that fulfil it. Raises PageError."""
        sent = {name: value for name, value in headers.items() if name.lower() not in _NOT_PASSED_ON}
        reply = await self._client.relay(request["method"], request["url"], sent, body_of(request) or None)
        pairs = ((name.decode("latin-1"), value.decode(errors="replace")) for name, value in reply.headers)
        return {
            "responseCode": reply.status,
            "responsePhrase": "-",  # Chromium refuses a status that it has no phrase for.
            "responseHeaders": [
                {"name": name, "value": value} for name, value in pairs if name.lower() not in _NOT_PASSED_ON
            ],
            "body": b64encode(reply.body or b"").decode(),
        }


def body_of(request: dict[str, Any]) -> bytes:
    return b"".join(b64decode(entry.get("bytes", "")) for entry in request.get("postDataEntries", ()))
