"""The tree is held to the layers that docs/architecture.md lists."""

import ast
import graphlib
import re
from pathlib import Path

from lanewise import _hooks

ROOT = Path(__file__).parents[1]
SOURCES = [path for folder in ("src", "include", "bindings") for path in (ROOT / folder).rglob("*") if path.is_file()]


def layers():
    """For each folder or header that the table names, its row."""
    table = re.search(r"^\| Layer \|.*?\n\n", (ROOT / "docs/architecture.md").read_text(), re.DOTALL | re.MULTILINE)[0]
    return {ROOT / name: row for row, line in enumerate(table.splitlines()) for name in re.findall(r"`(\S+)`", line)}


LAYERS = layers()


def part_of(path):
    return next((each for each in (path, *path.parents) if each in LAYERS), None)


def includes(path):
    return re.findall(r'^#\s*include ["<](.*)[">]', path.read_text(), re.MULTILINE)


def test_every_source_file_is_in_a_layer():
    assert [path for path in SOURCES if part_of(path) is None] == []
    assert [part for part in LAYERS if not part.exists()] == []


def test_a_file_includes_only_its_own_folder_and_lower_layers():
    wrong = []
    for path in SOURCES:
        for name in includes(path):
            places = ((folder / name).resolve() for folder in (path.parent, ROOT, ROOT / "src", ROOT / "include"))
            theirs = part_of(next((place for place in places if place.is_file()), path))
            if theirs != part_of(path) and LAYERS[theirs] <= LAYERS[part_of(path)]:
                wrong.append(f"{path.relative_to(ROOT)} includes {name}")
    assert wrong == []


def test_nothing_outside_the_python_front_end_includes_its_private_headers():
    inside = ROOT / "src/frontend/python"
    used = {name for path in SOURCES if inside not in path.parents for name in includes(path)}
    public = {f"frontend/python/{name}" for name in ("host.h", "lower.h", "sycl/launch.h")}
    assert {name for name in used if name.startswith("frontend/python/")} == public


def test_llvm_and_python_each_have_one_home():
    def users(pattern):
        return {
            str(part_of(path).relative_to(ROOT))
            for path in SOURCES
            if any(re.match(pattern, name) for name in includes(path))
        }

    compiler = {"src/frontend/cuda", "src/nvcc"}
    assert users("llvm/") - compiler == {"src/codegen/llvm"}
    assert users("clang/") <= compiler
    assert users(r"nanobind/|Python\.h") <= {"bindings", "include/lanewise"}


MODULES = {
    ".".join(path.relative_to(ROOT / "python").with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "python").rglob("*.py")
}


def imports(node):
    """Those inside functions too, but not those that only a type checker follows."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        members = (f"{node.module}.{alias.name}" for alias in node.names)
        yield from (member if member in {*MODULES, "lanewise._core"} else node.module for member in members)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def test_pythons_imports_form_no_circle():
    graph = {
        name: set(imports(ast.parse(path.read_text()))) & MODULES.keys() - {name} for name, path in MODULES.items()
    }
    order = list(graphlib.TopologicalSorter(graph).static_order())  # It raises an error that lists a circle.
    assert order.index("lanewise.types") < order.index("lanewise._kernel") < order.index("lanewise")


def test_the_bindings_reach_the_package_only_through_its_hooks():
    bindings = "".join(path.read_text() for path in SOURCES if path.is_relative_to(ROOT / "bindings"))
    assert re.findall(r'import\w*\([^()]*"lanewise[^()]*\)', bindings) == []
    called = set(re.findall(r'\bhook\("(\w+)"\)', bindings))
    own = {name for name, value in vars(_hooks).items() if getattr(value, "__module__", "") == _hooks.__name__}
    assert own <= called <= vars(_hooks).keys()


def test_one_file_reads_the_environment():
    assert [path for path in SOURCES if re.search(r"\bgetenv\(", path.read_text())] == [
        ROOT / "src/support/settings.cpp"
    ]
