"""Answers the editor's requests. gdb's thread takes them in order, and is busy while the program runs."""

import contextlib
import os
import queue
import re
import signal
from collections.abc import Callable
from typing import Any

import gdb

from .. import block, stops
from ..stops import Cause, Goal
from ..warp import Warp, kernel_frame
from .breakpoints import Breakpoints
from .channel import BadMessage, Channel, Message, start_thread
from .program import Starter
from .variables import Place, Variables, is_in_host_cpp

_CAPABILITIES = (
    *("ConfigurationDoneRequest", "ConditionalBreakpoints", "FunctionBreakpoints", "EvaluateForHovers"),
    *("SetVariable", "SetExpression", "StepBack", "ExceptionInfoRequest", "TerminateRequest"),
)
_MOVES = {
    "continue": "continue",
    "next": "next",
    "stepIn": "step",
    "stepOut": "finish",
    "stepBack": "reverse-next",
    "reverseContinue": "reverse-continue",
}
_GOES_BACK = re.compile(r"(reverse-\w+|last-write|other-access)\b")
_MOVES_FOCUS = re.compile(r"(lane|warp|focus) +\d[\d, ]*$")
_ONLY_SHOWS = re.compile(r"(info|print-lanes|print-block|print|lane apply|set history-limit|show) ")
_ENDINGS = ("disconnect", "terminate")
_ONLY_THREAD = {"id": 1, "name": "program"}


class Adapter:
    def __init__(self, channel: Channel, starter: Starter) -> None:
        self._channel, self._starter = channel, starter
        self._breakpoints, self._variables = Breakpoints(channel), Variables()
        self._requests: queue.Queue[Message | None] = queue.Queue()
        self._first_column = 1
        self._is_launched = self._is_configured = self._has_started = False
        self._fault = ""
        self._afterwards: Callable[[], None] | None = None  # What follows the response.
        # Shared with the thread that reads.
        self._motion: str | None = None
        self._process = 0
        self._wants_pause = False
        gdb.events.new_thread.connect(lambda event: setattr(self, "_process", event.inferior_thread.ptid[0]))
        gdb.events.exited.connect(lambda _event: setattr(self, "_process", 0))

    def _read(self) -> None:
        try:
            for request in self._channel.requests():
                self._receive(request)
        except BadMessage as error:
            self._channel.event("output", category="important", output=f"lanewise dap: {error}\n")
        self._requests.put(None)
        self._signal(signal.SIGKILL)

    def _receive(self, request: Message) -> None:
        command, motion = request["command"], self._motion
        if command == "threads" and motion:
            self._channel.respond(request, {"threads": [_ONLY_THREAD]})
        elif command == "pause":
            self._channel.respond(request)
            self._wants_pause = motion is not None
            if motion:
                self._signal(signal.SIGINT)
        else:
            self._requests.put(request)
            if command in _ENDINGS and motion:
                self._signal(signal.SIGKILL)
            elif command.endswith("Breakpoints") and motion in ("run", "continue"):
                self._signal(signal.SIGINT)

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            if process := self._process:
                os.kill(process, number)

    def serve(self) -> None:
        start_thread(self._read)
        while (request := self._requests.get()) is not None:
            self._answer(request)
            if request["command"] == "disconnect":
                break
        self._kill()
        self._starter.clean_up()

    def _answer(self, request: Message) -> None:
        command = request["command"]
        handler = getattr(self, f"on_{command}", None)
        try:
            if command in _MOVES:
                body = self._prepare_move(command, request.get("arguments") or {})
            elif handler is None:
                raise gdb.GdbError(f"lanewise dap has no request named {command!r}.")
            else:
                body = handler(request.get("arguments") or {})
        except (gdb.error, gdb.GdbError) as error:
            self._channel.refuse(request, str(error))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            self._channel.refuse(request, f"The arguments of {command!r} are not as the protocol says: {error!r}")
        else:
            self._channel.respond(request, body)
        afterwards, self._afterwards = self._afterwards, None
        if afterwards:
            afterwards()

    def _say(self, text: str) -> None:
        if text := text.strip("\n"):
            self._channel.event("output", category="console", output=f"{text}\n")

    def _prepare_move(self, request: str, arguments: Message) -> Message | None:
        if not self._process:
            raise gdb.GdbError("The program is not running.")
        command = _MOVES[request]
        if command != "continue":
            self._variables.select(Place(None if is_in_host_cpp() else arguments["threadId"] - 1, 0))
        if command.startswith("reverse") and int(reason := Warp.stopped()["why_no_history"]):
            raise gdb.GdbError(f"This launch cannot go back: {reason.string()}.")
        self._motion = command
        self._afterwards = lambda: self._move(command)
        return {"allThreadsContinued": True} if command == "continue" else None

    def _execute(self, command: str) -> str:
        self._motion = command
        self._variables.forget()
        try:
            return gdb.execute(command, to_string=True)
        except gdb.error as error:
            return str(error)
        finally:
            self._motion = None

    def _move(self, command: str) -> None:
        said = self._execute(command)
        # Without a pause, the interrupt was only to let the breakpoints change.
        while self._process and stops.latest.signal == "SIGINT" and not self._wants_pause:
            while (
                self._requests.queue and (first := self._requests.queue[0]) and first["command"].endswith("Breakpoints")
            ):
                self._answer(self._requests.get())  # type: ignore[arg-type]
            said = self._execute("continue" if command == "run" else command)
        if self._process and stops.latest.signal == "SIGINT":
            self._come_to_a_line()
        self._channel.forward_output()
        if self._process:
            self._say(said if kernel_frame() else "")
            self._report_stop()
        else:
            self._report_end()

    def _come_to_a_line(self) -> None:
        """An interrupt stops the host's thread, and the kernel's wherever that is."""
        warp = Warp.loaded()
        if warp and int(warp["warps"]):
            stops.send(Goal.NEXT_LINE)

    def _report_stop(self) -> None:
        journey, details = stops.latest, dict[str, Any]()
        self._fault = journey.message if journey.cause == Cause.FAULT else journey.report.get("fault", "")
        hits = [point.number for point in journey.hits]
        hits += [journey.report["breakpoint"]] if "breakpoint" in journey.report else []
        if self._fault == "breakpoint()":
            details = {"reason": "breakpoint"}
        elif self._fault or (journey.signal and not self._wants_pause):
            self._fault = self._fault or journey.signal
            details = {"reason": "exception", "description": self._fault, "text": self._fault}
        elif hits:
            details = {"reason": "breakpoint", "hitBreakpointIds": hits}
        elif journey.cause == Cause.FINISHED:
            details = {"description": "The warp has finished"}
        self._announce({"reason": "pause" if self._wants_pause else "step"} | details)
        self._wants_pause = False

    def _announce(self, details: Message) -> None:
        thread = 1
        self._variables.note_focus()
        if kernel_frame():
            thread += Warp().number
        self._channel.event("stopped", threadId=thread, allThreadsStopped=True, **details)

    def _report_end(self) -> None:
        code, killer = (gdb.convenience_variable(name) for name in ("_exitcode", "_exitsignal"))
        self._channel.event(
            "exited", exitCode=128 + int(killer) if killer is not None else int(code) if code is not None else 1
        )
        self._channel.event("terminated")

    def _kill(self) -> None:
        if gdb.selected_inferior().pid:
            with contextlib.suppress(gdb.error):
                gdb.execute("kill", to_string=True)
        self._process = 0

    def _start_if_ready(self) -> None:
        if self._is_launched and self._is_configured and not self._has_started:
            self._has_started = True
            self._motion = "run"
            self._afterwards = lambda: self._move("run")

    def on_initialize(self, arguments: Message) -> Message:
        self._breakpoints.first_line = int(arguments.get("linesStartAt1", True))
        self._first_column = int(arguments.get("columnsStartAt1", True))
        self._afterwards = lambda: self._channel.event("initialized")
        return {f"supports{name}": True for name in _CAPABILITIES}

    def on_launch(self, arguments: Message) -> None:
        if self._is_launched:
            raise gdb.GdbError("A program has been launched already. Start another adapter for the next.")
        self._starter.prepare(arguments)
        self._is_launched = True
        self._start_if_ready()

    def on_configurationDone(self, _arguments: Message) -> None:
        self._is_configured = True
        self._start_if_ready()

    def on_terminate(self, _arguments: Message) -> None:
        if self._process:
            self._kill()
            self._afterwards = lambda: self._channel.event("terminated")

    def on_disconnect(self, _arguments: Message) -> None:
        self._kill()

    def on_setBreakpoints(self, arguments: Message) -> Message:
        wanted = arguments.get("breakpoints") or [{"line": line} for line in arguments.get("lines") or []]
        return {"breakpoints": self._breakpoints.set_in_file(arguments["source"]["path"], wanted)}

    def on_setFunctionBreakpoints(self, arguments: Message) -> Message:
        return {"breakpoints": self._breakpoints.set_on_functions(arguments["breakpoints"])}

    def on_setExceptionBreakpoints(self, _arguments: Message) -> None:
        """Faults and findings always stop."""

    def on_threads(self, _arguments: Message) -> Message:
        if not self._process or not kernel_frame():
            return {"threads": [_ONLY_THREAD] if self._process else []}
        position = Warp().position("block_index")
        names = [f"block {position}, warp {k}: {state}" for k, state in enumerate(block.states())]
        return {"threads": [{"id": k, "name": name} for k, name in enumerate(names, 1)]}

    def on_stackTrace(self, arguments: Message) -> Message:
        stack = list(
            self._variables.stack(arguments["threadId"] - 1) if kernel_frame() else self._variables.host_stack()
        )
        for frame in stack:
            frame |= {"line": frame["line"] - 1 + self._breakpoints.first_line, "column": self._first_column}
        wanted = stack[arguments.get("startFrame") or 0 :][: arguments.get("levels") or None]
        return {"stackFrames": wanted, "totalFrames": len(stack)}

    def on_scopes(self, arguments: Message) -> Message:
        return {"scopes": self._variables.scopes(self._variables.frame(arguments["frameId"]))}

    def on_variables(self, arguments: Message) -> Message:
        start, count = arguments.get("start") or 0, arguments.get("count") or 0
        children = list(self._variables.children(arguments["variablesReference"], start, count))
        if kind := arguments.get("filter"):
            children = [each for each in children if each["name"].startswith("[") == (kind == "indexed")]
        return {"variables": children}

    def on_setVariable(self, arguments: Message) -> Message:
        return self._variables.assign_child(arguments["variablesReference"], arguments["name"], arguments["value"])

    def on_setExpression(self, arguments: Message) -> Message:
        place = self._variables.frame(arguments.get("frameId"))
        return self._variables.assign(place, arguments["expression"], arguments["value"])

    def on_evaluate(self, arguments: Message) -> Message:
        place, text = self._variables.frame(arguments.get("frameId")), arguments["expression"].strip()
        is_typed = arguments.get("context") == "repl"
        if is_typed and "\n" not in text and any(kind.match(text) for kind in (_GOES_BACK, _MOVES_FOCUS, _ONLY_SHOWS)):
            return {"result": self._run_command(place, text), "variablesReference": 0}
        described = self._variables.evaluate(place, text, is_typed)
        return {"result": described.pop("value"), **described}

    def _run_command(self, place: Place, command: str) -> str:
        self._variables.select(place)
        said = gdb.execute(command, to_string=True).strip("\n")
        if _GOES_BACK.match(command):
            self._variables.forget()
        if not _ONLY_SHOWS.match(command):
            self._afterwards = lambda: self._announce({"reason": "goto"})
        return said

    def on_exceptionInfo(self, _arguments: Message) -> Message:
        if not self._fault:
            raise gdb.GdbError("The program has not stopped at a fault.")
        kind = re.match(r"[\w-]+(?=:|$)", self._fault)
        return {"exceptionId": kind[0] if kind else "fault", "description": self._fault, "breakMode": "always"}


def serve(requests: int, replies: int, outputs: dict[int, str], starter: dict[str, Any]) -> None:
    Adapter(Channel(requests, replies, outputs), Starter(**starter)).serve()
