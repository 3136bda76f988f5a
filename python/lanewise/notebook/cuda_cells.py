"""The cell magic `%%cuda`."""

import re
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from lanewise import _core
from lanewise._cuda_cpp import CudaModule
from lanewise._toolkit import numbered_from_one, run_nvcc
from lanewise.notebook.cells import running_number

_COMMENTS_AND_STRINGS = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)


def _run_program(source: str, name: str, options: list[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="lanewise-") as folder:
        file, program = Path(folder, "cell.cu"), Path(folder, "cell")
        file.write_bytes(numbered_from_one(source, name))
        sys.stderr.write(run_nvcc("%%cuda", ["-Xcompiler", "-iquote.", str(file), *options, "-o", str(program)], name))
        with (
            Path(folder, "errors").open("w+", errors="replace") as errors,
            subprocess.Popen(
                [program], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, text=True, errors="replace"
            ) as running,
        ):
            try:
                for line in running.stdout or ():
                    sys.stdout.write(line)
                status = running.wait()
            finally:
                running.kill()
                errors.seek(0)
                sys.stderr.write(errors.read())
    if status != 0:
        ending = f"the signal {signal.Signals(-status).name}" if status < 0 else f"the status {status}"
        raise _core.Error(f"the program of {name} ended with {ending}")


def register(shell: Any) -> None:
    def cuda(line: str, cell: str) -> None:
        """Build and run a CUDA C++ program or, if it has no main, define its kernels: %%cuda [NAME] [NVCC OPTIONS]"""
        options = shlex.split(line, comments=True)
        variable = options.pop(0) if options and options[0].isidentifier() else None
        source, name = f"\n{cell}", f"Cell In[{running_number(shell)}]"
        if variable is None and re.search(r"\bmain\s*\(", _COMMENTS_AND_STRINGS.sub("", cell)):
            return _run_program(source, name, options)
        module = CudaModule(source, options, name, "%%cuda")
        names = (each for each in module if each.isidentifier())
        shell.user_ns.update({variable: module} if variable else {each: module[each] for each in names})
        return None

    shell.register_magic_function(cuda, "cell", "cuda")
