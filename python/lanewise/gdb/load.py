"""For gdb's `source` command: imports this folder as `lanewise_gdb`, and sets its parts up."""

import importlib
import importlib.util
import sys
from pathlib import Path

import gdb

_PARTS = (
    *("values", "expressions", "assignments", "displays", "conditions", "breakpoints", "revival", "watchpoints"),
    *("stops", "frames", "lanes", "block", "history"),
)


def _load_lanewise(folder: Path) -> None:
    if int(gdb.VERSION.partition(".")[0].rpartition(" ")[2]) < 13:
        raise gdb.GdbError(f"lanewise needs gdb 13 or later, and this is {gdb.VERSION}")
    if "lanewise_gdb" in sys.modules:
        return
    spec = importlib.util.spec_from_file_location("lanewise_gdb", folder / "__init__.py")
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    for part in _PARTS:
        importlib.import_module(f"{spec.name}.{part}").install()


_load_lanewise(Path(__file__).resolve().parent)
