"""Signing in and out."""

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from sitewell.api.access import SESSION_COOKIE, UNKNOWN_KEY, TheService, note_caller, refuse_if_cross_site
from sitewell.limits import SESSION_SECONDS
from sitewell.service.forms import Form
from sitewell.service.tenants import keys, sessions

router = APIRouter(prefix="/app/session", dependencies=[Depends(refuse_if_cross_site)])


class SignIn(Form):
    key: str


@router.post("", status_code=204)
def sign_in(request: Request, response: Response, service: TheService, form: SignIn) -> None:
    caller = keys.authenticate(service.store, form.key, service.clock())
    if caller is None:
        raise HTTPException(403, UNKNOWN_KEY)
    note_caller(request, caller)
    sessions.end(service, request.cookies.get(SESSION_COOKIE, ""))
    # Behind a proxy that ends TLS, only the browser's Origin tells that the page came over https.
    is_https = request.headers.get("origin", str(request.url)).startswith("https:")
    sealed = sessions.start(service, caller)
    response.set_cookie(SESSION_COOKIE, sealed, SESSION_SECONDS, secure=is_https, httponly=True, samesite="lax")


@router.delete("", status_code=204)
def sign_out(request: Request, response: Response, service: TheService) -> None:
    sessions.end(service, request.cookies.get(SESSION_COOKIE, ""))
    response.delete_cookie(SESSION_COOKIE)
