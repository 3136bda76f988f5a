"""Gives the value of a Python expression in a kernel's frame.

A variable or a part of one is found here, so that it has an address. All else is compiled and run by the program, with
the compiler that made the kernel, so no rule of typing or arithmetic is written a second time.
"""

import ast
import contextlib
import difflib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import gdb

from . import syntax
from .syntax import NotPython, Parsed
from .values import Array, Tuple, as_value, checked, name_of, quiet_indexing, reason_for, result_type, take_apart
from .warp import Warp, identify, is_kernel_symtab, read_json, selected_kernel_frame, set_register

Outcome = gdb.Value | gdb.GdbError
_Result = TypeVar("_Result")

# While the program runs for an expression, gdb's hooks and events go off as for a stop.
is_calling = False


class _Computed(Exception):
    """It is no variable, nor a part of one."""


def variables_of(frame: gdb.Frame) -> dict[str, gdb.Symbol]:
    found: dict[str, gdb.Symbol] = {}
    block: gdb.Block | None = frame.block()
    while block is not None:
        found = {each.name: each for each in block if each.is_variable or each.is_argument} | found
        block = None if block.function else block.superblock
    return found


def _element_type(name: str) -> gdb.Type:
    if not name.startswith("record("):
        return result_type(name)
    frame = gdb.selected_frame()
    for symbol in variables_of(frame).values():
        if isinstance(array := take_apart(symbol.value(frame)), Array) and array.type_name.startswith(name):
            return array.data.type.target()
    raise gdb.GdbError("No array in this frame has such records. Ask for one field.")


def decode(described: dict[str, Any]) -> gdb.Value:
    """A value as `Evaluator::result` in the core gives it."""
    if "error" in described:
        raise gdb.GdbError(described["error"])
    if "number" in described:
        return gdb.Value(bytes.fromhex(described["bytes"]), result_type(described["number"]))
    if "tuple" in described:
        return as_value(Tuple([decode(item) for item in described["tuple"]], described["names"], described["type"]))
    if "array" not in described:
        return as_value(None)
    data = gdb.Value(described["data"]).cast(_element_type(described["array"]).pointer())
    if not described["shape"]:
        return data.dereference()
    return as_value(Array(data, described["shape"], described["strides"], described["type"]))


def attempt(action: Any, *arguments: Any) -> Outcome:
    try:
        value: gdb.Value = action(*arguments)
    except gdb.GdbError as error:
        return error
    return value


def _call_program(warp: Warp) -> None:
    global is_calling
    selected, sp = gdb.selected_frame(), int(gdb.newest_frame().read_register("sp"))
    warp["answer"] = 0
    is_calling = True
    try:
        set_register("$rsp", int(warp["call_stack"]))
        warp["ask"].dereference()()
    except gdb.error as error:
        # On a processor with AMX, gdb 13 fails at the very end, to restore registers that the call has kept anyway.
        if not int(warp["answer"]):
            raise gdb.GdbError(str(error)) from None
    finally:
        is_calling = False
        # If the call was interrupted, the thread is still inside it.
        if gdb.selected_thread() and int(gdb.newest_frame().read_register("sp")) == int(warp["call_stack"]):
            set_register("$rsp", sp)
            selected.select()


def ask(source: str, lanes: Sequence[int] | None) -> list[Outcome | None]:
    """Has the program evaluate it in some lanes, or in the whole block. None is for a thread without such a frame."""
    frame = selected_kernel_frame()
    if frame is None:
        raise gdb.GdbError("The selected frame is not a kernel's.")
    warp = Warp()
    question: dict[str, Any] = {"text": source, **identify(frame)}
    if lanes is not None:
        question["lanes"] = sum(1 << lane for lane in lanes)
    warp["question"] = json.dumps(question).encode() + b"\0"
    _call_program(warp)
    answer = read_json(warp["answer"])
    if unknown := re.match(r"the name '(\w+)' is not defined(.*)", answer.get("error", ""), re.DOTALL):
        similar = difflib.get_close_matches(unknown[1], variables_of(gdb.selected_frame()), 1, 0.8)
        advice = f"\nhelp: did you mean '{similar[0]}'?" if similar and "debugger" not in unknown[2] else unknown[2]
        raise gdb.GdbError(f'No symbol "{unknown[1]}" in current context.{advice}')
    if "error" in answer:
        raise gdb.GdbError(answer["error"])
    return [None if each is None else attempt(decode, each) for each in answer["values"]]


def compute(source: str) -> gdb.Value:
    """In the lane in focus."""
    (value,) = ask(source, [Warp().focus])
    if isinstance(value, gdb.GdbError):
        raise value
    assert value is not None
    return value


def _variable(name: str) -> gdb.Value:
    frame = gdb.selected_frame()
    symbol = variables_of(frame).get(name) or gdb.lookup_static_symbol(name)
    if symbol is None or symbol.is_function or not is_kernel_symtab(symbol.symtab):
        raise _Computed
    return symbol.value(frame)


def _field(owner: gdb.Value, name: str) -> gdb.Value:
    whole = take_apart(owner)
    if isinstance(whole, Tuple) and name in whole.names:
        return whole.items[whole.names.index(name)]
    if owner.type.code == gdb.TYPE_CODE_REF:
        owner = owner.referenced_value()
    shown = owner.type.strip_typedefs()
    if shown.code != gdb.TYPE_CODE_STRUCT or name not in [field.name for field in shown.fields()]:
        raise _Computed
    return owner[name]


def _item(owner: gdb.Value, index: gdb.Value) -> gdb.Value:
    whole = take_apart(owner)
    if isinstance(indices := take_apart(index), Tuple) and not isinstance(whole, Tuple):
        for each in indices.items:
            owner = _item(owner, each)
        return owner
    if isinstance(whole, Array):
        return as_value(whole.item(checked(index, whole.shape[0], "an axis")))
    if isinstance(whole, Tuple):
        return whole.items[checked(index, len(whole.items), "a tuple")]
    if owner.type.code == gdb.TYPE_CODE_ARRAY:
        return owner[checked(index, owner.type.range()[1] + 1, "an axis")]
    if owner.type.code == gdb.TYPE_CODE_PTR:
        return owner[int(index)]
    raise _Computed


def _is_index(node: ast.expr) -> bool:
    """Whether it may be integers, and not a slice, an ellipsis, a new axis or a field's name."""
    if isinstance(node, ast.Tuple):
        return all(map(_is_index, node.elts))
    return type(node.value) is int if isinstance(node, ast.Constant) else not isinstance(node, ast.Slice | ast.Starred)


def _find(parsed: Parsed, node: ast.expr) -> gdb.Value:
    match node:
        case ast.Name(id=name):
            return gdb.parse_and_eval(parsed.dollars[name]) if name in parsed.dollars else _variable(name)
        case ast.Attribute(value=owner, attr=name):
            return _field(_find(parsed, owner), name)
        case ast.Subscript(value=owner, slice=index) if _is_index(index):
            return _item(_find(parsed, owner), _index(parsed, index))
    raise _Computed


def _index(parsed: Parsed, node: ast.expr) -> gdb.Value:
    match node:
        case ast.Tuple(elts=items):
            return as_value(Tuple([_index(parsed, item) for item in items], []))
        case ast.Constant(value=int() as number) if number < 2**63:
            return gdb.Value(number)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as number)) if number < 2**63:
            return gdb.Value(-number)
    return _evaluate(parsed, node)


def _evaluate(parsed: Parsed, node: ast.expr) -> gdb.Value:
    with contextlib.suppress(_Computed):
        return _find(parsed, node)
    return compute(parsed.source(node))


def by_gdb(text: str) -> gdb.Value:
    """In gdb's own syntax."""
    is_python = selected_kernel_frame() and not syntax.is_in_cpp()
    try:
        with quiet_indexing():
            value = gdb.parse_and_eval(syntax.for_gdb(text) if is_python else text)
    except gdb.error as error:
        raise gdb.GdbError(reason_for(error)) from None
    if syntax.is_in_cpp() and selected_kernel_frame():
        try:
            value.fetch_lazy()  # While the focus is on its lane.
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
    if name_of(value.type) == "lanewise_array":
        return as_value(take_apart(value))
    return value


def as_python(text: str) -> Parsed:
    """Raises `NotPython` for what is gdb's to evaluate."""
    if selected_kernel_frame() is None or syntax.is_in_cpp() or re.match(r"\W*sizeof\b", text):
        raise NotPython
    return syntax.parse(text)


def evaluate(text: str) -> gdb.Value:
    """In the selected frame and the lane in focus. Outside kernels it is gdb's own syntax. Raises `gdb.GdbError`."""
    try:
        if selected_kernel_frame() and (run := syntax.split(text, "@")):
            first, count = evaluate(run[0]), int(evaluate(run[1]))
            if first.address is None or count < 1:
                raise gdb.GdbError("`@` takes an element and a count, as in: a[8]@4")
            return first.address.cast(first.type.array(count - 1).pointer()).dereference()
        parsed = as_python(text)
        return _evaluate(parsed, parsed.tree)
    except NotPython:
        return by_gdb(text)
    except gdb.error as error:
        raise gdb.GdbError(str(error)) from None


def _each_lane(text: str, lanes: Sequence[int]) -> Iterator[Outcome]:
    with Warp().visit(lanes) as visited:
        for _ in visited:
            yield attempt(evaluate, text)


def in_lanes(text: str, lanes: Sequence[int]) -> list[Outcome]:
    with contextlib.suppress(NotPython):
        parsed = as_python(text)
        if not isinstance(parsed.tree, ast.Name) and not syntax.split(text, "@"):
            return [each for each in ask(parsed.source(), lanes) if each is not None]
    return list(_each_lane(text, lanes))


def unless_all_failed(outcomes: list[_Result]) -> list[_Result]:
    if not any(isinstance(each, gdb.Value) for each in outcomes):
        for error in outcomes:
            if isinstance(error, gdb.GdbError):
                raise error
    return outcomes
