"""Reads what the user typed: Python, with the few of gdb's spellings that mean nothing else there."""

import ast
import copy
import dataclasses
import os
import re
import warnings

import gdb

_TOKENS = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\$\$?\w*|\w+|&&|\|\||[!=<>:]=|,\s*|.""", re.DOTALL)
_SPELLINGS = {"&&": " and ", "||": " or ", "true": "True", "false": "False", "$_simd_lane": "__cuda__.laneid"}
_DOLLAR = "__dollar"
_MOST_CHARACTERS = 10_000
_CPP_PLACE = re.compile(r"\.(cuh?|cc?|hh?|[ch](pp|xx)|in[cl])(:|$)")
# The program is no Python script, so all its code is C++.
is_executable = bool(os.environ.get("LANEWISE_DEBUG_CPP"))


class NotPython(Exception):
    """Then it is left to gdb's own parser."""


def names_cpp(place: str) -> bool:
    """Whether expressions are gdb's own at `place`, which is a file's name, or that and more after a colon."""
    return is_executable or bool(_CPP_PLACE.search(place))


def is_cpp(symtab: gdb.Symtab | None) -> bool:
    try:
        return names_cpp(symtab.filename if symtab is not None else "")
    except UnicodeDecodeError as error:
        return names_cpp(os.fsdecode(error.object))


def is_in_cpp() -> bool:
    """Of the selected frame."""
    return is_cpp(gdb.selected_frame().find_sal().symtab if gdb.selected_thread() else None)


def _tokens(text: str) -> list[tuple[str, str]]:
    """Each with the innermost bracket that is open around it, if any."""
    brackets, found = [""], []
    for token in _TOKENS.findall(text):
        if token in (")", "]", "}") and brackets[1:]:
            brackets.pop()
        found.append((token, brackets[-1]))
        if token in ("(", "[", "{"):
            brackets.append(token)
    return found


def _joined(tokens: list[tuple[str, str]]) -> str:
    return "".join(token for token, _ in tokens).strip()


def split(text: str, separator: str) -> tuple[str, str] | None:
    """At the first `separator` that is outside all brackets and strings."""
    tokens = _tokens(text)
    if (separator, "") not in tokens:
        return None
    at = tokens.index((separator, ""))
    return _joined(tokens[:at]), _joined(tokens[at + 1 :])


def split_condition(text: str) -> tuple[str, str]:
    """Takes "a[i] if i > 3" apart. An `if` that has its `else` is Python's."""
    tokens = _tokens(text)
    ifs = [at for at, token in enumerate(tokens) if token == ("if", "")]
    if len(ifs) <= tokens.count(("else", "")):
        return text.strip(), ""
    ends = [*ifs[1:], len(tokens)]
    at = next(at for at, end in zip(ifs, ends) if ("else", "") not in tokens[at:end])
    return _joined(tokens[:at]), _joined(tokens[at + 1 :])


def for_gdb(text: str) -> str:
    """Turns `a[i, j]` into `a[i][j]`. In gdb's own syntax that comma would drop `i`."""
    return "".join("][" if token[0] == "," and around == "[" else token for token, around in _tokens(text))


def _literal(value: gdb.Value) -> str:
    shown = value.type.strip_typedefs()
    if shown.code == gdb.TYPE_CODE_BOOL:
        return str(bool(value))
    if shown.code == gdb.TYPE_CODE_INT:
        return f"__np__.{'int' if shown.is_signed else 'uint'}{8 * shown.sizeof}({int(value)})"
    if shown.code == gdb.TYPE_CODE_FLT:
        number = re.sub("inf|nan", r"__np__.\g<0>", repr(float(value)))
        return f"__np__.float{8 * shown.sizeof}({number})"
    raise NotPython(f"a value of type {value.type} has no meaning in a kernel")


@dataclasses.dataclass
class Parsed:
    tree: ast.expr
    dollars: dict[str, str]  # The names that stand for gdb's own variables, such as `$1`.

    def source(self, node: ast.expr | None = None) -> str:
        """Plain Python, with the present values of gdb's variables."""
        dollars = self.dollars

        class Substitute(ast.NodeTransformer):
            def visit_Name(self, name: ast.Name) -> ast.expr:
                if name.id not in dollars:
                    return name
                return ast.parse(_literal(gdb.parse_and_eval(dollars[name.id])), mode="eval").body

        return ast.unparse(Substitute().visit(copy.deepcopy(node or self.tree)))


def parse(text: str) -> Parsed:
    if len(text) > _MOST_CHARACTERS:
        raise gdb.GdbError(f"An expression may have at most {_MOST_CHARACTERS} characters.")
    if re.search(r"(\+\+|--)\$|\$\w+\s*\(", text):
        raise NotPython("it changes one of gdb's variables, or calls one of its functions")
    dollars: dict[str, str] = {}
    pieces = []
    for token, _ in _tokens(text):
        if token[0] == "$" and token not in _SPELLINGS:
            dollars[name := f"{_DOLLAR}{len(dollars)}"] = token
            pieces.append(name)
        else:
            pieces.append(" not " if token == "!" else _SPELLINGS.get(token, token))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Parsed(ast.parse("".join(pieces).strip(), mode="eval").body, dollars)
    except SyntaxError as error:
        raise NotPython(error.msg) from None
    except (RecursionError, MemoryError):
        raise gdb.GdbError("The expression nests too deeply.") from None
