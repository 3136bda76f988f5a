import pytest

import lanewise as lw


@pytest.fixture
def lanewise(python):
    return lambda *arguments, **options: python("-m", "lanewise", *arguments, **options)


def test_devices_prints_plain_text_with_the_default_and_what_is_missing(lanewise):
    result = lanewise("devices", LANEWISE_DEVICE="cpu", CUDA_VISIBLE_DEVICES="")
    [row] = [line for line in result.stdout.splitlines() if line.startswith("cpu")]
    assert lw.Device("cpu").name in row
    assert "default" in row
    assert "No cuda device: " in result.stdout
    assert "\x1b" not in result.stdout


def test_devices_still_lists_them_when_the_default_is_missing(lanewise):
    result = lanewise("devices", LANEWISE_DEVICE="cuda:99")
    assert result.returncode == 1
    assert "cpu" in result.stdout
    assert "no default device" in result.stderr


def test_a_script_gets_what_follows_it_and_imports_its_neighbours(lanewise):
    files = {"app/main.py": "import sys, helper; print(__name__, sys.argv, helper.X)", "app/helper.py": "X = 5"}
    result = lanewise("run", "app/main.py", "--device", "x", "-m", "--help", "--", "y", files=files)
    assert result.stdout == "__main__ ['app/main.py', '--device', 'x', '-m', '--help', '--', 'y'] 5\n"


def test_a_module_runs_as_main(lanewise):
    files = {"app/__init__.py": "", "app/__main__.py": "import sys; print(__name__, sys.argv[1:])"}
    assert lanewise("run", "-m", "app", "-v", files=files).stdout == "__main__ ['-v']\n"


def test_a_scripts_exit_status_is_passed_on(lanewise):
    assert lanewise("run", "a.py", files={"a.py": "raise SystemExit(7)"}).returncode == 7


@pytest.mark.parametrize("text", ["x = 1\nx / 0", "x = ("], ids=["exception", "syntax"])
def test_a_failing_script_prints_what_python_would(lanewise, python, text):
    ours, plain = lanewise("run", "a.py", files={"a.py": text}), python("a.py")
    assert (ours.returncode, ours.stderr) == (1, plain.stderr)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a script"),
        (["missing.py"], "no file named 'missing.py'"),
        (["-m", "missing"], "no module named 'missing'"),
        (["--device", "cuda:99", "a.py"], "cuda"),
    ],
)
def test_a_bad_command_gets_one_message_and_runs_nothing(lanewise, arguments, message):
    result = lanewise("run", *arguments, files={"a.py": "print('ran')"})
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_script_without_a_command_is_told_of_run(lanewise):
    result = lanewise("a.py", files={"a.py": "print('ran')"})
    assert (result.returncode, result.stdout) == (2, "")
    assert "`lanewise run a.py`" in result.stderr


def test_the_device_option_overrides_the_environment_in_every_thread(lanewise):
    script = "import threading, lanewise; threading.Thread(target=lambda: print(lanewise.Device().backend)).start()"
    result = lanewise("run", "--device", "cpu", "a.py", files={"a.py": script}, LANEWISE_DEVICE="cuda:99")
    assert result.stdout == "cpu\n"
