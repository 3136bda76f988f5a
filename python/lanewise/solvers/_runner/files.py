"""Reading a system from a user's file."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

_NUMBER = {
    "integer": rb"[-+]?\d+",
    "real": rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|nan|inf|infinity)",
}
# Files round their values, but both triangles alike. This allows for sums in float32 that were taken in two orders.
_SYMMETRY_TOLERANCE = 1e-6


class BadFile(Exception):
    """Its message names the cause."""


def read_system(path: Path) -> tuple[Any, Any]:
    """The matrix, dense or as compressed rows, and b if the file has one. The content tells the kind of file."""
    try:
        with path.open("rb") as file:
            magic = file.peek(8)
            if magic.startswith(b"\x93NUMPY"):
                matrix, b = np.load(path, mmap_mode="r"), None
            elif magic.startswith(b"PK"):
                matrix, b = _read_archive(file)
            else:
                content = gzip.decompress(file.read()) if magic.startswith(b"\x1f\x8b") else file.read()
                matrix, b = _read_matrix_market(content), None
    except OSError as error:
        raise BadFile(error.strerror or str(error)) from None
    except ImportError:
        raise BadFile("reading it needs SciPy\nhelp: pip install 'lanewise[solvers]'") from None
    except (ValueError, EOFError, KeyError, OverflowError, zipfile.BadZipFile, zlib.error) as error:
        raise BadFile(f"it is not valid, or is cut short: {error}") from None
    _check(matrix, b)
    return matrix, b


def _read_archive(file: io.BufferedReader) -> tuple[Any, Any]:
    archive = np.load(file)
    if {"format", "shape", "data"} <= set(archive):
        from scipy import sparse

        file.seek(0)
        matrix = sparse.load_npz(file)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
        return matrix.tocsr(), None
    arrays = {name: value for name, value in archive.items() if isinstance(value, np.ndarray)}
    matrices = ["A"] if "A" in arrays else [name for name, value in arrays.items() if value.ndim == 2 and name != "b"]
    if len(matrices) != 1:
        raise BadFile(f"it must hold one matrix, or one named A, but holds {', '.join(archive) or 'nothing'}")
    return arrays[matrices[0]], arrays.get("b")


def _read_matrix_market(content: bytes) -> Any:
    from scipy import io as scipy_io

    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    if content.startswith(b"ustar", 257):
        raise BadFile("it is a tar archive\nhelp: unpack it, and name the .mtx file inside")
    if not content.strip():
        raise BadFile("it is empty")
    if not content.lstrip().lower().startswith(b"%%matrixmarket"):
        start = content[:30].partition(b"\n")[0].decode(errors="replace")
        raise BadFile(f"it is not .npy, .npz or Matrix Market, which starts with %%MatrixMarket, but starts {start!r}")
    content = b"%%MatrixMarket" + content.lstrip()[len(b"%%MatrixMarket") :]
    rows, columns, entries, layout, field, symmetry = scipy_io.mminfo(io.BytesIO(content))
    if field in ("complex", "pattern"):
        raise BadFile(f"it is a {field} matrix, and the solvers need real values")
    _check_square((rows, columns))
    header, body = _strict_parts(content, layout, field)
    _check_count(body, rows, entries, layout, symmetry)
    matrix = scipy_io.mmread(io.BytesIO(header + body), spmatrix=False)
    if layout == "array":
        return matrix
    compressed = matrix.tocsr()
    offsets = np.sign(matrix.col[:entries] - matrix.row[:entries])
    if symmetry != "general" and compressed.nnz < matrix.nnz and 1 in offsets and -1 in offsets:
        raise BadFile(f"it says {symmetry}, but lists both triangles\nhelp: keep one, or write general in line 1")
    return compressed


def _strict_parts(content: bytes, layout: str, field: str) -> tuple[bytes, bytes]:
    """The header and the entries. SciPy reads as much of a line as it can, and so would take 1,5 and 1D3 for 1."""
    header = re.match(rb"(?:[ \t]*(?:%.*)?\n)*.*\n", content)
    start = header.end() if header else 0
    position = rb"\d+[ \t]+\d+[ \t]+" if layout == "coordinate" else b""
    entry = position + _NUMBER["integer" if "integer" in field else "real"]
    if wrong := re.compile(rb"^(?![ \t]*(?:%b[ \t]*|%%.*)?$).+" % entry, re.MULTILINE | re.IGNORECASE).search(
        content, start
    ):
        line = content.count(b"\n", 0, wrong.start()) + 1
        expected = f"{'a row, a column and ' * bool(position)}one {field} number"
        raise BadFile(f"line {line} should hold {expected}, but is {wrong[0][:60].decode(errors='replace')!r}")
    body = re.sub(rb"%.*", b"", content[start:]).translate(bytes.maketrans(b"dD", b"ee"), delete=b"+")
    return content[:start], body


def _check_count(body: bytes, rows: int, entries: int, layout: str, symmetry: str) -> None:
    """SciPy fills in zeros for what is missing from a triangle, and makes room for whatever the header promises."""
    found = sum(1 for _ in re.finditer(rb"\S.*", body))
    needed, what = entries, "entries" if layout == "coordinate" else "values"
    if layout == "array" and symmetry != "general":
        needed, what = rows * (rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2, "values in its triangle"
    if found < needed:
        raise BadFile(f"it is cut short: it has {found} of the {needed} {what}")
    if found > needed:
        raise BadFile(f"it should have {needed} {what}, but has {found}")


def _check_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] == 0:
        raise BadFile(f"the matrix must be square and not empty, but has the shape {shape}")


def _check(matrix: Any, b: Any) -> None:
    _check_square(matrix.shape)
    for name, array in (("the matrix", matrix), ("b", b)):
        if array is None:
            continue
        if array.dtype.kind not in "fiu":
            raise BadFile(f"{name} must hold real numbers, but holds {array.dtype}")
        if not np.isfinite(array if isinstance(array, np.ndarray) else array.data).all():
            raise BadFile(f"{name} holds a NaN or an infinity")
    if b is not None and b.shape not in (matrix.shape[:1], (matrix.shape[0], 1)):
        raise BadFile(f"the matrix has the shape {matrix.shape}, but b has {b.shape}")
    real = matrix if matrix.dtype.kind == "f" else matrix.astype(float)
    difference = abs(real - real.T)
    if difference.max() > _SYMMETRY_TOLERANCE * abs(real).max():
        i, j = divmod(int(difference.argmax()), matrix.shape[0])
        raise BadFile(
            f"the matrix is not symmetric, as these solvers need: row {i + 1}, column {j + 1} holds "
            f"{matrix[i, j]:g}, but row {j + 1}, column {i + 1} holds {matrix[j, i]:g}"
        )
