import gzip
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import io, sparse
from systems import poisson

from lanewise import cli
from lanewise.solvers._runner import contenders
from lanewise.solvers._runner.files import read_system

OURS = ["cg-python", "cg-cpp", "chebyshev-python", "chebyshev-cpp"]
BANNER = "%%MatrixMarket matrix coordinate real general\n"
SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n% a comment\n2 2 3\n1 1 4.5\n2 1 -1\n2 2 1.0e+01\n"


@pytest.fixture
def solve(tmp_path, capsys):
    """Runs the command, and returns its status, what it printed, and its report."""

    def run(*arguments):
        path = tmp_path / "report.json"
        try:
            status = cli.main(["solve", *map(str, arguments), "--json", str(path)])
        except SystemExit as exit_:
            status = exit_.code
        return status, "".join(capsys.readouterr()), json.loads(path.read_text()) if path.exists() else None

    return run


def test_the_default_run_times_every_solver(solve, tmp_path):
    status, output, report = solve("--plot", tmp_path / "plot.png")
    assert (status, report["version"], report["system"]["n"]) == (0, 1, 1000)
    assert output.startswith(f"Device: {report['devices'][0]['filter']}")
    assert [entry["name"] for entry in report["solvers"]][:5] == [*OURS, "scipy"]
    for entry in report["solvers"]:
        assert f"\n{entry['name']}: converged\n  host ms" in output
        assert 0 < entry["residual"] < 1e-10 * 35
        assert len(entry["host_seconds"]) == 6
        assert entry["bytes_per_second"] == pytest.approx(8.08e6 * entry["iterations"] / min(entry["host_seconds"]))
    cg, _, chebyshev, *_ = report["solvers"]
    assert 10 <= cg["iterations"] <= 15 < chebyshev["iterations"]
    assert all(0 < seconds < 2 * host + 0.1 for seconds, host in zip(cg["device_seconds"], cg["host_seconds"]))
    assert report["system"]["bounds"][0] == pytest.approx(0.9)
    with Image.open(tmp_path / "plot.png") as picture:
        assert len(picture.getcolors(100_000)) > 100


def test_one_line_adds_a_solver(solve, monkeypatch):
    def direct(problem):
        return contenders.Answer(np.linalg.solve(problem.matrix, problem.b), 1)

    monkeypatch.setattr(contenders, "SOLVERS", [*contenders.SOLVERS, direct])
    status, _, report = solve(60, 3, "--only", "direct", "--only", "cg-cpp")
    assert status == 0
    assert [(entry["name"], entry["iterations"]) for entry in report["solvers"]] == [("cg-cpp", 4), ("direct", 1)]


def test_a_solver_that_fails_says_why_and_sets_the_status(solve):
    status, output, report = solve(60, "--only", "chebyshev-cpp", "--bounds", 1, 2)
    assert (status, report["solvers"][0]["converged"]) == (1, False)
    assert "did not converge: the iteration diverged: the bounds (1, 2)" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["0"], "out of range"),
        (["--only", "gmres"], "there is no solver 'gmres': expected one of cg-python"),
        (["9", "--matrix", "a.mtx"], "give N or --matrix"),
        (["--device", "cuda:99"], "cuda:99"),
        (["--plot", "plot.txt"], "must end in"),
        (["--matrix", "nowhere.mtx"], "cannot use nowhere.mtx: No such file"),
    ],
)
def test_a_wrong_command_is_refused(solve, arguments, message):
    status, output, report = solve(*arguments)
    assert (status, report) == (2, None)
    assert message in output


def write_gzipped(path, A):
    io.mmwrite(path.with_suffix(""), A, symmetry="symmetric")
    path.write_bytes(gzip.compress(path.with_suffix("").read_bytes()))


WRITERS = {
    "general.mtx": lambda path, A: io.mmwrite(path, A, symmetry="general"),
    "symmetric.mtx.gz": write_gzipped,
    "integer.mtx": lambda path, A: io.mmwrite(path, A.astype(int)),
    "array.mtx": lambda path, A: io.mmwrite(path, A.toarray(), symmetry="symmetric"),
    "fortran.npy": lambda path, A: np.save(path, np.asfortranarray(A.toarray(), ">f8")),
    "dense.npz": lambda path, A: np.savez_compressed(path, A.toarray()),
    "sparse.npz": lambda path, A: sparse.save_npz(path, A.tocoo()),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_kind_of_file_is_read_and_solved(solve, tmp_path, name):
    WRITERS[name](tmp_path / name, poisson(4))
    assert not abs(read_system(tmp_path / name)[0] - poisson(4).toarray()).any()
    status, _, report = solve("--matrix", tmp_path / name, "--only", "cg-cpp", "--only", "scipy", "--jacobi")
    assert (status, report["system"]["n"], report["system"]["dtype"]) == (0, 16, "float64")


def test_an_archive_can_bring_its_own_b(solve, tmp_path):
    np.savez(tmp_path / "system.npz", A=np.diag(np.float32([1, 2, 3])), b=[0, 5, 0])
    _, _, report = solve("--matrix", tmp_path / "system.npz", "--only", "cg-cpp")
    assert (report["system"]["dtype"], report["solvers"][0]["iterations"]) == ("float32", 1)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SYMMETRIC.replace("\n", "\r\n"),
        SYMMETRIC.replace("\n", "\r"),
        SYMMETRIC.replace("e+01", "D+01").replace("4.5", "+.45E1"),
        SYMMETRIC.replace("\n2 1 ", "\n\n% another\n  1\t2  ").rstrip(),
        SYMMETRIC.upper(),
    ],
)
def test_matrix_market_is_read_however_it_was_typed(tmp_path, text):
    (tmp_path / "a.mtx").write_bytes(text.encode())
    assert read_system(tmp_path / "a.mtx")[0].toarray().tolist() == [[4.5, -1], [-1, 10]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("1,2\n2,1\n", "not .npy, .npz or Matrix Market"),
        (SYMMETRIC.replace("4.5", "4,5"), "line 4 should hold a row, a column and one real number, but is '1 1 4,5'"),
        (SYMMETRIC.replace("4.5", "4 5"), "line 4 should hold"),
        (SYMMETRIC.replace("4.5", "nan"), "holds a NaN"),
        (SYMMETRIC.replace("2 2 3", "2 2 4"), "it has 3 of the 4 entries"),
        (SYMMETRIC.replace("2 2 3", "2 2 4") + "1 2 -1\n", "lists both triangles"),
        (SYMMETRIC.replace("2 1 -1", "3 1 -1"), "Line 5"),
        (SYMMETRIC.replace("real", "pattern"), "it is a pattern matrix"),
        (SYMMETRIC.replace("real", "complex"), "it is a complex matrix"),
        (SYMMETRIC.replace("symmetric", "general"), "row 1, column 2 holds 0, but row 2, column 1 holds -1"),
        ("%%MatrixMarket matrix array real symmetric\n2 2\n4\n1\n", "it has 2 of the 3 values"),
        ("%%MatrixMarket matrix array real Hermitian\n2 2\n4\n1\n", "it has 2 of the 3 values"),
        ("%%MatrixMarket matrix array real skew-symmetric\n3 3\n0\n", "it has 1 of the 3 values"),
        ("%%MatrixMarket matrix array integer general\n2 2\n4\n1\n1\n", "it has 3 of the 4 values"),
        ("%%MatrixMarket matrix array real symmetric\n1 1\n4\n1\n", "should have 1 values in its triangle, but has 2"),
        (SYMMETRIC.replace("2 2 3", "2 2 3000000000000"), "it has 3 of the 3000000000000 entries"),
        (BANNER + "2 3 1\n1 1 1\n", r"must be square and not empty, but has the shape (2, 3)"),
        (gzip.compress(SYMMETRIC.encode(), mtime=0)[:40], "not valid, or is cut short"),
        (b"PK\x03\x04 and no more", "not valid, or is cut short"),
        (b"\x93NUMPY\x01\x00", "not valid, or is cut short"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(solve, tmp_path, content, message):
    (tmp_path / "a.mtx").write_bytes(content if isinstance(content, bytes) else content.encode())
    status, output, _ = solve("--matrix", tmp_path / "a.mtx")
    assert status == 2
    assert message in output


def mpirun(folder, ranks, *arguments):
    allowed = {f"OMPI_ALLOW_RUN_AS_ROOT{end}": "1" for end in ("", "_CONFIRM")}
    command = ["mpirun", "--oversubscribe", "-n", str(ranks), sys.executable, "-m", "lanewise", *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | allowed, capture_output=True, text=True, timeout=120)


def answers(report):
    return [(entry["name"], entry["iterations"], entry["residual"]) for entry in report["solvers"]]


@pytest.mark.cpu
def test_two_ranks_give_the_single_process_answer_and_one_timeline(solve, tmp_path):
    done = mpirun(tmp_path, 2, "solve", "203", "3", "--json", "ranks.json", "--trace", "trace.json", "--rtol", "1e-2")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("cg-cpp: converged") == 1
    report = json.loads((tmp_path / "ranks.json").read_text())
    assert report["system"]["rows"] == [0, 120, 203]
    assert answers(report) == answers(solve(203, 3, "--rtol", 1e-2)[2])[:4]

    assert [path.name for path in tmp_path.glob("trace*")] == ["trace.json"]
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["args"]["name"] for event in events if event["name"] == "process_name"} == {"rank 0", "rank 1"}
    first, second = (
        [event for event in events if event["name"] == "MPI_Allgatherv" and event["pid"] == pid] for pid in (1, 2)
    )
    assert len(first) == len(second) > 100
    # No rank leaves an exchange before the other has entered it.
    assert all(a["ts"] + a["dur"] + 50 > b["ts"] and b["ts"] + b["dur"] + 50 > a["ts"] for a, b in zip(first, second))


@pytest.mark.cpu
def test_ranks_share_a_sparse_matrix_even_if_one_gets_no_rows(solve, tmp_path):
    sparse.save_npz(tmp_path / "a.npz", poisson(30))
    options = ["--matrix", str(tmp_path / "a.npz"), "--jacobi", "--only", "cg-cpp", "--rtol", "1e-2"]
    done = mpirun(tmp_path, 3, "trace", "-o", "trace.json", "-m", "lanewise", "solve", *options, "--json", "ranks.json")
    assert done.returncode == 0, done.stderr
    report = json.loads((tmp_path / "ranks.json").read_text())
    assert report["system"]["rows"] == [0, 819, 900, 900]
    assert answers(report) == answers(solve(*options)[2])
    assert {event["pid"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]} == {1, 2, 3}
