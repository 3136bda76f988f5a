"""List the devices, and say why a back end is missing.

examples:
  lanewise devices
  LANEWISE_DEVICE=cpu lanewise devices     see which one a filter makes the default
"""

import argparse
import sys

from lanewise import _core

UNITS = {"cpu": "workers", "cuda": "multiprocessors", "opencl": "compute units"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def main(options: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.table import Table

    try:
        default, problem = _core.Device().filter, None
    except _core.Error as error:
        default, problem = None, error

    table = Table("Device", "Name", "Units", "Memory", "Capability", "", box=None, pad_edge=False)
    for device in _core.devices():
        units = f"{device.multiprocessors} {UNITS[device.backend]}"
        memory = f"{device.memory_bytes / 2**30:.1f} GiB"
        capability = "" if device.backend == "opencl" else ".".join(map(str, device.compute_capability))
        table.add_row(device.filter, device.name, units, memory, capability, "default" * (device.filter == default))

    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200)
    console.print(table)
    for backend, reason in _core.missing_backends().items():
        console.print(f"\nNo {backend} device: {reason}", style="dim", soft_wrap=True)
    if problem:
        print(f"\nThere is no default device: {problem}", file=sys.stderr)
    return 1 if problem else 0
