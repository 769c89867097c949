"""Access control: token authentication, and checks against cross-site requests and DNS rebinding."""

import contextlib
import hashlib
import hmac
import ipaddress
from pathlib import Path
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from streamer.errors import UsageError
from streamer.web.page import render

STATIC = Path(__file__).parent / "static"
SHORTEST_TOKEN = 16
COOKIE_SECONDS = 30 * 24 * 3600
CHALLENGE = {"WWW-Authenticate": "Bearer"}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Response = TypeVar("Response", bound=web.StreamResponse)


class Guard:
    """Raises UsageError if `host` may not be listened on with this `token`."""

    def __init__(self, host: str, token: str | None) -> None:
        if token is None and not is_loopback(host):
            raise UsageError(f"others could watch on {host!r}, so it needs a secret in STREAMER_TOKEN or --token")
        if token is not None and len(token) < SHORTEST_TOKEN:
            raise UsageError(f"the token must have at least {SHORTEST_TOKEN} characters, so that it cannot be guessed")
        self.has_token = token is not None
        self._digest = token and _digest(token)

    def protect(self, app: web.Application) -> None:
        app.middlewares.append(self._check)
        app.on_response_prepare.append(_add_headers)

    @web.middleware
    async def _check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if _from_another_site(request):
            raise web.HTTPForbidden(text="other websites may not use this server")
        if self._digest and (request.method, request.path) == ("POST", "/session"):
            return await _sign_in(request, self._digest)
        if self._digest:
            _check_token(request, self._digest)
        elif not is_loopback(_host_name(request)):
            # Another website can point its own name at this machine, and so count as the same origin.
            raise web.HTTPForbidden(text="without a token, this server answers only as localhost")
        # A form on another website can send any body, but not under this type.
        if request.method not in ("GET", "HEAD") and request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="send application/json")
        return await handler(request)


def _check_token(request: web.Request, digest: str) -> None:
    # A query string turns the "+" of a pasted token into a space.
    typed = request.query.get("token", "")
    if request.path == "/" and _matches(digest, _digest(typed), _digest(typed.replace(" ", "+"))):
        raise _signed_in(web.HTTPSeeOther("./"), digest)  # takes the token out of the address bar
    bearer = request.headers.get("Authorization", "").partition(" ")[2]
    if _matches(digest, _digest(bearer), request.cookies.get(_cookie(digest), "")):
        return
    if request.path == "/" and "text/html" in request.headers.get("Accept", ""):
        form = render(title="Sign in", entry="sign-in.js", data=None, folders=[STATIC], served=True)
        raise web.HTTPUnauthorized(text=form, content_type="text/html", headers=CHALLENGE)
    raise web.HTTPUnauthorized(text="send the header Authorization: Bearer YOUR_TOKEN", headers=CHALLENGE)


async def _sign_in(request: web.Request, digest: str) -> web.Response:
    """Answer the form of static/sign-in.js."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if _matches(digest, _digest((await request.json())["token"])):
            return _signed_in(web.json_response({}), digest)
    raise web.HTTPUnauthorized(text="that is not this server's token", headers=CHALLENGE)


def _signed_in(response: Response, digest: str) -> Response:
    response.set_cookie(_cookie(digest), digest, max_age=COOKIE_SECONDS, httponly=True, samesite="Lax")
    return response


def _cookie(digest: str) -> str:
    """Browsers share cookies between the ports of a host, so each token has a cookie of its own."""
    return f"streamer-{_digest(digest)[:8]}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host_name(request: web.Request) -> str:
    host = request.headers.get("Host", "")
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _from_another_site(request: web.Request) -> bool:
    if (request.method, request.path, request.headers.get("Sec-Fetch-Dest")) == ("GET", "/", "document"):
        return False  # a link to the page shows nothing to the site that holds it
    origin = request.headers.get("Origin")
    if origin is not None and origin.partition("://")[2].lower() != request.host.lower():
        return True
    return request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _matches(digest: str, *offers: str) -> bool:
    return any(offer.isascii() and hmac.compare_digest(digest, offer) for offer in offers)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
