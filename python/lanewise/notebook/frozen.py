"""Says when a kernel runs on with a global or a device function that a later cell has changed.

A kernel freezes those when it is typed, as in numba. In a script that is rarely noticed; in a notebook it is a trap.
"""

import re
import sys
import weakref
from dataclasses import dataclass, field
from typing import Any

from lanewise._captures import enclosed, function_of, global_names, state_of
from lanewise.notebook.cells import running_shell


@dataclass
class _Frozen:
    states: dict[str, list[Any]] = field(default_factory=dict)  # of each global, whenever the kernel was typed
    reported: dict[str, Any] = field(default_factory=dict)


_kernels: weakref.WeakKeyDictionary[Any, _Frozen] = weakref.WeakKeyDictionary()


def remember(kernel: Any) -> None:
    """The core calls this when it types a kernel."""
    shell = running_shell()
    if shell is None:
        return
    if _report_changes not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _report_changes)
    names, seen, waiting = shell.user_global_ns, set(), [kernel]
    frozen = _kernels.setdefault(kernel, _Frozen())
    while waiting:
        function = function_of(waiting.pop())
        if function is None or function in seen:
            continue
        seen.add(function)
        waiting += enclosed(function)
        if function.__globals__ is names:
            for name in set(global_names(function.__code__)) & names.keys():
                frozen.states.setdefault(name, []).append(state_of(names[name]))
                waiting.append(names[name])


def _report_changes(result: Any) -> None:
    """After the cell that makes a change, and after each later one that names the kernel."""
    names = running_shell().user_global_ns
    words = set(re.findall(r"\w+", result.info.raw_cell)) if result else set()
    for kernel, frozen in list(_kernels.items()):
        known_as = [name for name, value in names.items() if value is kernel and not re.fullmatch(r"_+\d*", name)]
        if not known_as:
            continue
        now = {name: state_of(names[name]) for name in frozen.states if name in names}
        changed = {name: state for name, state in now.items() if any(state != old for old in frozen.states[name])}
        if changed and (changed != frozen.reported or words.intersection(known_as)):
            old = " and ".join(f"`{name}`" for name in sorted(changed))
            print(
                f"warning: kernel {known_as[0]} still runs the old {old}: it was compiled before that was redefined\n"
                f"help: run the cell that defines {known_as[0]} again",
                file=sys.stderr,
            )
        frozen.reported = changed
