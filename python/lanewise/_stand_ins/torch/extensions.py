"""`torch.utils.cpp_extension.load` and `load_inline`, with CUDA sources. See include/cuda-cpp/lanewise_torch.h."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import importlib.util
import json
import os
import shlex
import sysconfig
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from inspect import signature
from pathlib import Path
from types import BuiltinFunctionType, ModuleType
from typing import Any

import torch

from lanewise import _core
from lanewise._stand_ins.torch import placement
from lanewise._stand_ins.torch.operations import Function
from lanewise._stand_ins.torch.streams import current
from lanewise._toolkit import headers_in, run_nvcc, toolkit
from lanewise._unsupported import UnsupportedError

_WANTED_BY = "a PyTorch extension with CUDA sources"
# lanewise_torch.h has what these would declare.
_EMPTY_HEADERS = """ATen/cuda/CUDAContext.h ATen/cuda/CUDAContextLight.h ATen/cuda/Exceptions.h c10/cuda/CUDAException.h
    c10/cuda/CUDAFunctions.h c10/cuda/CUDAGuard.h c10/cuda/CUDAStream.h""".split()
_LIBRARIES = Path(torch.__file__).with_name("lib")


def _words(flags: Sequence[str] | None) -> list[str]:
    """PyTorch joins them into a line for the shell."""
    return shlex.split(" ".join(flags or ()))


def _options(extension: Any, name: str, given: dict[str, Any]) -> list[str]:
    # conda keeps the headers beside the libraries that PyTorch's own folder links to.
    beside = (_LIBRARIES / "libc10.so").resolve().parents[1] / "include"
    folders = [beside, beside / "torch/csrc/api/include", *extension.include_paths(), sysconfig.get_path("include")]
    return [
        *("-std=c++20", "-Xcompiler=-fPIC,-fvisibility=hidden", "-arch=native", "-forward-unknown-to-host-compiler"),
        f"-DTORCH_EXTENSION_NAME={name}",
        "-DTORCH_API_INCLUDE_EXTENSION_H",
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        *(f"-I{Path(folder).absolute()}" for folder in given["extra_include_paths"] or ()),
        *(f"-isystem={folder}" for folder in folders if Path(folder).is_dir()),
        "-include=lanewise_torch.h",
    ]


def _digest(paths: Sequence[str]) -> str:
    """By contents, since `load_inline` writes its sources anew each time."""
    contents = (Path(path).read_bytes() if Path(path).is_file() else b"" for path in paths)
    return hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in contents)).hexdigest()


def _build(commands: list[list[str]], link: list[str], folder: Path, name: str) -> Path:
    """The library's name tells its inputs, so a process can load an extension again after it has changed."""
    nvcc, record = toolkit(_WANTED_BY).NVCC, folder / "lanewise.json"
    key = json.dumps([commands, link, nvcc, Path(nvcc).stat().st_mtime_ns])

    def library_for(inputs: list[str]) -> Path:
        return folder / f"{name}-{hashlib.sha256((key + _digest(inputs)).encode()).hexdigest()[:16]}.so"

    if record.exists() and (library := library_for(json.loads(record.read_text()))).exists():
        return library
    with tempfile.TemporaryDirectory(dir=folder) as scratch, ThreadPoolExecutor(os.cpu_count()) as workers:
        for header in (Path(scratch, each) for each in _EMPTY_HEADERS):
            header.parent.mkdir(parents=True, exist_ok=True)
            header.touch()
        objects = [f"{scratch}/{number}.o" for number in range(len(commands))]
        compiles = ([f"-I{scratch}", *each, "-MMD", "-MT", "it", "-c", "-o", to] for each, to in zip(commands, objects))
        list(workers.map(lambda command: run_nvcc(_WANTED_BY, command, name), compiles))
        run_nvcc(_WANTED_BY, ["-shared", *objects, *link, "-o", f"{scratch}/library"], name)
        headers = {each for made in objects for each in headers_in(Path(made).with_suffix(".d"))}
        inputs = [each[-1] for each in commands] + sorted(each for each in headers if not each.startswith(scratch))
        Path(scratch, "record").write_text(json.dumps(inputs))
        Path(scratch, "record").replace(record)
        return Path(scratch, "library").replace(library_for(inputs))


def _on_the_device(function: Function, library: ctypes.CDLL) -> Function:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        _core.twin_make_way(current.stream)
        with torch._C.DisableTorchFunction():
            given = list(placement.tensors_in([arguments, list(keywords.values())]))
            on_host = [placement.holder_of(each) for each in given if not placement.is_on_device(each)]
            for each in filter(placement.has_memory, filter(placement.is_on_device, given)):
                placement.bits_of(each)
            reachable = _core.twin_make_reachable()
            library.lanewise_enter()
            try:
                result = function(*arguments, **keywords)
            finally:
                error = library.lanewise_leave()
                del reachable
            if error:
                raise RuntimeError(f"CUDA error: {error.decode()}")
            for each in placement.tensors_in(result):
                if all(placement.holder_of(each) is not other for other in on_host):
                    placement.place(each)
        return result

    return call


def _load(extension: Any, given: dict[str, Any]) -> ModuleType:
    if not given["is_python_module"] or given["is_standalone"]:
        raise UnsupportedError("on the CPU, an extension with CUDA sources must be a Python module")
    name, commands = given["name"], []
    for source in map(os.path.abspath, given["sources"]):
        if extension._is_cuda_file(source):
            own = ["-x", "cu", *extension.COMMON_NVCC_FLAGS, *_words(given["extra_cuda_cflags"])]
        else:
            own = ["-Xcompiler=" + shlex.quote(word).replace(",", "\\,") for word in _words(given["extra_cflags"])]
        commands.append([*_options(extension, name, given), *own, source])
    link = ["-forward-unknown-to-host-compiler", f"-L{_LIBRARIES}", *_words(given["extra_ldflags"])]
    link += ["-lc10", "-ltorch_cpu", "-ltorch", "-ltorch_python"]
    path = _build(commands, link, Path(given["build_directory"]).absolute(), name)

    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    library = ctypes.CDLL(str(path))
    library.lanewise_leave.restype = ctypes.c_char_p
    for key, value in list(vars(module).items()):
        if isinstance(value, BuiltinFunctionType):
            setattr(module, key, _on_the_device(value, library))
    return module


def attach(extension: Any) -> None:
    original = extension._jit_compile

    def compile_just_in_time(*arguments: Any, **keywords: Any) -> Any:
        given = signature(original).bind(*arguments, **keywords).arguments
        if given["with_cuda"] or any(map(extension._is_cuda_file, given["sources"])):
            return _load(extension, given)
        return original(*arguments, **keywords)

    extension._jit_compile = compile_just_in_time
