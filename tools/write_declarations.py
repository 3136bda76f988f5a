"""Writes the modules that declare cuda.libdevice, cuda.fp16, cuda.bf16 and the vector types, for editors and `help`.

The names are the rows of the compiler's table of intrinsics. It tells their parameters and types by compiling a call.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from lanewise import CompileError, cuda
from lanewise._core import intrinsic_names
from lanewise._intrinsic import Intrinsic

PACKAGE = Path(__file__).parents[1] / "python/lanewise/cuda"
NOTICE = "# `make reference` writes this file with tools/write_declarations.py. Edit that."
LIBRARY = '''"""{doc}"""
{notice}
# mypy: disable-error-code="empty-body"

from lanewise._intrinsic import in_kernels, missing_from
{more}
globals()["__getattr__"] = missing_from("cuda.{module}")  # Type checkers, which do not see this, catch a wrong name.
'''
LIBRARIES = {
    "libdevice": (
        "NVIDIA's libdevice for kernels. A name says its types: `sinf` takes a float32, `sin` a float64.",
        "",
    ),
    "fp16": ("Half-precision functions for kernels: `hadd`, `hfma`, `hlt`, `hsqrt` and the rest.", ""),
    "bf16": (
        "bfloat16 for kernels: `hadd`, `hfma_relu`, `hsqrt`, conversions such as `float32_to_bfloat16_rz`, and more.",
        "from lanewise.types import bfloat16 as bfloat16\n\nnv_bfloat16 = bfloat16\n",
    ),
}

# By the name without the marks of its types. The braces stand for the parameters.
# fmt: off
MEANINGS = {
    "add": "`{} + {}`", "sub": "`{} - {}`", "mul": "`{} * {}`", "div": "`{} / {}`", "fdivide": "`{} / {}`",
    "neg": "`-{}`", "rcp": "`1 / {}`", "fma": "`{} * {} + {}`, rounded once", "pow": "`{} ** {}`", "powi": "`{} ** {}`",
    "eq": "`{} == {}`", "ne": "`{} != {}`", "lt": "`{} < {}`", "le": "`{} <= {}`", "gt": "`{} > {}`",
    "ge": "`{} >= {}`",
    "abs": "The magnitude", "min": "The smaller", "max": "The larger", "fdim": "`max({} - {}, 0)`",
    "copysign": "`{}` with the sign of `{}`", "saturate": "The nearest number from 0 to 1",
    "sqrt": "The square root", "rsqrt": "`1 / sqrt({})`", "cbrt": "The cube root", "rcbrt": "`1 / cbrt({})`",
    "hypot": "The length of the vector `({}, {})`",
    "exp": "`e ** {}`", "exp2": "`2 ** {}`", "exp10": "`10 ** {}`", "expm1": "`exp({}) - 1`, accurate near 0",
    "log": "The natural logarithm", "log2": "The logarithm to base 2", "log10": "The logarithm to base 10",
    "log1p": "`log(1 + {})`, accurate near 0", "logb": "The binary exponent",
    "ldexp": "`{} * 2 ** {}`", "scalbn": "`{} * 2 ** {}`", "frexp": "The mantissa and the binary exponent",
    "modf": "The fraction and the whole part", "nextafter": "The next number after `{}` towards `{}`",
    "fmod": "What is left of `{} / {}` if the quotient is truncated",
    "remainder": "What is left of `{} / {}` if the quotient is rounded to the nearest",
    "floor": "The whole number at or below", "ceil": "The whole number at or above", "trunc": "The whole part",
    "round": "The nearest whole number, with ties away from 0", "rint": "The nearest whole number, with ties to even",
    "nearbyint": "The nearest whole number, with ties to even",
    "sincos": "The sine and the cosine", "sinpi": "`sin(pi * {})`", "cospi": "`cos(pi * {})`",
    "sincospi": "The sine and the cosine of `pi * {}`", "atan2": "The angle of the point `({1}, {0})`",
    "erf": "The error function", "erfc": "`1 - erf({})`", "erfinv": "The inverse of `erf`",
    "erfcinv": "The inverse of `erfc`", "normcdf": "The standard normal distribution function",
    "normcdfinv": "The inverse of `normcdf`", "tgamma": "The gamma function",
    "lgamma": "The logarithm of the gamma function's magnitude",
    "isnan": "Nonzero for a NaN", "isinf": "Nonzero for an infinity", "isfinite": "Nonzero for a finite number",
    "finite": "Nonzero for a finite number", "signbit": "Nonzero if the sign bit is set",
    "popc": "The number of bits that are set", "clz": "The number of zero bits above the highest one",
    "ffs": "The position of the lowest bit that is set, from 1", "brev": "The bits in reverse order",
    "hadd": "The mean, rounded down", "rhadd": "The mean, rounded up", "sad": "`abs({} - {}) + {}`",
    "mul24": "The product of the low 24 bits of each", "mulhi": "The high half of the product",
    "mul64hi": "The high half of the product", "hiloint2double": "The float whose high and low words are `{}` and `{}`",
    "double2hiint": "The high word of the bits", "double2loint": "The low word of the bits",
}
ENDINGS = {
    "rn": ", rounded to the nearest", "rz": ", rounded towards 0", "rd": ", rounded down", "ru": ", rounded up",
    "sat": ", held between 0 and 1", "relu": ", or 0 if that is negative", "nan": ", or NaN if either is", "approx": "",
}
C_NAMES = {"char": "int8", "short": "int16", "int": "int32", "long": "int64", "longlong": "int64"}
# fmt: on
for stem, words in {"sin": "sine", "cos": "cosine", "tan": "tangent"}.items():
    MEANINGS |= {stem: f"The {words}", f"a{stem}": f"The inverse {words}"}
    MEANINGS |= {f"{stem}h": f"The hyperbolic {words}", f"a{stem}h": f"The inverse hyperbolic {words}"}
for stem, words in {"j": "first", "y": "second"}.items():
    MEANINGS |= {f"{stem}{order}": f"The Bessel function of the {words} kind and order {order}" for order in (0, 1)}
C_NAMES |= {f"u{name}": f"u{element}" for name, element in C_NAMES.items()} | {"float": "float32", "double": "float64"}


def meaning(module: str, name: str) -> str:
    stem, _, ending = name.rpartition("_")
    stem, ending = (stem, ENDINGS[ending]) if ending in ENDINGS else (name, "")
    if "_as_" in stem:
        return "The same bits as another type"
    stem = stem.removeprefix("fast_" if module == "libdevice" else "h")
    for start in ("", "f", "d", "ll", "u", "ull"):
        for end in ("", "f", "d", "ll"):
            if known := MEANINGS.get(stem.removeprefix(start).removesuffix(end)):
                ending = ending.replace("rounded ", "") if stem.startswith("fma") else ending
                return known + ending + (", taking the integers as unsigned" if start.startswith("u") else "")
    if re.search(r"_to_|[a-z]2[a-z]", stem):
        return "The number as another type" + ending
    raise KeyError(f"MEANINGS lacks cuda.{module}.{name}")


def ir_of_call(row: Intrinsic, parameters: list[str], argument: object) -> str:
    scope = {"row": row}
    exec(f"def call({', '.join(parameters)}):\n    result = row({', '.join(parameters)})\n    print(result)", scope)
    return cuda.jit(scope["call"]).source("ir", *[argument] * len(parameters))


def parameters_of(row: Intrinsic) -> list[str]:
    try:
        ir_of_call(row, [], None)
    except CompileError as error:
        return re.findall(r"it is called as .*\((.*)\)", str(error))[0].split(", ")
    return []


def annotation(types: str) -> str:
    names = ["bool" if each == "bool" else "float" if "float" in each else "int" for each in re.findall(r"\w+", types)]
    return names[0] if len(names) == 1 else f"tuple[{', '.join(names)}]"


def converted_to(ir: str, parameter: str) -> str:
    found = re.search(rf"convert\.(\w+)\({parameter}%\d+\)", ir)
    return found[1] if found else ""


def declaration(module: str, name: str) -> str:
    row = Intrinsic(f"cuda.{module}.{name}")
    parameters = parameters_of(row)
    ir = ir_of_call(row, parameters, 1 if module == "bf16" else True)
    if module == "bf16":  # The IR has no such type to convert to.
        types = [re.split("_to_|_as_", name)[0] if re.search("_to_|_as_", name) else "bfloat16"] * len(parameters)
    else:
        # A boolean's conversion to an integer merges with the next conversion, and a float's does not.
        from_float = [converted_to(ir_of_call(row, parameters, 0.5), each) for each in parameters]
        types = [kind if "int" in kind else converted_to(ir, each) for each, kind in zip(parameters, from_float)]
    result = re.findall(r'local "result": (.*?) = ', ir)[0].replace('("<bfloat16>": float32)', "bfloat16")
    declared = ", ".join(f"{each}: {annotation(kind)}" for each, kind in zip(parameters, types, strict=True))
    doc = f"{meaning(module, name).format(*parameters)}: ({', '.join(types)}) -> {result}."
    return f'\n\n@in_kernels\ndef {name}({declared}) -> {annotation(result)}:\n    """{doc}"""\n'


def library(module: str) -> Iterator[str]:
    doc, more = LIBRARIES[module]
    yield LIBRARY.format(doc=doc, notice=NOTICE, more=more, module=module)
    yield from (declaration(module, name) for name in intrinsic_names(f"cuda.{module}."))


def vectors() -> Iterator[str]:
    yield f'"""`float32x4` and its like, also under CUDA C\'s names such as `float4`."""\n{NOTICE}\n\n'
    yield "from lanewise.cuda import _vector\n\n"
    for element in dict.fromkeys(C_NAMES.values()):
        for count in intrinsic_names(f"cuda.{element}x"):
            name, aliases = f"{element}x{count}", [each + count for each in C_NAMES if C_NAMES[each] == element]
            arguments = ", ".join(f'"{each}"' for each in (name, *aliases))
            doc = f'"""{cuda._vector.describe(name)}"""\n'
            kind = f'"_vector.Vector[_vector.Of{count}[{annotation(element)}]]"'  # Text keeps the import quick.
            yield f"{name}: {kind} = _vector.Vector({arguments})\n{doc}"
            yield from (f"{alias} = {name}\n{doc}" for alias in aliases)


def modules() -> dict[Path, str]:
    parts = {f"{module}.py": library(module) for module in LIBRARIES} | {"_vectors.py": vectors()}
    return {PACKAGE / name: "".join(lines) for name, lines in parts.items()}


if __name__ == "__main__":
    for path, text in modules().items():
        path.write_text(text)
