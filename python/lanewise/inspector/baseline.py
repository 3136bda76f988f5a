"""What has changed since an earlier JSON report. Lines may have moved, and accesses may have been edited."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from pathlib import PurePath
from typing import Any

from lanewise.inspector.wording import Note, duration

Record = dict[str, Any]
_Pair = tuple[Record | None, Record | None]


def _cost(access: Record) -> int:
    return int(access["sectors"] + access["wavefronts"] + access.get("waits", 0))


def _ratio(access: Record) -> str:
    return f"{_cost(access) / access['ideal']:.1f}x"


def _pairs(old: list[Record], new: list[Record], *keys: Callable[[Record], Hashable]) -> Iterator[_Pair]:
    """Those that agree in the first key, then of the rest those that agree in the next; each in their order."""
    for key in keys:
        waiting = defaultdict(list)
        for record in reversed(old):
            waiting[key(record)].append(record)
        unmatched = []
        for record in new:
            if waiting[key(record)]:
                yield waiting[key(record)].pop(), record
            else:
                unmatched.append(record)
        old, new = [record for records in waiting.values() for record in reversed(records)], unmatched
    yield from ((None, record) for record in new)
    yield from ((record, None) for record in old)


def _access_changes(old: Record, new: Record) -> Iterator[Note]:
    def in_order(report: Record) -> list[Record]:
        return sorted(report["accesses"], key=lambda access: (access["file"], access["line"], access["column"]))

    def role(access: Record) -> Hashable:
        return access["array"], access["space"], access["kind"]

    def named(access: Record) -> str:
        return f"{access['file']}:{access['line']} {access['space']} {access['kind']} {access['text']}"

    for before, after in _pairs(
        in_order(old), in_order(new), lambda a: (PurePath(a["file"]).name, role(a), a["text"]), role
    ):
        if before and after:
            if (_cost(before), before["ideal"]) != (_cost(after), after["ideal"]):
                drift = _cost(after) * before["ideal"] - _cost(before) * after["ideal"]
                word, tone = (
                    ("worse", "bad") if drift > 0 else ("better", "help") if drift < 0 else ("resized", "plain")
                )
                unit = "sectors" if after["space"] == "global" else "wavefronts"
                costs = f"{_cost(before):,} -> {_cost(after):,} {unit}, {_ratio(before)} -> {_ratio(after)} the ideal"
                yield Note(f"{word}: {named(after)}: {costs}", tone)  # type: ignore[arg-type]
        elif after:
            yield Note(
                f"new: {named(after)}: {_ratio(after)} the ideal", "bad" if _cost(after) > after["ideal"] else "plain"
            )
        elif before:
            yield Note(f"gone: {named(before)}: {_ratio(before)} the ideal")


def _kernel_changes(old: Record, new: Record) -> Iterator[Note]:
    for before, after in _pairs(old["kernels"], new["kernels"], lambda kernel: kernel["name"]):
        if before and after and "gpu" in old and old["gpu"] == new["gpu"]:
            times = duration(before["seconds"]), duration(after["seconds"])
            if times[0] != times[1]:
                tone = "bad" if after["seconds"] > before["seconds"] else "help"
                yield Note(f"{after['name']}: estimate {times[0]} -> {times[1]}", tone)  # type: ignore[arg-type]
            if before["occupancy"] != after["occupancy"]:
                yield Note(f"{after['name']}: occupancy {before['occupancy']:.0%} -> {after['occupancy']:.0%}")
        elif not (before and after):
            yield Note(f"{'new' if after else 'gone'}: kernel {(after or before or {})['name']}")


def changes(old: Record, new: Record) -> list[Note]:
    """Both are as `Profile.as_json` gives them. The old one may be from an earlier release."""
    return [*_kernel_changes(old, new), *_access_changes(old, new)]
