"""Exchanges x with another axis, wherever a kernel asks for a position or a size."""

import ast

from lanewise.inspector.edits.listing import Listing, NoEdit, Recipe, last_name

_TRIPLES = ("threadIdx", "blockIdx", "blockDim", "gridDim")


def swap(recipe: Recipe) -> None:
    for listing in recipe.listings:
        _swap_members(listing, "xyz"[recipe.axis])
        _swap_grids(listing, recipe.axis)


def _swap_members(listing: Listing, other: str) -> None:
    for node in listing.find(ast.expr):
        if last_name(node) not in _TRIPLES:
            continue
        member = listing.parents[node]
        if not isinstance(member, ast.Attribute):
            raise NoEdit
        if member.attr in ("x", other):
            listing.replace(member, f"{listing.text(node)}.{other if member.attr == 'x' else 'x'}")


def _swap_grids(listing: Listing, axis: int) -> None:
    for call in listing.find(ast.Call):
        if last_name(call.func) not in ("grid", "gridsize"):
            continue
        count = getattr(call.args[0], "value", None) if call.args else None
        if not isinstance(count, int) or count <= axis:
            raise NoEdit
        match listing.parents[call]:
            case ast.Assign(targets=[ast.Tuple(elts=names) | ast.List(elts=names)]) if len(names) == count:
                listing.replace(names[0], listing.text(names[axis]))
                listing.replace(names[axis], listing.text(names[0]))
            case _ if count == axis + 1:
                listing.wrap(call, "", "[::-1]")
            case _:
                raise NoEdit
