"""gdb and editors on CUDA C++: in executables, and inside Python programs."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from dap_client import Editor, Refused
from gdb_session import LANEWISE_DEBUG, Session

SOURCE = Path(__file__).with_name("pointers.cu")
LINES = {text.rpartition("// ")[2]: number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)}


def build(source, program):
    subprocess.run([Path(sys.executable).with_name("lanewise-nvcc"), "-g", source, "-o", program], check=True)
    return program


def write(path, text):
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build(SOURCE, tmp_path_factory.mktemp("it's built") / "app")


def test_pointers_and_references_lead_into_the_shared_and_local_memory_of_the_lane_in_focus(app):
    with Session([*LANEWISE_DEBUG, app]) as gdb:
        place = f"pointers.cu:{LINES['call']}"
        assert gdb(f"break {place} if i == 35") == f"Breakpoint 1 ({place}) pending."
        assert "lanewise_stop" not in gdb("run")
        assert gdb.value("*ring.next->next->next->next").startswith("{side = Right, step = Step::Back, next = 0x")
        assert gdb.value("(ring.side == Right) + warpSize") == "33"
        assert gdb.value("*either") == gdb.value("*mine") == gdb.value("cursor.at[0]") == "350"
        assert gdb.value("cursor.at - tile") == "35"
        assert gdb.value("cursor.count == &counts[1]") == "true"
        gdb("lane 4")
        assert (gdb.value("*either"), gdb.value("*cursor.count")) == ("-36", "36")
        gdb("step", "next")
        assert (gdb.value("by"), gdb.value("*cursor.at")) == ("0.5", "360.5")
        assert gdb("print-lanes *cursor.count").splitlines()[:2] == ["lane 0: 32", "lane 1: 133"]
        assert "lanewise_stop" not in gdb("run")
        assert gdb.value("*cursor.count") == "135"


def test_a_cpp_launch_goes_back_and_keeps_what_was_changed(app):
    with Session([*LANEWISE_DEBUG, app]) as gdb:
        gdb(f"break pointers.cu:{LINES['store']} if i == 3", "run")
        assert "630.5" in gdb("print-block tile[i]")
        said = gdb("last-write tile[60]")
        assert "Old value = 600\nNew value = 600.5" in said
        assert "thread (60, 0, 0)" in said
        gdb("next", "set var *cursor.at = 7", "reverse-finish")
        assert gdb.value("tile[i]") == "600"
        gdb("delete", "watch -l out[3]")
        assert "Old value = -3\nNew value = 142\n" in gdb("continue")


def test_a_functor_stops_inside_the_kernels_of_thrust_and_cub(tmp_path):
    source = """
        #include <cub/block/block_reduce.cuh>
        #include <thrust/execution_policy.h>
        #include <thrust/for_each.h>
        struct Scale {
          int by;
          __device__ void operator()(int& item) const {
            item *= by;
          }
        };
        __global__ void largest(int* items) {
          __shared__ cub::BlockReduce<int, 64>::TempStorage room;
          const auto larger = [](int a, int b) {
            return a > b ? a : b;
          };
          int top = cub::BlockReduce<int, 64>(room).Reduce(items[threadIdx.x], larger);
          if (threadIdx.x == 0) items[0] = top;
        }
        int main() {
          int* items;
          cudaMallocManaged(&items, 64 * sizeof(int));
          for (int i = 0; i < 64; ++i) items[i] = i;
          thrust::for_each(thrust::device, items, items + 64, Scale{3});
          largest<<<1, 64>>>(items);
          cudaDeviceSynchronize();
          return items[0] != 189;
        }
    """
    with Session([*LANEWISE_DEBUG, build(write(tmp_path / "app.cu", source), tmp_path / "app")]) as gdb:
        assert "thread (40, 0, 0)" in gdb("break app.cu:7 if item == 40", "run")
        assert gdb.value("this->by * item") == "120"
        assert "at app.cu:22" in gdb("backtrace")
        assert "return a > b" in gdb("delete", "tbreak app.cu:15", "continue", "step")
        assert (gdb.value("a"), gdb.value("b")) == ("0", "3")
        assert "exited normally" in gdb("continue")


def test_each_frame_of_a_python_program_has_the_expressions_of_its_language(tmp_path):
    linked = """
        extern "C" __device__ int halve(int n) {
          int parts[2] = {n / 2, n % 2};
          const int* first = parts;
          return *first;
        }
    """
    script = f"""
        import numpy as np
        import lanewise as lw
        from lanewise import cuda
        source = {str(write(tmp_path / "halve.cu", linked))!r}
        halve = cuda.declare_device("halve", "int32(int32)", link=source, abi="c")
        @cuda.jit
        def kernel(a):
            i = cuda.grid(1)
            a[i] = halve(a[i])
        a = np.arange(8, dtype=np.int32)
        kernel[1, 8](a)
        text = "__global__ void negate(int* a) {{\\n int* own = a + threadIdx.x;\\n *own = -*own;\\n}}"
        lw.compile_cuda(text)["negate"][1, 8](a)
    """
    with Session([*LANEWISE_DEBUG, write(tmp_path / "script.py", script)]) as gdb:
        assert "lane 7" in gdb("break halve.cu:4 if first[1] && n > 5", "break negate", "run")
        assert (gdb.value("*first"), gdb.value("n / 2")) == ("3", "3")
        assert "a[i] = halve(a[i])" in gdb("up")
        assert gdb.value("a[i] / 2") == "3.5"
        assert "*own = -*own" in gdb("continue", "next")
        assert gdb("lane 5", "print *own").endswith("= 2")


def test_an_editor_stops_on_the_host_and_in_a_kernel_of_an_executable(app):
    with Editor() as editor:
        wanted = [{"line": LINES["launch"]}, {"line": LINES["call"], "condition": "*mine == 350"}]
        made = editor.ask("setBreakpoints", source={"path": str(SOURCE)}, breakpoints=wanted)["breakpoints"]
        assert all(each["verified"] for each in made)
        editor.ask("launch", program=str(app))
        editor.ask("configurationDone")
        assert editor.stop()["reason"] == "breakpoint"
        assert [(each["name"], each["line"]) for each in editor.frames] == [("main", LINES["launch"])]
        count = editor.children(editor.children(editor.scope("Locals"))["first"])["count"]
        assert editor.children(count)["*"]["value"] == "1"
        assert editor.evaluate("out[5]") == "-5"
        with pytest.raises(Refused, match="not in a kernel"):
            editor.move("stepBack")

        assert (editor.move("continue"), editor.thread) == (LINES["call"], 2)
        assert [each["name"] for each in editor.frames] == ["bump", "<launch>"]
        assert editor.move("stepIn") == LINES["add"]
        at = editor.children(editor.children(editor.scope("Locals"))["cursor"])["at"]
        assert (
            editor.ask("setVariable", variablesReference=at["variablesReference"], name="*", value="1")["value"] == "1"
        )
        assert (editor.move("next"), editor.evaluate("*cursor.at")) == (LINES["count"], "1.5")
        assert (editor.move("stepBack"), editor.evaluate("*cursor.at")) == (LINES["add"], "1")
        editor.move("stepOut")
        assert editor.children(editor.children(editor.scope("Lanes"))["i"])["lane 9"]["value"] == "41"

        editor.ask("setBreakpoints", source={"path": str(SOURCE)}, breakpoints=[{"line": LINES["wait"] + 1}])
        assert (editor.move("continue"), editor.move("next")) == (LINES["wait"] + 1, LINES["wait"] + 2)
        editor.ask("continue", threadId=editor.thread)
        assert (editor.wait_for("exited")["exitCode"], editor.output["stdout"]) == (0, "735.5\n")


def test_an_editor_stops_at_the_checkers_finding_in_an_executable(app):
    with Editor() as editor:
        with pytest.raises(Refused, match="Build it with `lanewise nvcc"):
            editor.ask("launch", program=str(SOURCE))
        editor.start(app, args=["one too far"], check=True)
        assert "out-of-bounds" in editor.stop()["text"]
        assert (editor.frames[0]["line"], editor.evaluate("i + reach")) == (LINES["store"], "64")
