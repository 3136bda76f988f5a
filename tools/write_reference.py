"""Writes docs/commands.md from the argument parser, and docs/python-api.md from docstrings."""

import argparse
import dataclasses
import importlib
import inspect
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lanewise import types
from lanewise.cli import build_parser
from lanewise.cuda._streams import Event, Stream
from lanewise.cuda._vector import Vector

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- `make reference` writes this page from {}. Edit those. -->"
# Each module, and the page that explains it.
MODULES = {
    "lanewise": "runtime.md",
    "lanewise.cuda": "guide.md",
    "lanewise.cuda.random": "language.md#built-in-functions",
    "lanewise.checker": "checking.md",
    "lanewise.inspector": "inspecting.md",
    "lanewise.trace": "tracing.md",
    "lanewise.layout": "layouts.md",
    "lanewise.ops": "layouts.md#operations-in-kernels",
    "lanewise.solvers": "solving.md",
    "lanewise.sycl": "spellings.md",
    "lanewise.pyccel": "spellings.md#pyccel",
}
# Classes that a module's functions return, and that it has no name for.
RETURNED = {"lanewise.cuda": {"Event": Event, "Stream": Stream}}


def indented(text: str, depth: int) -> str:
    return "\n".join(" " * depth + line if line else "" for line in text.splitlines())


def as_markdown(text: str) -> str:
    """Outside code, what Markdown would take for markup is escaped."""
    parts = re.split(r"(`[^`]*`|^ {4}.*)", text, flags=re.MULTILINE)
    return "".join(part if k % 2 else re.sub(r"([<*]|__|(?<=\])\()", r"\\\1", part) for k, part in enumerate(parts))


def cell(text: str) -> str:
    return as_markdown(text).replace("|", r"\|")


def spelling(action: argparse.Action) -> str:
    value = action.metavar or ("{" + ",".join(action.choices) + "}" if action.choices else action.dest.upper())
    value = "" if action.nargs == 0 else value if isinstance(value, str) else " ".join(value)
    return f"{', '.join(action.option_strings)} {value}".strip()


def options_table(parser: argparse.ArgumentParser) -> Iterator[str]:
    rows = [
        f"| `{spelling(action)}` | {cell(action.help[0].upper() + (action.help % vars(action))[1:])} |"
        for action in parser._actions
        if action.help and action.dest != "help"
    ]
    if rows:
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])


def commands_page() -> Iterator[str]:
    root = build_parser()
    yield from ("# Commands", NOTICE.format("the modules of python/lanewise/cli"))
    yield (
        "`lanewise COMMAND --help` prints the same. Where a command runs a program, its own options go before the\n"
        "program, and whatever follows goes to the program. Before any command, `lanewise` itself takes these:"
    )
    yield from options_table(root)
    for name, command in root.get_default("commands_by_name").items():
        details, _, examples = command.epilog.partition("examples:\n")
        yield from (f"## lanewise {name}", as_markdown(command.description))
        yield indented(re.sub(r"(?<=\S)(  +)", r"\1# ", examples), 2)
        yield re.sub(r"^  (\w+) +", r"- `\1`: ", details.strip().replace(":\n", ":\n\n"), flags=re.MULTILINE)
        yield from options_table(command)


def without_types(signature: str, defaults: Sequence[object]) -> str:
    """Of a signature as nanobind writes it, where a backslash and a number stand for each default."""
    text, count = signature[signature.index("(") :].rpartition(" -> ")[0], 1
    while count:
        text, count = re.subn(r"\[[^][]*\]", "", text)
    text = re.sub(r": [^,=)]*(= )?", lambda found: "=" if found[1] else "", text)
    return re.sub(r"\\=?(\d+)", lambda found: repr(defaults[int(found[1])]), text)


def describe(value: Any) -> tuple[str, str]:
    """Its parameters, if it is called, and its docstring."""
    value = getattr(value, "fget", value)
    if hasattr(value, "__nb_signature__"):
        signature, doc, defaults = value.__nb_signature__[0]
        parameters = without_types(signature, defaults)
    else:
        doc = (Vector if isinstance(value, Vector) else value).__doc__
        try:
            bare = inspect.signature(value).parameters.values()
            parameters = str(inspect.Signature([each.replace(annotation=each.empty) for each in bare]))
        except (TypeError, ValueError):
            parameters = ""
    parameters = re.sub(r"=(<[^>]*>|Ellipsis)", "=...", re.sub(r"^\(self(, /)?(, )?", "(", parameters))
    parameters = parameters.replace(str(0xFFFFFFFF), "0xFFFFFFFF")
    is_telling = parameters != "(*arguments, **keywords)" and not isinstance(value, type | Vector)
    return parameters if is_telling else "", inspect.cleandoc(doc or "")


def is_ours(value: Any) -> bool:
    owner = value if inspect.isclass(value) or inspect.isfunction(value) else type(value)
    return (owner.__module__ or "").startswith("lanewise") or hasattr(value, "__nb_signature__")


def listing(values: dict[str, Any]) -> Iterator[str]:
    """Names that have one docstring share an entry, and those that have none come last."""
    groups: dict[str, list[str]] = {}
    for name, value in values.items():
        value = getattr(value, "__func__", value)
        parameters, doc = describe(value) if isinstance(value, property) or is_ours(value) else ("", "")
        if own := re.match(rf"{name}(\(.*?\)): (.*)", doc, re.DOTALL):
            parameters, doc = own[1], own[2][0].upper() + own[2][1:]
        groups.setdefault(doc, []).append(f"`{name}{'' if isinstance(value, property) else parameters}`")
    bare = groups.pop("", [])
    yield "\n".join(f"- {', '.join(names)}\\\n{indented(as_markdown(doc), 2)}" for doc, names in groups.items())
    yield f"It {'also has' if groups else 'has'} {', '.join(bare)}." if bare else ""


def class_section(name: str, kind: type) -> Iterator[str]:
    owners = [each for each in reversed(kind.__mro__) if is_ours(each)]
    fields = dict.fromkeys(field for owner in owners for field in inspect.get_annotations(owner))
    members = {key: value for owner in owners for key, value in sorted(vars(owner).items())}
    parameters = describe(kind.__init__)[0] if is_ours(kind.__init__) and not dataclasses.is_dataclass(kind) else "()"
    yield f"### {name}"
    yield f"`{kind.__name__}{parameters}`" if parameters != "()" else ""
    yield as_markdown(inspect.cleandoc(kind.__doc__ or ""))
    yield from listing({key: value for key, value in (fields | members).items() if not key.startswith("_")})


def module_section(name: str, page: str, seen: set[type]) -> Iterator[str]:
    module = importlib.import_module(name)
    names = getattr(module, "__all__", None) or [each for each in dir(module) if not each.startswith("_")]
    public = {each: getattr(module, each) for each in sorted(names, key=str.lower) if each not in types.__all__}
    public = {each: value for each, value in public.items() if is_ours(value)} | RETURNED.get(name, {})
    classes = [each for each, value in public.items() if inspect.isclass(value) and not issubclass(value, Exception)]
    yield f"## {name}"
    yield f"{as_markdown(inspect.cleandoc(module.__doc__ or ''))} [The manual]({page}) has examples."
    yield from listing({each: value for each, value in public.items() if each not in classes})
    for each in classes:
        if public[each] not in seen:
            seen.add(public[each])
            yield from class_section(f"{name.removeprefix('lanewise.')}.{each}", public[each])


def python_page() -> Iterator[str]:
    yield from ("# The Python API", NOTICE.format("the docstrings of the package"))
    yield (
        "`help()` and your editor show the same, with types. `lanewise` is usually imported as `lw`. The types of\n"
        "numbers, such as `float32`, and the functions of `math` and `cuda.libdevice` are in\n"
        "[the kernel language](language.md)."
    )
    seen: set[type] = set()
    for name, page in MODULES.items():
        yield from module_section(name, page, seen)


def pages() -> dict[Path, str]:
    parts = {"commands.md": commands_page(), "python-api.md": python_page()}
    return {DOCS / name: "\n\n".join(filter(None, blocks)) + "\n" for name, blocks in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
