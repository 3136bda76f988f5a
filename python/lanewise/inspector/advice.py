"""Joins the core's advice with the edits to Python source that carry it out."""

from dataclasses import replace
from typing import Any

from lanewise.inspector import wording
from lanewise.inspector.edits import axes, floats, shared, sums
from lanewise.inspector.edits.listing import Listing, NoEdit, Recipe
from lanewise.inspector.records import Advice, Edit, KernelRuns, Launch, Source

_EDITORS = {
    "swap-axes": axes.swap,
    "pad-shared": shared.rearrange,
    "swizzle-shared": shared.rearrange,
    "contended-atomic": sums.combine,
    "float64": floats.narrow,
}


def _edits(kind: str, recipe: Recipe) -> list[Edit]:
    try:
        _EDITORS[kind](recipe)
        return sorted((edit for listing in recipe.listings for edit in listing.edits()), key=lambda edit: edit.line)
    except NoEdit:
        return []


def advice_from(fields: dict[str, Any], sources: list[Source], kernels: list[KernelRuns]) -> Advice:
    fields = dict(fields)
    keys, *ingredients = fields.pop("recipe")
    launch = fields.pop("launch")
    advice = Advice(**fields, edits=[], launch=Launch(*launch) if launch else None)
    if advice.kind in _EDITORS:
        own = [source for key in dict.fromkeys(keys) for source in sources if (source.file, source.first_line) == key]
        blocks = [kernel.launch.block for kernel in kernels if kernel.name == advice.kernel]
        advice = replace(advice, edits=_edits(advice.kind, Recipe(list(map(Listing, own)), blocks, *ingredients)))
    text = advice.text
    if wording.is_quoted(advice):
        (edit,) = advice.edits
        text += f". Line {edit.line} becomes `{edit.new.strip()}`"
    if advice.launch:
        text += f". Launch it with {advice.launch}"
    if advice.kind == "swap-axes" and advice.edits:
        advice = replace(advice, file=advice.edits[0].file, line=advice.edits[0].line, column=0)
    return replace(advice, text=f"{text} ({wording.saving(advice)})")
