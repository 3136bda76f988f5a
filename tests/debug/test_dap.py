"""Whole conversations between an editor and `lanewise dap`."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from dap_client import Editor, Refused

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/debug"


def values(variables):
    return {name: each["value"] for name, each in variables.items()}


def test_an_editor_stops_on_a_condition_looks_at_lanes_changes_one_and_steps_back():
    with Editor() as editor:
        assert editor.capabilities["supportsStepBack"]
        wanted = [{"line": 22, "condition": "162 < i < 164"}, {"line": 28}]
        kernel, host = editor.start(EXAMPLES / "simple_sum.py", wanted)
        assert (kernel["verified"], host["verified"]) == (True, False)
        stopped = editor.stop()
        assert (stopped["reason"], stopped["hitBreakpointIds"], editor.thread) == ("breakpoint", [kernel["id"]], 2)
        assert [(each["name"], each["line"]) for each in editor.frames] == [("data_parallel_sum", 22), ("<launch>", 29)]
        assert editor.frames[0]["source"]["path"] == str(EXAMPLES / "simple_sum.py")

        own = editor.children(editor.scope("Locals"))
        assert (own["i"]["value"], own["i"]["type"], own["a"]["indexedVariables"]) == ("163", "int64", 200)
        assert values(editor.children(own["b"], start=5, count=2)) == {"[5]": "50", "[6]": "60"}
        lanes = editor.children(editor.scope("Lanes"))["i"]
        assert values(editor.children(lanes)) == {f"lane {lane}": str(160 + lane) for lane in range(32)}
        assert editor.evaluate("(i // 10, a[i] / 2, SIZE)") == "(16, 81.5, 200)"
        with pytest.raises(Refused, match="Index 1630 is out of bounds"):
            editor.evaluate("a[i * 10]")

        assert editor.move("next") == 23
        change = {
            "variablesReference": editor.scope("Locals")["variablesReference"],
            "name": "total",
            "value": "2 ** 3",
        }
        assert editor.ask("setVariable", **change)["value"] == "8"
        totals = editor.children(editor.scope("Lanes"))["total"]
        editor.ask("setVariable", variablesReference=totals["variablesReference"], name="lane 4", value="0")
        assert editor.move("stepBack") == 22
        assert editor.evaluate("total") == "0"
        assert editor.move("next") == 23
        assert editor.evaluate("total") == "8"

        editor.ask("continue", threadId=editor.thread)
        assert editor.wait_for("exited")["exitCode"] == 0
        assert editor.output["stdout"] == f"sum: {218900.0 - 1793 + 8 - 1804}\n"
        editor.wait_for("terminated")


def test_warps_are_threads_with_stacks_and_steps_of_their_own():
    with Editor(linesStartAt1=False) as editor:
        editor.start(EXAMPLES / "transpose.py", [{"line": 15}])
        editor.stop()
        names = [each["name"] for each in editor.ask("threads")["threads"]]
        assert names == ["block (0, 0, 0), warp 0: running", "block (0, 0, 0), warp 1: ready, after its wait"]
        other = editor.ask("stackTrace", threadId=2)["stackFrames"][0]
        assert (other["line"], editor.evaluate("(y, x)", other), editor.evaluate("(y, x)")) == (14, "(4, 0)", "(0, 0)")
        editor.thread = 2
        assert (editor.move("next"), editor.thread) == (15, 2)
        assert "tile[1, 2] is written here" in editor.evaluate("last-write tile[1, 2]", context="repl")
        editor.stop()
        assert (editor.thread, editor.frames[0]["line"], editor.evaluate("(y, x)")) == (1, 13, "(1, 2)")


def test_an_editor_steps_into_and_out_of_functions_and_continues_backwards():
    with Editor() as editor:
        editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "distance", "condition": "x == 22"}])
        editor.start(EXAMPLES / "nested_functions.py")
        editor.stop()
        assert [editor.move(step) for step in ("next", "stepIn")] == [13, 11]
        assert [each["name"] for each in editor.frames] == ["square", "distance", "lengths", "<launch>"]
        assert (editor.evaluate("value"), editor.evaluate("i", editor.frames[2])) == ("22", "11")
        assert [editor.move(step) for step in ("stepOut", "reverseContinue")] == [13, 10]


def test_faults_and_findings_stop_as_exceptions():
    with Editor() as editor:
        editor.start(EXAMPLES / "faults.py")
        stopped = editor.stop()
        assert (stopped["reason"], stopped["text"]) == ("exception", "AssertionError: negative input")
        assert (editor.frames[0]["line"], editor.evaluate("i")) == (11, "5")
        assert editor.ask("exceptionInfo", threadId=editor.thread)["exceptionId"] == "AssertionError"
    with Editor() as editor:
        editor.start(EXAMPLES / "missing_barrier.py", check=True)
        assert editor.stop()["text"].startswith("uninitialized: ")
        editor.ask("continue", threadId=editor.thread)
        assert (editor.stop()["text"].partition(":")[0], editor.evaluate("t")) == ("race", "32")
        editor.evaluate("other-access", context="repl")
        editor.stop()
        assert (editor.frames[0]["line"], editor.evaluate("t")) == (15, "0")


def test_a_running_program_gets_its_arguments_as_they_are_and_can_be_paused_and_given_breakpoints(tmp_path):
    (folder := tmp_path / "a 'folder' $HOME").mkdir()
    (script := folder / "spin é.py").write_text(
        "import os, sys, numpy as np\nfrom numba import cuda\n"
        "@cuda.jit\ndef spin(a):\n    print('spinning')\n    while a[0] == 0:\n        a[1] += 1\n"
        "print(ascii([*sys.argv[1:], os.getcwd(), os.environ['MODE']]), file=sys.stderr)\n"
        "spin[1, 1](np.zeros(2))\nsys.exit(3)\n"
    )
    arguments = ["two words", "$(false); 'x'", "line\nbreak", ""]
    with Editor() as editor:
        editor.start(script, args=arguments, cwd=str(folder), env={"MODE": "a b"})
        while "spinning" not in editor.output["stdout"]:
            editor.receive()
        assert editor.output["stderr"] == f"{[*arguments, str(folder), 'a b']!a}\n"
        editor.ask("pause", threadId=editor.ask("threads")["threads"][0]["id"])
        assert (editor.stop()["reason"], editor.frames[0]["name"]) == ("pause", "spin")
        editor.ask("continue", threadId=editor.thread)
        editor.ask("setBreakpoints", source={"path": str(script)}, breakpoints=[{"line": 7}])
        assert editor.stop()["reason"] == "breakpoint"
        editor.ask("setExpression", expression="a[0]", value="1", frameId=editor.frames[0]["id"])
        editor.ask("continue", threadId=editor.thread)
        assert editor.wait_for("exited")["exitCode"] == 3


def test_a_bad_request_is_refused_with_its_reason_and_the_adapter_goes_on():
    with Editor() as editor:
        for command, arguments, reason in [
            ("launch", {}, 'needs a "program"'),
            ("launch", {"program": "absent.py"}, "no file named 'absent.py'"),
            ("launch", {"program": __file__, "args": "one"}, "list of strings"),
            ("next", {"threadId": 1}, "not running"),
            ("evaluate", {"expression": "1"}, "not in a kernel"),
            ("variables", {"variablesReference": 7}, "Nothing has the number 7"),
            ("scopes", {}, "not as the protocol says"),
            ("dance", {}, "no request named 'dance'"),
        ]:
            with pytest.raises(Refused, match=reason):
                editor.ask(command, is_valid=False, **arguments)
        editor.send(["no", "request"])
        assert "a request needs a type" in editor.receive()["body"]["output"]
        assert editor.process.wait(20) == 0


def test_the_extension_for_vs_code_is_built_and_declares_what_launch_takes(tmp_path):
    (tmp_path / "editors").symlink_to(ROOT / "editors")
    subprocess.run(
        ["make", "-s", "-f", ROOT / "Makefile", "vscode", f"PYTHON={sys.executable}"], cwd=tmp_path, check=True
    )
    with zipfile.ZipFile(tmp_path / "dist/lanewise.vsix") as archive:
        manifest = json.loads(archive.read("extension/package.json"))
        assert {"extension.vsixmanifest", "[Content_Types].xml"} < set(archive.namelist())
        assert b'["dap"]' in archive.read(f"extension/{Path(manifest['main'])}")
    (debugger,) = manifest["contributes"]["debuggers"]
    assert {"program", "args", "cwd", "check"} < set(debugger["configurationAttributes"]["launch"]["properties"])


def test_leaving_ends_a_kernel_that_is_still_running(tmp_path):
    (script := tmp_path / "endless.py").write_text(
        "import os, numpy as np\nfrom numba import cuda\n"
        "@cuda.jit\ndef spin(a):\n    print(a[0])\n    while a[1] == 0:\n        a[2] += 1\n"
        "spin[1, 1](np.array([os.getpid(), 0, 0]))\n"
    )
    with Editor() as editor:
        editor.start(script)
        while not editor.output["stdout"].endswith("\n"):
            editor.receive()
    assert not Path("/proc", editor.output["stdout"].strip()).exists()
