"""Admit only the person who started the app.

Every address begins with a secret token. It is not kept in a cookie, because a browser would also send
that to any other account's server on this computer.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
"""A route may give its own value for any of them."""
NO_TOKEN = "This address does not open shoalwatch. Use the one that it printed when it last started."


class TokenGuard:
    """Serves `app` below the token's path, and nothing else."""

    def __init__(self, app: ASGIApp, port: int, token: str | None = None, any_host: bool = False) -> None:
        """With `any_host`, other devices may call this computer by any name. They still need the token."""
        self._app, self._hosts = app, (f"127.0.0.1:{port}", f"localhost:{port}")
        self._token, self._any_host = token or secrets.token_hex(16), any_host
        self._launch_token: str | None = secrets.token_hex(16)
        self.address = f"http://{self._hosts[0]}/{self._token}/"
        self.launch_address = f"http://{self._hosts[0]}/{self._launch_token}/"
        """It leads to `address` once. Other accounts can read the command line that opens a browser."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._own_answer(scope) or self._app
        await answer(scope | {"root_path": f"/{self._token}"}, receive, send_with_headers)  # type: ignore[operator]

    def _own_answer(self, scope: Scope) -> Response | None:
        """A refusal or a redirection; or None, for a request that may pass."""
        headers, (_, given, *rest) = Headers(scope=scope), f"/{scope['path'].lstrip('/')}".split("/")
        if not self._any_host and headers.get("host") not in self._hosts:
            return PlainTextResponse(NO_TOKEN, 403)
        if self._launch_token and _same(given, self._launch_token):
            self._launch_token = None
            return RedirectResponse(self.address)
        if not _same(given, self._token):
            return PlainTextResponse(NO_TOKEN, 403)
        if not rest:
            return RedirectResponse(f"/{self._token}/")
        if scope["method"] != "GET" and not _from_own_page(headers):
            return JSONResponse({"error": "Only shoalwatch's own page may ask this."}, 403)
        return None


def _same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


def _from_own_page(headers: Headers) -> bool:
    host = headers.get("host")
    return (
        headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        and headers.get("sec-fetch-site") in (None, "same-origin")
        and headers.get("content-type", "").startswith("application/json")
    )
