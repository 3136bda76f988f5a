"""A notebook's cells, by the names that it shows."""

import ast
import inspect
import sys
from typing import Any


def running_shell() -> Any:
    """None outside IPython, and while that is being imported."""
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def _number_of(file: str) -> int | None:
    shell = running_shell()
    label = shell and shell.compile.format_code_name(file)
    return int(label[1].removeprefix("In[").removesuffix("]")) if label and label[1].startswith("In[") else None


def name_of(file: str) -> str:
    """As in IPython's tracebacks. To Python, Jupyter names a cell for a temporary file."""
    number = _number_of(file)
    return file if number is None else f"Cell In[{number}]"


def running_number(shell: Any) -> int:
    """That of the cell whose magic is running."""
    numbers = (_number_of(frame.filename) for frame in inspect.stack(0))
    return int(next((each for each in numbers if each is not None), shell.execution_count))


def run_body(shell: Any, body: str) -> Any:
    """Runs what follows a cell magic's line, and returns the value of its last expression.

    Unlike `shell.run_cell`, this keeps the cell's own number and lines, and lets an exception fail the cell.
    """
    number = running_number(shell)
    # IPython would drop a blank line.
    raw = f"# the magic\n{body}"
    text = shell.transform_cell(raw)
    file = shell.compile.cache(text, number, raw_code=raw)
    tree = shell.transform_ast(shell.compile.ast_parse(text, file))
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
    exec(shell.compile(tree, file, "exec"), shell.user_global_ns, shell.user_ns)
    expression = ast.fix_missing_locations(ast.Expression(last))
    return eval(shell.compile(expression, file, "eval"), shell.user_global_ns, shell.user_ns)
