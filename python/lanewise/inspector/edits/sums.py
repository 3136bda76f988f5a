"""Has a kernel add up its values in each warp or block before it adds them to a global array."""

import ast
import textwrap

from lanewise.inspector.edits.listing import Listing, NoEdit, Recipe, last_name

_WARP_START = "{part} = {array}.dtype.type(0)"
_WARP_END = """\
for {k} in (16, 8, 4, 2, 1):
    {part} += {cuda}.shfl_down_sync(0xFFFFFFFF, {part}, {k})
if {cuda}.laneid == 0 and {part} != 0:
    {cuda}.atomic.add({array}, {index}, {part})"""
_BLOCK_START = """\
{part} = {cuda}.shared.array({size}, {array}.dtype)
for {k} in range({cuda}.threadIdx.x, {size}, {cuda}.blockDim.x):
    {part}[{k}] = 0
{cuda}.syncthreads()"""
_BLOCK_END = """\
{cuda}.syncthreads()
for {k} in range({cuda}.threadIdx.x, {size}, {cuda}.blockDim.x):
    if {part}[{k}] != 0:
        {cuda}.atomic.add({array}, {k}, {part}[{k}])"""


def combine(recipe: Recipe) -> None:
    listing, array = recipe.listings[0], recipe.array
    is_parameter = array in (parameter.arg for parameter in listing.function.args.args)
    uses = [use for use in listing.uses_of(array) if last_name(listing.parents[use]) not in ("size", "shape", "dtype")]
    if not recipe.statements or not is_parameter or len(uses) != 1:
        raise NoEdit
    call = listing.parents[uses[0]]
    match call:
        case ast.Call(func=ast.Attribute(ast.Attribute(cuda, "atomic"), "add"), args=[target, index, value]):
            names = {"cuda": listing.text(cuda), "array": array, "k": listing.fresh_name("k")}
        case _:
            raise NoEdit
    if target is not uses[0] or not isinstance(listing.parents[call], ast.Expr):
        raise NoEdit

    is_fixed = not any(isinstance(node, ast.Name) for node in ast.walk(index))
    if len(recipe.extents) == 1 and all(block[1:] == (1, 1) for block in recipe.blocks):
        names |= {"part": listing.fresh_name(f"{array}_of_block"), "size": str(recipe.extents[0])}
        listing.replace(target, names["part"])
        start, end = _BLOCK_START, _BLOCK_END
    elif is_fixed and all(x * y * z % 32 == 0 for x, y, z in recipe.blocks):
        names |= {"part": listing.fresh_name(f"{array}_of_thread"), "index": ast.unparse(index)}
        listing.replace(call, f"{names['part']} += {array}.dtype.type({listing.text(value)})")
        start, end = _WARP_START, _WARP_END
    else:
        raise NoEdit
    _surround(listing, start.format_map(names), end.format_map(names))


def _surround(listing: Listing, start: str, end: str) -> None:
    """With code that every thread runs."""
    function = listing.function
    first = function.body[ast.get_docstring(function) is not None]
    margin = listing.line(first.lineno)[: first.col_offset]
    if not margin.isspace():
        raise NoEdit
    assert function.end_lineno is not None
    _turn_return_into_branch(listing, function.end_lineno)
    listing.add_above(first.lineno, textwrap.indent(start, margin).split("\n"))
    listing.add_below(function.end_lineno, textwrap.indent(end, margin).split("\n"))


def _turn_return_into_branch(listing: Listing, last_line: int) -> None:
    """The usual guard, `if i >= n: return`, would keep its threads from the end."""
    exits = list(listing.find(ast.Return))
    if not exits:
        return
    guard, body = listing.parents[exits[0]], listing.function.body
    is_guard = isinstance(guard, ast.If) and guard in body[:-1] and guard.body == exits and not guard.orelse
    if not is_guard or exits[0].lineno == guard.lineno or any("sync" in last_name(n) for n in listing.find(ast.expr)):  # type: ignore[attr-defined]
        raise NoEdit
    assert isinstance(guard, ast.If)
    listing.wrap(guard.test, "not (", ")")
    listing.remove(exits[0].lineno)
    step = listing.line(exits[0].lineno)[guard.col_offset : exits[0].col_offset]
    for number in range(exits[0].lineno + 1, last_line + 1):
        listing.indent(number, step)
