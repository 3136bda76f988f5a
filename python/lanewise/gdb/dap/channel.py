"""Messages to and from the editor, and the program's output among them."""

import codecs
import contextlib
import itertools
import json
import os
import select
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

Message = dict[str, Any]

_MOST_BYTES = 1 << 24


class BadMessage(Exception):
    """After one, nothing tells where the next begins."""


def start_thread(work: Callable[[], None]) -> None:
    """gdb must get its signals on its own thread, and a new one inherits the mask."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    threading.Thread(target=work, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_SETMASK, before)


class Channel:
    def __init__(self, requests: int, replies: int, outputs: dict[int, str]) -> None:
        """These are file descriptors. Each of the `outputs` is a pipe from the program, with its category."""
        for descriptor in (requests, replies, *outputs):
            os.set_inheritable(descriptor, False)
        self._requests, self._replies = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
        self._outputs = {
            pipe: (name, codecs.getincrementaldecoder("utf-8")("replace")) for pipe, name in outputs.items()
        }
        self._numbers = itertools.count(1)
        self._lock = threading.RLock()
        start_thread(self._keep_forwarding)

    def requests(self) -> Iterator[Message]:
        while line := self._requests.readline(1024):
            headers = {}
            while line.strip():
                name, _, value = line.partition(b":")
                headers[name.strip().lower()] = value.strip()
                line = self._requests.readline(1024)
            length = headers.get(b"content-length", b"")
            if not length.isdigit() or int(length) > _MOST_BYTES:
                raise BadMessage(f"a message needs a Content-Length of at most {_MOST_BYTES}")
            try:
                message = json.loads(self._requests.read(int(length)))
            except (ValueError, RecursionError) as error:
                raise BadMessage(f"a message is not JSON: {error}") from None
            match message:
                case {"type": "request", "seq": int(), "command": str()}:
                    yield message
                case {"type": "response" | "event"}:
                    pass
                case _:
                    raise BadMessage("a request needs a type, a seq and a command")

    def _send(self, message: Message) -> None:
        with self._lock, contextlib.suppress(BrokenPipeError):
            text = json.dumps({"seq": next(self._numbers), **message}).encode()
            self._replies.write(b"Content-Length: %d\r\n\r\n%s" % (len(text), text))
            self._replies.flush()

    def respond(self, request: Message, body: Message | None = None) -> None:
        self._send(self._response(request, True) | ({} if body is None else {"body": body}))

    def refuse(self, request: Message, reason: str) -> None:
        self._send(self._response(request, False) | {"message": reason, "body": {}})

    @staticmethod
    def _response(request: Message, success: bool) -> Message:
        return {"type": "response", "request_seq": request["seq"], "command": request["command"], "success": success}

    def event(self, name: str, **body: Any) -> None:
        self._send({"type": "event", "event": name, "body": body})

    def forward_output(self) -> None:
        """Sends what the program has written so far."""
        with self._lock:
            for pipe in select.select(list(self._outputs), [], [], 0)[0]:
                category, decoder = self._outputs[pipe]
                if text := decoder.decode(os.read(pipe, 1 << 20)):
                    self.event("output", category=category, output=text)

    def _keep_forwarding(self) -> None:
        while select.select(list(self._outputs), [], []):
            self.forward_output()
