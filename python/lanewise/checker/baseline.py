"""Which findings an earlier JSON report already has. Their lines may have moved, and their files too."""

import re
from collections import Counter
from collections.abc import Hashable
from pathlib import PurePath
from typing import Any

from lanewise.checker.report import Finding


def _fingerprint(record: dict[str, Any]) -> Hashable:
    """The lines' text stands for their numbers. The diagnostic quotes it."""
    quoted = dict(re.findall(r"^ *(\d+) \| (.*)$", record["text"], re.MULTILINE))
    lines = frozenset("".join(quoted.get(str(record[side]), "").split()) for side in ("line", "other_line"))
    function = re.search(r"^  --> .*:\d+ in ([^,\n]+)", record["text"], re.MULTILINE)
    return record["kind"], PurePath(record["file"]).name, function and function[1], record["array"], lines


class Baseline:
    def __init__(self, report: dict[str, Any]) -> None:
        self._known = Counter(map(_fingerprint, report["findings"]))

    def new_among(self, findings: list[Finding]) -> list[Finding]:
        """A known finding excuses one, and not its copy on another line."""
        left, new = self._known.copy(), []
        for finding in findings:
            left[key := _fingerprint(vars(finding))] -= 1
            if left[key] < 0:
                new.append(finding)
        return new
