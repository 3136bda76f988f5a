import subprocess
from pathlib import Path

import pytest
from trace_support import PROGRAM

import lanewise as lw

EXAMPLES = Path(__file__).parents[2] / "examples/subscribers"
HEADER = "#include <lanewise/trace.h>\n"
FINISH = "void lanewise_trace_finish(void) {}\n"
INIT = "int lanewise_trace_init(lanewise_trace_host* host) { %s; }\n"
BROKEN = {
    "other_abi": (HEADER + "uint32_t lanewise_trace_abi(void) { return 99; }", "built for ABI version 99"),
    "no_abi": (HEADER + FINISH, "lacks the line LANEWISE_TRACE_SUBSCRIBER"),
    "no_init": (HEADER + "LANEWISE_TRACE_SUBSCRIBER", "does not define lanewise_trace_init"),
    "refuses": (HEADER + "LANEWISE_TRACE_SUBSCRIBER\n" + FINISH + INIT % "return 3", "lanewise_trace_init returned 3"),
    "unlinked": (HEADER + "int absent();\n" + INIT % "return absent()", "undefined symbol"),
    "throws": (
        HEADER
        + "LANEWISE_TRACE_SUBSCRIBER\n"
        + FINISH
        + INIT % "return !host->subscribe(host, 0, 0, [](const lanewise_trace_record*, void*) { throw 1; }, 0)",
        "failed and gets no more records",
    ),
}


def build(library, *command):
    subprocess.run([*command, "-shared", "-fPIC", f"-I{lw.get_include()}", "-o", library], check=True)
    return str(library)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fvisibility=hidden"]
    return build(tmp_path_factory.mktemp("example") / "device_time.so", "cc", *strict, EXAMPLES / "device_time.c")


def test_the_c_example_sees_every_task_even_one_that_nobody_waited_for(python, example):
    result = python("main.py", files={"main.py": PROGRAM + "bump[8, 32](a)"}, LANEWISE_SUBSCRIBERS=example)
    assert result.stderr == ""
    assert result.stdout.startswith("5 tasks took")
    assert "main.py:" in result.stdout


def test_the_python_example_reports_its_launches(python):
    assert "20 x halve" in python(EXAMPLES / "queue_delay.py").stdout


def test_each_broken_library_gives_one_message_and_the_rest_go_on(python, tmp_path, example):
    expected = {"missing.so": "No such file"}
    for name, (source, message) in BROKEN.items():
        (tmp_path / f"{name}.cpp").write_text(source)
        build(tmp_path / f"{name}.so", "c++", tmp_path / f"{name}.cpp")
        expected[f"{name}.so"] = message
    result = python("main.py", files={"main.py": PROGRAM}, LANEWISE_SUBSCRIBERS=", ".join([*expected, example, ""]))
    assert (result.returncode, result.stdout[:7]) == (0, "4 tasks")
    for text, (name, message) in zip(result.stderr.splitlines(), expected.items(), strict=True):
        assert f"subscriber {name}" in text
        assert message in text
