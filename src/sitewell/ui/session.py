"""Signing in and out."""

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from sitewell.api.access import SESSION_COOKIE, SESSION_SECONDS, TheService, refuse_if_cross_site
from sitewell.service.forms import Form
from sitewell.service.tenants import keys

router = APIRouter(prefix="/app/session", dependencies=[Depends(refuse_if_cross_site)])


class SignIn(Form):
    key: str


@router.post("", status_code=204)
def sign_in(request: Request, response: Response, service: TheService, form: SignIn) -> None:
    if keys.caller_with(service.store, form.key) is None:
        raise HTTPException(403, "this API key is not known")
    # Behind a proxy that ends TLS, only the browser's Origin tells that the page came over https.
    is_https = request.headers.get("origin", str(request.url)).startswith("https:")
    sealed = service.vault.seal(form.key)
    response.set_cookie(SESSION_COOKIE, sealed, SESSION_SECONDS, secure=is_https, httponly=True, samesite="lax")


@router.delete("", status_code=204)
def sign_out(response: Response) -> None:
    response.delete_cookie(SESSION_COOKIE)
