"""Plays an editor. Every message, in either direction, is checked against the protocol's schema."""

import collections
import functools
import importlib.util
import itertools
import json
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path

import jsonschema


@functools.cache
def definitions():
    """Microsoft's debugpy comes with a copy of the schema."""
    (path,) = Path(importlib.util.find_spec("debugpy").origin).parent.rglob("debugProtocol.json")
    return json.loads(path.read_text())["definitions"]


def validate(message):
    name = message.get("command") or message["event"]
    name = "ErrorResponse" if message.get("success") is False else name[0].upper() + name[1:] + message["type"].title()
    jsonschema.Draft4Validator({"$ref": f"#/definitions/{name}", "definitions": definitions()}).validate(message)


class Refused(Exception):
    pass


class Editor:
    def __init__(self, **capabilities):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "lanewise", "dap"],
            env=os.environ | {"DEBUGINFOD_URLS": ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.numbers, self.last_heard = itertools.count(1), 0
        self.incoming, self.events, self.output = queue.Queue(), [], collections.defaultdict(str)
        threading.Thread(target=self.read, daemon=True).start()
        self.capabilities = self.ask("initialize", adapterID="lanewise", **capabilities)
        self.wait_for("initialized")

    def read(self):
        while header := self.process.stdout.readline():
            self.process.stdout.readline()
            self.incoming.put(self.process.stdout.read(int(header.removeprefix(b"Content-Length: "))))
        self.incoming.put(b"the adapter has ended")

    def receive(self):
        message = json.loads(self.incoming.get(timeout=120))
        validate(message)
        assert message["seq"] == self.last_heard + 1
        self.last_heard += 1
        if message.get("event") == "output":
            self.output[message["body"]["category"]] += message["body"]["output"]
        elif message["type"] == "event":
            self.events.append(message)
        return message

    def send(self, message):
        text = json.dumps(message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(text), text))
        self.process.stdin.flush()

    def ask(self, command, is_valid=True, **arguments):
        request = {"seq": next(self.numbers), "type": "request", "command": command, "arguments": arguments}
        if is_valid:
            validate(request)
        self.send(request)
        while (response := self.receive()).get("request_seq") != request["seq"]:
            pass
        if not response["success"]:
            raise Refused(response["message"])
        return response.get("body")

    def wait_for(self, name):
        while not (found := [each for each in self.events if each["event"] == name]):
            assert not any(each["event"] == "terminated" for each in self.events), self.output
            self.receive()
        self.events.remove(found[0])
        return found[0]["body"]

    def start(self, program, breakpoints=(), **launch):
        self.ask("launch", program=str(program), **launch)
        made = self.ask("setBreakpoints", source={"path": str(program)}, breakpoints=list(breakpoints))
        self.ask("configurationDone")
        return made["breakpoints"]

    def stop(self):
        """Waits for one, and looks at the stack of its thread."""
        stopped = self.wait_for("stopped")
        self.thread = stopped["threadId"]
        self.frames = self.ask("stackTrace", threadId=self.thread)["stackFrames"]
        return stopped

    def move(self, command):
        """The line that it comes to."""
        self.ask(command, threadId=self.thread)
        self.stop()
        return self.frames[0]["line"]

    def evaluate(self, expression, frame=None, context="watch"):
        return self.ask("evaluate", expression=expression, frameId=(frame or self.frames[0])["id"], context=context)[
            "result"
        ]

    def scope(self, name):
        return next(each for each in self.ask("scopes", frameId=self.frames[0]["id"])["scopes"] if each["name"] == name)

    def children(self, parent, **paging):
        found = self.ask("variables", variablesReference=parent["variablesReference"], **paging)["variables"]
        return {each["name"]: each for each in found}

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        try:
            if kind is None and self.process.poll() is None:
                self.ask("disconnect")
                assert self.process.wait(20) == 0
        finally:
            self.process.kill()
