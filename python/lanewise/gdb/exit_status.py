"""For `lanewise debug`: if the program failed, gdb ends with its status."""

import os

import gdb


def _pass_status_on(_event: gdb.GdbExitingEvent) -> None:
    code, signal = (gdb.convenience_variable(name) for name in ("_exitcode", "_exitsignal"))
    status = 128 + int(signal) if signal is not None else int(code) if code is not None else 0
    if status != 0 and gdb.selected_inferior().pid == 0:
        gdb.flush()
        os._exit(status)


gdb.events.gdb_exiting.connect(_pass_status_on)
