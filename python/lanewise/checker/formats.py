"""Reports as JSON, and as SARIF 2.1.0 for code review."""

from dataclasses import fields
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lanewise._core import __version__
from lanewise.checker.report import Finding, Location, Report

RULES = {
    "out-of-bounds": "An index lies outside its axis",
    "race": "Two threads use the same memory with no order between them",
    "stream-race": "Work on two queues uses the same memory with no order between them",
    "uninitialized": "Memory or a variable is read before anything is written to it",
    "barrier-divergence": "Threads of one block wait at different barriers",
    "warp-mask": "A warp operation's mask does not match the lanes that take part",
    "deadlock": "A wait that nothing can end",
    "invalid-value": "A division by zero, a conversion that overflows, or a failed assertion",
    "host-race": "The host changes memory that work on a queue may still use",
    "stale-capture": "A kernel runs with the old value of a variable that it captured",
    "invalid-pointer": "A pointer is null, freed, or the host's",
    "misaligned": "An address is not a multiple of the size of the access",
    "api-error": "A launch or a call of the runtime failed, and nothing asked for the error",
    "leak": "An allocation is never freed",
}


def _record(finding: Finding) -> dict[str, Any]:
    record = {field.name: getattr(finding, field.name) for field in fields(finding) if field.name != "witnesses"}
    return record | {"callers": [caller._asdict() for caller in finding.callers]}


def as_json(report: Report) -> dict[str, Any]:
    return {
        "version": 1,
        "findings": [_record(finding) for finding in report.findings],
        "notes": [_record(note) for note in report.notes],
        "launches": report.launches,
    }


def _sarif_message(text: str) -> dict[str, str]:
    """Square brackets would be read as links, and braces as placeholders."""
    return {"text": text.translate(str.maketrans({"[": r"\[", "]": r"\]", "{": "{{", "}": "}}"}))}


def _sarif_location(where: Location, message: str, root: Path) -> dict[str, Any]:
    path = root / where.file
    uri = quote(bytes(path.relative_to(root))) if path.is_relative_to(root) else path.as_uri()
    columns = {"startColumn": where.column, "endColumn": where.end_column} if where.column else {}
    region = {"region": {"startLine": where.line, **columns}} if where.line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **region}, "message": _sarif_message(message)}


def _sarif_result(finding: Finding, level: str, root: Path) -> dict[str, Any]:
    places = []
    for witness in finding.witnesses:
        places.append(_sarif_location(witness.location, witness.label, root))
        places += [_sarif_location(caller, "called from here", root) for caller in witness.callers]
    return {
        "ruleId": finding.kind,
        "ruleIndex": list(RULES).index(finding.kind),
        "level": level,
        "message": _sarif_message(f"{finding.message}\nhelp: {finding.help}"),
        "locations": places[:1],
        "relatedLocations": [{"id": number, **place} for number, place in enumerate(places[1:], 1)],
        "occurrenceCount": finding.count,
    }


def as_sarif(report: Report, root: Path, new: list[Finding] | None = None) -> dict[str, Any]:
    """Files under `root`, an absolute path, are named relative to it. `new` are those that a baseline lacks."""
    rules = [{"id": kind, "shortDescription": {"text": meaning}} for kind, meaning in RULES.items()]
    results = [_sarif_result(finding, "error", root) for finding in report.findings]
    if new is not None:
        for result, finding in zip(results, report.findings):
            result["baselineState"] = "new" if finding in new else "unchanged"
    results += [_sarif_result(note, "note", root) for note in report.notes]
    driver = {"name": "lanewise", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }
