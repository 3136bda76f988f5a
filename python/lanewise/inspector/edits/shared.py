"""Gives a shared array another shape, or passes its indices through a formula."""

import ast
import copy

from lanewise.inspector.edits.listing import Listing, NoEdit, Recipe, last_name


def rearrange(recipe: Recipe) -> None:
    file, line, _ = recipe.statements[0]
    listing = recipe.listing_at(file, line)
    uses = listing.uses_of(recipe.array)
    assignments = [listing.parents[use] for use in uses if isinstance(use.ctx, ast.Store)]
    match assignments:
        case [ast.Assign(value=ast.Call() as call)] if last_name(call.func) == "array":
            shapes = call.args[:1] + [keyword.value for keyword in call.keywords if keyword.arg == "shape"]
        case _:
            raise NoEdit
    shape = shapes[0]
    if getattr(shape, "value", None) == 0:  # Its size comes with the launch.
        raise NoEdit
    indices = [_indices(listing, use) for use in uses if isinstance(use.ctx, ast.Load)]
    if recipe.extents:
        _resize(listing, shape, recipe.extents)
    for each in indices:
        if recipe.last_index:
            listing.replace(each[-1], _filled(recipe.last_index, each))


def _indices(listing: Listing, use: ast.Name) -> list[ast.expr]:
    """Of a use that names one element. A view, or a question about the size, would see the change."""
    match listing.parents[use]:
        case ast.Subscript(value=array, slice=index) as element if array is use:
            if isinstance(listing.parents[element], ast.Subscript) and listing.parents[element].value is element:  # type: ignore[attr-defined]
                raise NoEdit
        case ast.Call(func=ast.Attribute(value=family), args=[array, index, _, *_]) if (
            array is use and last_name(family) == "atomic"
        ):
            pass
        case _:
            raise NoEdit
    indices = index.elts if isinstance(index, ast.Tuple) else [index]
    has_effect = any(last_name(node) == "atomic" or isinstance(node, ast.NamedExpr) for node in ast.walk(index))
    if has_effect or any(isinstance(each, ast.Slice | ast.UnaryOp | ast.Starred) for each in indices):
        raise NoEdit
    return indices


def _resize(listing: Listing, shape: ast.expr, extents: list[int]) -> None:
    if isinstance(shape, ast.Tuple):
        listing.replace(shape.elts[-1], str(extents[-1]))
    else:
        listing.replace(shape, str(extents[0] if len(extents) == 1 else tuple(extents)))


def _filled(formula: str, indices: list[ast.expr]) -> str:
    tree = ast.parse(formula, mode="eval")
    names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
    if ord(max(names)) - ord("i") != len(indices) - 1:  # A row, or a tuple in a variable.
        raise NoEdit

    class Fill(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return copy.deepcopy(indices[ord(node.id) - ord("i")])

    return ast.unparse(Fill().visit(tree))
