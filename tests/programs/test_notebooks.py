"""The tutorial, and more cells after it, in a real Jupyter kernel."""

import json
import os
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[2] / "examples/tutorial.ipynb"
MORE = {
    "timed": "%%time\n@cuda.jit\ndef timed(a):\n    a[0] = 7\ntimed[1, 1](a := np.zeros(1))\nprint(a)",
    "helper": "@cuda.jit(device=True)\ndef step(x):\n    return x + 1",
    "caller": "@cuda.jit\ndef advance(a):\n    a[0] = step(a[0])\nadvance[1, 1](a)",
    "same helper": "@cuda.jit(device=True)\ndef step(x):\n    return x + 1",
    "new helper": "@cuda.jit(device=True)\ndef step(x):\n    return x + 2",
    "unrelated": "1 + 1",
    "old launch": "advance[1, 1](a)",
    "new caller": "@cuda.jit\ndef advance(a):\n    a[0] = step(a[0])\nadvance[1, 1](a)",
    "error": "@cuda.jit\ndef wrong(a):\n    a[0] = {}\nwrong[1, 1](a)",
    "raising": "%%check kept\nadvance[1, 2](a)  # <script>\n1 / 0",
    "finding": "kept.findings[0]",
    "value": "%%check\n6 * 7",
    "option": "%%inspect --gpu Voodoo\nprint('ran')",
    "cuda kernels": "%%cuda -DSTEP=3\n// no main() here\n__global__ void bump(double* a) { *a += STEP; }",
    "cuda launch": "bump[1, 1](b := np.ones(1))\nprint(b)",
    "cuda program": '%%cuda\n__global__ void k() { printf("line %d", __LINE__); }\n'
    "int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize() + 3; }",
    "cuda": "%%cuda\n__global__ void k() { oops; }",
}


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    """The tutorial's code cells by their numbers, and the others by their names."""
    folder = tmp_path_factory.mktemp("notebook")
    (folder / "kernels/python3").mkdir(parents=True)
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (folder / "kernels/python3/kernel.json").write_text(json.dumps({"argv": command, "display_name": "test"}))
    notebook = nbformat.read(TUTORIAL, as_version=4)
    own = [cell for cell in notebook.cells if cell.cell_type == "code"]
    more = {name: nbformat.v4.new_code_cell(text) for name, text in MORE.items()}
    notebook.cells += more.values()
    with pytest.MonkeyPatch.context() as patch:
        for name in ("JUPYTER_PATH", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
            patch.setenv(name, os.fspath(folder))
        patch.setenv("LANEWISE_DEVICE", "cpu")
        NotebookClient(notebook, allow_errors=True, timeout=120).execute()
    return dict(enumerate(own, 1)) | more


def shown(cell, form="text/plain"):
    return "\n".join(
        output.get("text") or output.get("evalue") or output.get("data", {}).get(form, "") for output in cell.outputs
    )


def errors(cell):
    return [output.ename for output in cell.outputs if output.output_type == "error"]


def test_the_tutorial_runs_and_each_tool_says_what_its_text_promises(cells):
    assert [shown(cells[number]) for number in range(1, 11) if errors(cells[number])] == []
    assert "<Array float32 (128, 128) on cpu>\n[[0.0000e+00 1.2800e+02" in shown(cells[2])
    assert shown(cells[3]).startswith("<kernel direct(a, out) at Cell In[2]:1>\n  compiled for (float32[:, ::1], ")
    assert "1. Cell In[2]:4 [stage-in-shared]" in shown(cells[4])
    assert "<iframe" in shown(cells[4], "text/html")
    assert "error[race]" in shown(cells[5], "text/html")
    assert "--> Cell In[5]:7 in tiled" in shown(cells[5])
    assert "launched at Cell In[5]:11" in shown(cells[5])
    assert "(32, 33), float32)" in shown(cells[7])
    assert shown(cells[8]).startswith("Verdict for the H100: nothing stands out")
    assert "Cell In[9]:3" in shown(cells[9])
    assert "kernel padded still runs the old `WIDTH`" in shown(cells[10])


def test_no_report_names_a_temporary_file(cells):
    for cell in cells.values():
        assert "ipykernel_" not in shown(cell) + shown(cell, "text/html")
    assert f"--> Cell In[{cells['error'].execution_count}]:3 in wrong" in shown(cells["error"])


def test_a_kernel_in_a_timed_cell_compiles(cells):
    assert shown(cells["timed"]).startswith("[7.]")


def test_a_redefinition_is_mentioned_only_where_it_matters(cells):
    names = "caller", "same helper", "new helper", "unrelated", "old launch", "new caller"
    warned = [name for name in names if "advance still runs the old `step`" in shown(cells[name])]
    assert warned == ["new helper", "old launch"]


def test_a_cell_that_raises_fails_and_still_gets_its_report(cells):
    assert errors(cells["raising"]) == ["ZeroDivisionError"]
    assert "error[race]" in shown(cells["raising"])
    assert shown(cells["finding"]).startswith("<Finding race at Cell In[")
    assert shown(cells["value"]) == "no findings in no launches\n42"


def test_what_a_magic_cannot_do_is_an_error(cells):
    assert "expected one of H100" in shown(cells["option"])
    assert "ran\n" not in shown(cells["option"])
    assert errors(cells["cuda"]) == ["CompileError"]
    assert f"Cell In[{cells['cuda'].execution_count}]:2:23: error" in shown(cells["cuda"])


def test_a_cuda_cell_defines_its_kernels_or_runs_its_main(cells):
    assert shown(cells["cuda launch"]).strip() == "[4.]"
    assert "line 2" in shown(cells["cuda program"])
    assert "ended with the status 3" in shown(cells["cuda program"])
