"""Changes to a kernel's syntax tree. Most keep it near enough to valid that typing goes some way."""

import ast
import copy
import keyword
import re

from lanewise._core import intrinsic_names
from lanewise._intrinsic import Intrinsic

MODULES = ("builtins.", "math.", "cmath.", "operator.", "numpy.", "cuda.", "ops.", "sycl.", "pyccel.")
FUNCTIONS = {
    (module + name).replace(".", "_"): Intrinsic(module + name)
    for module in MODULES
    for name in intrinsic_names(module)
}
# libdevice alone has more names than all the others.
CALLED = [name for name in FUNCTIONS for _ in range(1 if "libdevice" in name else 12 if "builtins" in name else 3)]
ATTRIBUTES = [
    name
    for family in ("array.", "number.", "range.", "dtype.", "NdItem.", "Group.", "AtomicRef.")
    for name in intrinsic_names(family)
    if not keyword.iskeyword(name)
]
TYPES = "boolean int8 uint8 int16 int32 uint32 int64 uint64 float16 float32 float64 complex64 complex128".split()
LITERALS = (
    *"0 1 -1 2 3 31 32 33 64 255 1024 2**31 -2**31 2**32 2**62 2**63-1 -2**63 2**63 2**64-1 2**64".split(),
    *"0.0 -0.0 0.5 1e308 1e999 1e999-1e999 5e-324 1j True False None ... () (0,) (1,2.0) ((),()) '' 'x' b'x'".split(),
    *"range(0) range(5,0,-2) slice(None) slice(2**63-1,-2**63,-2**63) cuda.threadIdx cuda.laneid cuda".split(),
    "'%s \\\\ \"??/ */\\0'",
)
VALUES = (
    *"a a.T a[1] a[:0] a[::-1,::2] a[1,1,...] n n.view(uint8) z z.real z[0] r r[0] r.x r[1].y a.shape a.flat".split(),
    *"range(n[2]) (n[1],n[2]) (a[0,0],n) zip(a,n) enumerate(z) slice(n[1],None) cuda.float32x2(1,2)".split(),
    *("n[1] if n[2] else None", "a if n[0] else None", "lambda x: x", "cuda.cg.this_grid()", "ROWS", "RECORD"),
    *("cuda.shared.array((8, 8), float16)", "cuda.local.array(4, int64)", "float32", "abs", "sycl.AtomicRef(n, 1)"),
)
# A, B and C stand for expressions, T for a type and S for a statement.
EXPRESSIONS = (
    *("T(A)", "T(A)", "A[B]", "A[B, C]", "A[B:]", "A[::B]", "A[B:C]", "A[None]", "A[..., B]", "A[::-1]", "A.view(T)"),
    *("(A, B)", "(A, B)[C]", "(*A, B)", "(A, B, C)[::2]", "A if B else C", "A if B else None", "A and B", "A or B"),
    *("not A", "-A", "~A", "A < B <= C", "A == B", "A is B", "A in B", "A in (B, C)", "A(B)", "f'{A} {B}'"),
    *("(new := A)", "(lambda p, q=B: p)(A)", "(lambda *p: p)(A, B)", "(lambda: A)", "cuda.local.array(A, T)"),
    *("cuda.shared.array(A, T)", "cuda.local.array((2, 3), T)", "cuda.shared.array(0, T)", "A.reshape(B, -1)"),
    *(f"A {operator} B" for operator in "+ - * / // % ** << >> & | ^ @".split()),
)
STATEMENTS = (
    *("if A:\n S", "if A:\n S\nelse:\n return", "if A:\n pass\nelse:\n S", "while A:\n S\n break", "while A:\n S"),
    *("for new in A:\n S", "for new in (A, B):\n S", "for new in range(A, B, C):\n S", "for new in range(3):\n S"),
    *("for _ in range(2):\n if A:\n  continue\n S\nelse:\n new = B", "for new, _ in enumerate(A):\n S"),
    *("S\nif A:\n break", "S\nif A:\n continue", "if A:\n return\nS", "S\nreturn A", "S\ncuda.syncthreads()"),
    *("S\nNAME = A", "S\nNAME += A", "S\nNAME, new = A", "S\nNAME, *new = A, B", "S\nif A:\n NAME = B", "S\ndel NAME"),
    *("S\nA[B] = C", "S\nA[:] = B", "S\nA[B] += C", "S\nA.real = B", "S\nprint(A, B)", "S\nassert A, B"),
    *("S\nif A:\n raise ValueError(B)", "def inner(p):\n S\n return p\nnew = inner(A)"),
    "def inner(p):\n return inner(p - 1) + A if p > 0 else B\nNAME = inner(C)\nS",
)
NESTING = 30


def parsed(text):
    return ast.parse(text, mode="eval").body


def any_operation(chance):
    kind, arguments = chance.random(), chance.choice(["A", "A", "A, B", "A, B", "B, A", "A, B, C", "B, A, C"])
    if kind < 0.4:
        return f"{chance.choice(CALLED)}({arguments})"
    if kind < 0.5:
        return f"A.{chance.choice(ATTRIBUTES)}" + chance.choice(["", "()", "(B)"])
    return re.sub(r"\bT\b", chance.choice(TYPES), chance.choice(EXPRESSIONS))


def nested(operation, depth):
    """Deep nesting finds the operations that copy an operand's tree, and so take exponential time."""
    if "f'" in operation or depth == 1:
        return operation
    return re.sub(r"\bA\b", lambda _: f"({nested(operation, depth - 1)})", operation)


def any_value(chance):
    """In terms of the arrays `a`, `n`, `z` and `r`."""
    kind = chance.random()
    if kind < 0.35:
        return f"{chance.choice(TYPES)}({chance.choice(['n[cuda.threadIdx.x]', 'a[1, 1]', '-1', '3'])})"
    return chance.choice(LITERALS if kind < 0.6 else VALUES)


class Filler(ast.NodeTransformer):
    def __init__(self, holes):
        self.holes = holes

    def visit_Name(self, node):
        return self.holes.get(node.id, node)

    def visit_Expr(self, node):
        return self.holes["S"] if getattr(node.value, "id", "") == "S" else self.generic_visit(node)


def places(tree, kind):
    """Each node of that kind that is read or run, with a function that puts a list of others in its place."""
    for parent in (
        (node for statement in tree.body for node in ast.walk(statement)) if kind is ast.expr else ast.walk(tree)
    ):
        for field, value in ast.iter_fields(parent):
            if isinstance(value, kind) and isinstance(getattr(value, "ctx", ast.Load()), ast.Load):
                if field not in ("func", "format_spec") and not isinstance(value, ast.Slice | ast.Starred):
                    yield value, lambda new, parent=parent, field=field: setattr(parent, field, new[0])
            elif isinstance(value, list) and not isinstance(parent, ast.JoinedStr):
                for k, item in enumerate(value):
                    if isinstance(item, kind) and isinstance(getattr(item, "ctx", ast.Load()), ast.Load):
                        yield item, lambda new, value=value, k=k: value.__setitem__(slice(k, k + 1), new)


class Mutator:
    def __init__(self, chance, tree):
        self.chance, self.tree = chance, tree

    def variable(self):
        names = [
            node.id
            for node in ast.walk(self.tree)
            if isinstance(getattr(node, "ctx", 0), ast.Store) and hasattr(node, "id")
        ]
        return ast.Name(
            self.chance.choice([*names, *(each.arg for each in self.tree.args.args)] or ["new"]), ast.Load()
        )

    def operand(self):
        kind, found = self.chance.random(), list(places(self.tree, ast.expr))
        if kind < 0.35 or not found:
            return parsed(self.chance.choice(LITERALS))
        return self.variable() if kind < 0.7 else copy.deepcopy(self.chance.choice(found)[0])

    def fill(self, template, **given):
        holes = {letter: self.operand() for letter in "ABC"}
        holes |= {"NAME": self.variable()} | given
        return Filler(holes).visit(ast.parse(template)).body

    def change_expression(self, node, replace):
        kind = self.chance.random()
        if kind < 0.25:
            return replace([self.operand()])
        template = nested(any_operation(self.chance), NESTING if kind > 0.95 else 1)
        return replace([self.fill(template, A=node)[0].value])

    def change_statement(self, node, replace):
        kind = self.chance.random()
        if kind < 0.1:
            return replace([ast.Pass()])
        if kind < 0.25:
            return replace([node, copy.deepcopy(self.chance.choice(list(places(self.tree, ast.stmt)))[0])])
        if kind < 0.4:
            return replace([node, *self.fill(f"new = {any_operation(self.chance)}\nprint(new)")])
        return replace(self.fill(self.chance.choice(STATEMENTS), S=node))

    def mutate(self):
        expressions = list(places(self.tree, ast.expr))
        if expressions and self.chance.random() < 0.6:
            self.change_expression(*self.chance.choice(expressions))
        else:
            self.change_statement(*self.chance.choice(list(places(self.tree, ast.stmt))))


def mutated(chance, tree):
    """The text of a function that Python accepts."""
    while True:
        mutator = Mutator(chance, copy.deepcopy(tree))
        mutator.tree.decorator_list = []
        for _ in range(chance.choice([1, 1, 1, 2, 3])):
            mutator.mutate()
        try:
            text = ast.unparse(ast.fix_missing_locations(mutator.tree)) + "\n"
            compile(text, "", "exec")
        except (SyntaxError, ValueError, RecursionError):
            continue
        return text
