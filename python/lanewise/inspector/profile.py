"""The inspector's results."""

from __future__ import annotations

import html
from collections import defaultdict
from dataclasses import asdict
from typing import Any

from lanewise import _core
from lanewise.inspector import wording
from lanewise.inspector.records import Access, Advice, Branch, KernelRuns, Launch, Line, Place, Remedy, Request, Source

CHANGES_IN_VERDICT = 3


class Profile:
    """What the launches so far would cost. `print` gives the report."""

    def __init__(self, inspector: _core.Inspector, gpu: str) -> None:
        self.gpu = gpu
        self._inspector = inspector
        self._is_stopped = False
        self._known: dict[str, list[Any]] = {}

    def stop(self) -> None:
        """End the inspection, as leaving its block does."""
        self._inspector.stop()
        self._is_stopped = True

    def _add_programs(self, files: list[bytes]) -> None:
        """Once it has stopped: what CUDA C++ programs have counted."""
        if files:
            self._known = {name: self._part(name) + more for name, more in _core.unpack_inspections(files).items()}

    def _part(self, name: str) -> list[Any]:
        if name in self._known:
            return self._known[name]
        is_counted = name in ("accesses", "branches", "problems", "sources")
        parts = self._inspector.counts() if is_counted else self._inspector.verdict(self.gpu)
        if self._is_stopped:
            self._known |= parts
        return parts[name]

    @property
    def advice(self) -> list[Advice]:
        """The verdict: the three changes that are worth most, the best first."""
        return self.all_advice[:CHANGES_IN_VERDICT]

    @property
    def all_advice(self) -> list[Advice]:
        from lanewise.inspector.advice import advice_from

        found = self._part("advice")
        sources, kernels = (self.sources, self.kernels) if found else ([], [])
        return [advice_from(fields, sources, kernels) for fields in found]

    @property
    def accesses(self) -> list[Access]:
        """The furthest from their ideal first."""
        return [
            Access(
                **fields | {"worst": Request(*fields["worst"]), "remedies": [Remedy(*r) for r in fields["remedies"]]}
            )
            for fields in self._part("accesses")
        ]

    @property
    def branches(self) -> list[Branch]:
        return [Branch(**fields) for fields in self._part("branches")]

    @property
    def float64(self) -> list[Place]:
        """The statements that compute in float64, seemingly by accident."""
        return [Place(**fields) for fields in self._part("float64")]

    @property
    def problems(self) -> list[Place]:
        """Where threads went wrong, so that work is missing from the counts. Each `text` says how."""
        return [Place(**fields) for fields in self._part("problems")]

    @property
    def kernels(self) -> list[KernelRuns]:
        return [KernelRuns(**fields | {"launch": Launch(*fields["launch"])}) for fields in self._part("kernels")]

    @property
    def seconds(self) -> float:
        """The estimated time of all launches."""
        return sum(kernel.seconds for kernel in self.kernels)

    @property
    def sources(self) -> list[Source]:
        return [Source(*fields) for fields in self._part("sources")]

    @property
    def sampled(self) -> bool:
        return any(kernel.blocks_counted < kernel.blocks for kernel in self.kernels)

    def lines(self) -> list[Line]:
        """The lines that there is something to say about, the worst first."""
        found: defaultdict[tuple[str, int], dict[str, Any]] = defaultdict(dict)
        # A counted loop that all lanes run is not worth a remark.
        branches = [branch for branch in self.branches if branch.active != 1 or not branch.text.startswith("for")]
        later = self.all_advice[CHANGES_IN_VERDICT:]
        kinds = {"accesses": self.accesses, "branches": branches, "problems": self.problems, "advice": later}
        for name, places in kinds.items():
            for place in places:  # type: ignore[attr-defined]
                found[place.file, place.line].setdefault(name, []).append(place)
        for statement in self.float64:
            found[statement.file, statement.line]["float64"] = True
        texts = {(s.file, number): text for s in self.sources for number, text in enumerate(s.lines, s.first_line)}
        lines = [Line(*key, texts.get(key, ""), **parts) for key, parts in sorted(found.items())]
        return sorted(lines, key=lambda line: (-line.excess, all(note.tone != "bad" for note in wording.remarks(line))))

    def summary(self) -> list[str]:
        """A line for each kernel."""
        return list(map(wording.kernel_heading, self.kernels)) or ["no kernel was launched"]

    def __str__(self) -> str:
        return "\n".join(note.text for note in wording.report(self))

    def __repr__(self) -> str:
        changes = ", ".join(advice.kind for advice in self.advice) or "nothing to change"
        return f"<Profile of {wording.counted(len(self.kernels), 'kernel')}: {changes}>"

    def show(self) -> None:
        """Print the report in colour."""
        wording.show(wording.report(self))

    def as_json(self) -> dict[str, Any]:
        names = "advice", "kernels", "accesses", "branches", "float64", "problems"
        parts = {name: list(map(asdict, getattr(self, name))) for name in names}
        return {"version": 1, "gpu": self.gpu, "sampled": self.sampled, **parts}

    def as_html(self) -> str:
        """One page that needs nothing else."""
        from lanewise.inspector.page import render

        return render(self)

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        """A notebook that is not trusted shows no frame, so the verdict stands outside it."""
        verdict = html.escape("\n".join(_core.printable(note.text) for note in wording.verdict(self)))
        page = html.escape(self.as_html())
        return (
            f'<pre style="white-space: pre-wrap">{verdict}</pre><iframe title="lanewise inspect"'
            f' sandbox="allow-scripts" width="100%" height="600" style="border: 0" srcdoc="{page}"></iframe>'
        )
