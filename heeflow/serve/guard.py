"""What every request passes first: who may ask, how much, and how many at once."""

import asyncio
import hmac
import ipaddress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from heeflow.serve.responses import explain, refusal
from heeflow.serve.settings import Settings

_KEYLESS_PATHS = ("/", "/health")


def is_loopback(host: str) -> bool:
    """Whether a Host header names this machine in a way that no DNS record can redirect."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


@dataclass
class Guard:
    """ASGI middleware. It reads each body itself, and cancels the request's task if the client leaves."""

    app: ASGIApp
    settings: Settings
    admitted: int = field(default=0, init=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        # Places are taken before the body is read, so that the queue bounds memory too.
        places = int(request.method == "POST")
        if refused := self._turn_away(request) or self._overflow(request, places):
            return await refused(scope, receive, send)
        self.admitted += places
        try:
            body = await self._read(request) if places else b""
            if isinstance(body, Response):
                return await body(scope, receive, send)
            await self._serve(scope, body, receive, send)
        except ClientDisconnect:
            pass
        finally:
            self.admitted -= places

    def _turn_away(self, request: Request) -> Response | None:
        host, key = request.headers.get("host", ""), self.settings.key
        if not key and not is_loopback(host):
            return refusal(403, "without a key, this server answers only to localhost and loopback addresses")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return refusal(403, "requests from another site's pages are refused")
        if key and request.scope["path"] not in _KEYLESS_PATHS:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode("latin-1"), key.encode()):
                return refusal(401, "send the server's key as 'Authorization: Bearer KEY'")
        return None

    def _overflow(self, request: Request, places: int) -> Response | None:
        if int(request.headers.get("content-length", 0)) > self.settings.max_body_bytes:
            return self._too_large()
        if self.admitted + places > self.settings.max_queue:
            return refusal(429, f"the queue is full at {self.settings.max_queue} requests (--max-queue); try again")
        return None

    def _too_large(self) -> Response:
        return refusal(413, f"the request is larger than the limit of {self.settings.max_body_mb} MB (--max-body)")

    async def _read(self, request: Request) -> bytes | Response:
        chunks, size, stream = [], 0, request.stream()
        try:
            while chunk := await asyncio.wait_for(anext(stream, b""), self.settings.stall_seconds):
                chunks.append(chunk)
                size += len(chunk)
                if size > self.settings.max_body_bytes:
                    return self._too_large()
        except TimeoutError:
            return refusal(408, f"no more of the request came for {self.settings.stall_seconds:g} seconds")
        return b"".join(chunks)

    async def _serve(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        inbox: asyncio.Queue[Message] = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": body})

        async def answer() -> None:
            try:
                await self.app(scope, inbox.get, send)
            except ClientDisconnect:
                pass
            except Exception as error:
                await refusal(*explain(error))(scope, receive, send)

        async def departure() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        async with asyncio.TaskGroup() as tasks:
            answering, watching = tasks.create_task(answer()), tasks.create_task(departure())
            answering.add_done_callback(lambda _: watching.cancel())
            watching.add_done_callback(lambda _: answering.cancel())
