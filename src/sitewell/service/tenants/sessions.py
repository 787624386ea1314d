"""The web app's sessions. The cookie holds the key, encrypted, and counts only while its row is stored."""

from sitewell import limits
from sitewell.service.service import Service
from sitewell.service.tenants import keys
from sitewell.service.tenants.keys import Caller
from sitewell.store.server.records import Session, new_id


def start(service: Service, caller: Caller) -> str:
    """Gives the cookie's value."""
    sessions, session = service.store.sessions, Session(new_id(), caller.key_id, service.clock())
    with service.store.transaction():
        sessions.put([session])
        oldest = sessions.where(key_id=caller.key_id)[: -limits.SESSIONS]
        sessions.remove_by("id", [each.id for each in oldest])
    return service.vault.seal({"session": session.id, "key": caller.api_key})


def caller_of(service: Service, cookie: str) -> Caller | None:
    session_id, api_key = _opened(service, cookie)
    session = service.store.sessions.one(id=session_id) if session_id else None
    if session is None or service.clock() - session.started_at >= limits.SESSION_SECONDS:
        return None
    return keys.authenticate(service.store, api_key, service.clock())


def end(service: Service, cookie: str) -> None:
    session_id, _ = _opened(service, cookie)
    if session_id:
        service.reserve.spend_on(lambda: service.store.sessions.remove(id=session_id))


def _opened(service: Service, cookie: str) -> tuple[str, str]:
    match service.vault.open_if_sound(cookie):
        case {"session": str(session_id), "key": str(api_key)}:
            return session_id, api_key
    return "", ""
