"""Names, paths, strings and comments stay text in everything that a tool writes."""

import html
import json
import os
import re
import runpy
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import numpy as np
import pytest

import lanewise as lw
from lanewise.layout import Picture

MARKUP = "<script>&amp;[red]:smile:[/x]$x %s */ ??/"
NAMES = {
    "quotes": 'it\'s "a" \\n <b>&lt;[red] $(x) ??',
    "bytes": os.fsdecode(b"caf\xe9 \xff"),
}
PROGRAM = f'''\
import numpy as np
from lanewise import cuda

@cuda.jit(lineinfo=True)
def 合計(größe, out):
    """{MARKUP} \\\\"""
    int = cuda.grid(1)
    print("{MARKUP}") if int == 0 else None
    größe[0] = 1; out[32 * int + ("<i>" == "")] = größe[int]  # {MARKUP}

a, out = np.zeros(31), np.zeros(1024)
if __name__ == "__main__":
    合計[1, 32](a, out)
'''
LINE = PROGRAM.splitlines()[8]


@pytest.fixture(params=NAMES)
def script(request, tmp_path):
    path = tmp_path / NAMES[request.param] / f"{NAMES[request.param]}.py"
    path.parent.mkdir()
    path.write_bytes(PROGRAM.replace("\n", "\r\n").encode("utf-8-sig"))
    return path


def shown(path):
    return os.fsencode(path).decode(errors="replace")


def lanewise(*arguments):
    """With the strict encoding that a terminal has."""
    command = [sys.executable, "-m", "lanewise", *arguments]
    settings = {"PYTHONIOENCODING": "utf-8", "LANEWISE_STRAY": "warn"}
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, timeout=120)
    output = (done.stdout + done.stderr).decode(errors="replace")
    assert "Traceback" not in output, output
    return output


def test_an_error_names_the_very_file(script):
    with pytest.raises(lw.CompileError) as caught:
        runpy.run_path(str(script))["合計"][1, 1](1, 2)
    assert caught.value.file == str(script)
    assert f"--> {shown(script)}:9 in 合計\n9 | {LINE}\n" in str(caught.value)


def test_printed_code_compiles_and_its_line_directives_name_the_file(script):
    kernel, a = runpy.run_path(str(script))["合計"], np.zeros(4)
    named = re.search(r'^#line \d+ "(.*)"$', kernel.source("cuda", a, a), re.MULTILINE)[1]
    assert named.replace("\\?", "?").encode().decode("unicode_escape").encode("latin-1") == bytes(script)
    assert ".entry" in kernel.source("ptx", a, a)


@pytest.mark.opencl
def test_opencl_compiles_and_prints_it(script, capsys):
    runpy.run_path(str(script))["合計"][1, 1](np.zeros(4), np.zeros(4))
    assert capsys.readouterr().out == f"{MARKUP}\n"


@pytest.mark.cpu
def test_the_checkers_reports_keep_it(script, tmp_path):
    output = lanewise("check", "--json", tmp_path / "a.json", "--sarif", tmp_path / "a.sarif", script)
    assert f"{MARKUP}\n" in output
    assert f"--> {shown(script)}:9 in 合計" in output
    assert {each["file"] for each in json.loads((tmp_path / "a.json").read_text())["findings"]} == {str(script)}
    results = json.loads((tmp_path / "a.sarif").read_text())["runs"][0]["results"]
    place = next(each for each in results if each["ruleId"] == "out-of-bounds")["locations"][0]["physicalLocation"]
    assert unquote_to_bytes(place["artifactLocation"]["uri"].removeprefix("file://")) == bytes(script)
    assert LINE[place["region"]["startColumn"] - 1 : place["region"]["endColumn"] - 1] == "größe[int]"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.cpu
def test_the_inspectors_reports_keep_it(script, tmp_path):
    output = lanewise("inspect", "--json", tmp_path / "a.json", "--html", tmp_path / "a.html", script)
    assert f"{shown(script)}:9\n9 | {LINE.strip()}\n" in output
    for access in json.loads((tmp_path / "a.json").read_text())["accesses"]:
        assert access["file"] == str(script)
        assert LINE[access["column"] - 1 :].startswith(access["text"])
    page = Page((tmp_path / "a.html").read_text())
    assert page.tags.count("script") == 1
    assert {LINE, shown(script)} <= set(page.texts)


@pytest.mark.cpu
def test_the_trace_keeps_it(script, tmp_path):
    place = f"{shown(script.name)}:13"
    assert place in lanewise("trace", "--print", "-o", tmp_path / "a.json", "--graph", tmp_path / "a.dot", script)
    events = json.loads((tmp_path / "a.json").read_text(encoding="utf-8"))["traceEvents"]
    assert {each["args"]["source"] for each in events if each["name"] == "合計"} == {place}
    (label,) = re.findall(r'label="((?:[^"\\]|\\.)*)", shape=box', (tmp_path / "a.dot").read_text(encoding="utf-8"))
    lines = [html.unescape(re.sub(r"\\(.)", r"\1", line)) for line in re.split(r"(?<!\\)\\n", label)]
    assert lines == ["合計", f"{place} on cpu"]


@pytest.mark.cpu
def test_the_debugger_keeps_it(script):
    commands = ["break 合計", "run", "next", "next", "print größe[2]", "lane 3", "backtrace"]
    output = lanewise("debug", "--batch", *(word for each in commands for word in ("-ex", each)), script)
    assert f"9\t{LINE}" in output, output
    assert "$1 = 0" in output, output
    assert re.search(r"<launch>.*\.py:13", output), output
    assert "Python Exception" not in output, output


@pytest.mark.cpu
def test_a_picture_keeps_it():
    picture = ElementTree.fromstring(Picture([MARKUP]).svg())
    assert [each.text for each in picture.iter("{http://www.w3.org/2000/svg}text")] == [MARKUP]


HOST_MISTAKE = """\
from lanewise import cuda
import numpy as np
@cuda.jit
def fill(a):
    a[0] = 1
def main():
    a, stream, other = cuda.to_device(np.zeros(1)), cuda.stream(), cuda.stream()
    fill[1, 1, stream](a)
    a.copy_to_host(stream=other)  # é
"""


@pytest.mark.cpu
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_line_of_the_host_is_quoted_only_if_it_is_what_runs(tmp_path, is_edited):
    path = tmp_path / "host.py"
    path.write_bytes(f"# coding: latin-1\n{HOST_MISTAKE}".replace("\n", "\r\n").encode("latin-1"))
    main = runpy.run_path(str(path))["main"]
    if is_edited:
        path.write_bytes(path.read_bytes().replace(b"a.copy_to_host(", b"something_else("))
    with lw.check() as report:
        main()
    (finding,) = report.findings
    assert f"{path}:10" in finding.text
    assert ("10 |     a.copy_to_host(stream=other)  # é\n" in finding.text) != is_edited
    assert "something_else" not in finding.text


# Keywords, macros, types and functions of C++, CUDA and OpenCL C, and names that the printer makes up.
FOREIGN = """
    auto char const default do double enum extern float goto inline int long main new private register restrict short
    signed sizeof static struct switch template this typedef union unsigned void volatile true false NULL NAN INFINITY
    HUGE_VAL MAXFLOAT M_PI M_E_F FLT_MAX INT_MAX CHAR_BIT FP_ILOGB0 EOF errno linux unix defined _Bool _Pragma __LINE__
    __global__ __device__ __shared__ __CUDA_ARCH__ __syncthreads threadIdx blockIdx blockDim gridDim warpSize dim3
    float4 int2 uint3 make_float2 atomicAdd cudaError CUDA_VERSION CUDART_VERSION CUDART_PI size_t ptrdiff_t printf
    std exp expf sqrt sqrtf y1 gamma min max abs fma isnan clock kernel __kernel local constant generic read_only
    write_only half uchar ushort uint ulong bool float16 double8 image2d_t sampler_t event_t pipe uniform vec_step
    barrier get_global_id get_local_id CLK_LOCAL_MEM_FENCE CL_VERSION_1_2 cl_khr_fp64 as_float convert_int select step
    dot length mad clamp sign any all shuffle vload4 atomic_add native_exp _ __ _1 tmp tmp_2 result fault grid item0
    out_shape0 out_stride0 out_offset u03c3 σ lanewise_kernel floor_div wrap malloc
    NV_IF_TARGET MAX_WORK_DIM INTTYPE CLANG_MAJOR
""".split()


# On the CPU, NVRTC still compiles them.
@pytest.mark.parametrize("_", [pytest.param(0, id="default"), pytest.param(0, id="opencl", marks=pytest.mark.opencl)])
def test_names_that_mean_something_in_c_are_only_names(tmp_path, _):
    text = ["import math", "from lanewise import cuda"]
    text += [f"def {name}({name}): return {name} + 1" for name in FOREIGN]
    text += ["def calls(out):", *(f" out[0] = {name}(out[0])" for name in FOREIGN)]
    text += ["def variables(out):", *(f" {name} = out[1] + 1" for name in FOREIGN), " cuda.syncthreads()"]
    text += [" cuda.atomic.add(out, cuda.grid(1) // cuda.blockDim.x - 1, math.exp(math.sqrt(out[1])))"]
    text += [f" out[2] = {' + '.join(FOREIGN)}"]
    (tmp_path / "names.py").write_text("\n".join(text))
    names, out = runpy.run_path(str(tmp_path / "names.py")), np.zeros(4)
    lw.kernel(names["calls"])[1, 1](out)
    lw.kernel(names["variables"])[1, 1](out)
    assert out.tolist() == [len(FOREIGN), 0, len(FOREIGN), 1]


CONTROLS = "\x1b[2J\x9b2J\x07\u202e"
STEERING = f"""\
import numpy as np
import lanewise as lw
from lanewise import cuda

@cuda.jit("void(float64[::1])")
def racy(a):
    "{CONTROLS}"
    a[0 * len(("{CONTROLS}",))] = cuda.grid(1)  # {CONTROLS}
    assert a[1] == 0, "{{x}} {CONTROLS}"

if __name__ == "__main__":
    with lw.trace.region("{CONTROLS}"):
        racy[1, 2](np.ones(2))
"""


@pytest.mark.cpu
@pytest.mark.parametrize("command", ["check", "inspect", "trace --print -o /dev/null", "solve --matrix", "emit"])
def test_nothing_in_a_file_or_its_name_steers_the_terminal(tmp_path, command):
    path = tmp_path / f"{CONTROLS}.py"
    path.write_text(STEERING if "trace" not in command else STEERING.replace("np.ones", "np.zeros"), encoding="utf-8")
    output = lanewise(*command.split(), path)
    assert "\ufffd[2J" in output
    assert not set(output) & set("\x1b\x9b\x07\u202e")


@pytest.mark.cpu
def test_generated_code_holds_no_controls_and_sarif_no_placeholders(tmp_path):
    (tmp_path / "a.py").write_text(STEERING, encoding="utf-8")
    lanewise("emit", tmp_path / "a.py", "-o", tmp_path)
    assert not set((tmp_path / "a.cu").read_text(encoding="utf-8")) & set("\x1b\x9b\x07\u202e")
    lanewise("check", "--sarif", tmp_path / "a.sarif", tmp_path / "a.py")
    results = json.loads((tmp_path / "a.sarif").read_text())["runs"][0]["results"]
    assert any("{{x}}" in result["message"]["text"] for result in results)


def test_emit_refuses_a_name_that_would_end_its_include(tmp_path):
    (tmp_path / 'a".py').write_text(STEERING, encoding="utf-8")
    assert "cannot include a header" in lanewise("emit", tmp_path / 'a".py', "-o", tmp_path)


@pytest.mark.cpu
@pytest.mark.parametrize("stray", ["warn", ""])
def test_nor_does_a_line_that_python_quotes_for_an_error_or_a_warning(python, stray):
    program = f"import lanewise as lw, numpy\ndef k(a): a[9] = 1\nlw.kernel(k)[1, 1](numpy.ones(1))  # {CONTROLS}"
    done = python("-m", "lanewise", "run", "a.py", files={"a.py": program}, LANEWISE_STRAY=stray)
    assert "numpy.ones(1))  # \ufffd[2J" in done.stderr
