"""Access control: token authentication, and checks against cross-site requests and DNS rebinding."""

import hashlib
import hmac
import ipaddress

from aiohttp import web
from aiohttp.typedefs import Handler

from streamer.errors import UsageError

SHORTEST_TOKEN = 16
COOKIE_SECONDS = 30 * 24 * 3600
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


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
        if self._digest:
            self._check_token(request, self._digest)
        elif not is_loopback(_host_name(request)):
            # Another website can point its own name at this machine, and so count as the same origin.
            raise web.HTTPForbidden(text="without a token, this server answers only as localhost")
        # A form on another website can send any body, but not under this type.
        if request.method not in ("GET", "HEAD") and request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="send application/json")
        return await handler(request)

    def _check_token(self, request: web.Request, digest: str) -> None:
        # Browsers share cookies between the ports of a host, so each token has a cookie of its own.
        cookie = f"streamer-{_digest(digest)[:8]}"
        # A query string turns the "+" of a pasted token into a space.
        typed = request.query.get("token", "")
        if request.path == "/" and _matches(digest, _digest(typed), _digest(typed.replace(" ", "+"))):
            onward = web.HTTPSeeOther("./")  # takes the token out of the address bar
            onward.set_cookie(cookie, digest, max_age=COOKIE_SECONDS, httponly=True, samesite="Lax")
            raise onward
        bearer = request.headers.get("Authorization", "").partition(" ")[2]
        if not _matches(digest, _digest(bearer), request.cookies.get(cookie, "")):
            raise web.HTTPUnauthorized(
                text="open /?token=YOUR_TOKEN, or send the header Authorization: Bearer YOUR_TOKEN",
                headers={"WWW-Authenticate": "Bearer"},
            )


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
