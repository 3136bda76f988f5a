"""What `torch.cuda` says of the device and its memory."""

from types import SimpleNamespace
from typing import Any

import torch

from lanewise._stand_ins import twin
from lanewise._stand_ins.torch.placement import names_the_device, usage
from lanewise._stand_ins.twin import DEVICE

__all__ = [
    "current_device",
    "device",
    "device_count",
    "device_of",
    "empty_cache",
    "get_arch_list",
    "get_device_capability",
    "get_device_name",
    "get_device_properties",
    "init",
    "ipc_collect",
    "is_available",
    "is_bf16_supported",
    "is_current_stream_capturing",
    "max_memory_allocated",
    "max_memory_reserved",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "memory_stats",
    "memory_summary",
    "reset_max_memory_allocated",
    "reset_peak_memory_stats",
    "set_device",
    "synchronize",
]


def is_available() -> bool:
    return True


def is_bf16_supported(including_emulation: bool = True) -> bool:
    return True


def is_current_stream_capturing() -> bool:
    return False


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def set_device(device: Any) -> None:
    if device is not None and not (isinstance(device, int) and device < 0) and not names_the_device(device):
        raise ValueError(f"Expected a cuda device, but got: {device}")


class device:
    def __init__(self, device: Any) -> None:
        set_device(device)
        self.idx = 0

    def __enter__(self) -> None:
        return None

    def __exit__(self, *_: object) -> None:
        return None


device_of = twin.no_effect


def init() -> None:
    """Has no effect: the device is ready."""


ipc_collect = init


def synchronize(device: Any = None) -> None:
    set_device(device)
    DEVICE.synchronize()


def get_device_properties(device: Any = None) -> SimpleNamespace:
    set_device(device)
    facts = DEVICE.attributes
    return SimpleNamespace(
        name=DEVICE.name,
        uuid=DEVICE.uuid,
        major=DEVICE.compute_capability[0],
        minor=DEVICE.compute_capability[1],
        total_memory=DEVICE.memory_bytes,
        multi_processor_count=DEVICE.multiprocessors,
        warp_size=facts["WARP_SIZE"],
        max_threads_per_block=facts["MAX_THREADS_PER_BLOCK"],
        max_threads_per_multi_processor=facts["MAX_THREADS_PER_MULTIPROCESSOR"],
        regs_per_multiprocessor=facts["MAX_REGISTERS_PER_MULTIPROCESSOR"],
        shared_memory_per_block=facts["MAX_SHARED_MEMORY_PER_BLOCK"],
        shared_memory_per_block_optin=facts["MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"],
        shared_memory_per_multiprocessor=facts["MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"],
        L2_cache_size=facts["L2_CACHE_SIZE"],
        is_integrated=facts["INTEGRATED"],
        is_multi_gpu_board=facts["MULTI_GPU_BOARD"],
    )


def get_device_name(device: Any = None) -> str:
    set_device(device)
    return DEVICE.name


def get_device_capability(device: Any = None) -> tuple[int, int]:
    set_device(device)
    return DEVICE.compute_capability


def get_arch_list() -> list[str]:
    return ["sm_{}{}".format(*DEVICE.compute_capability)]


def mem_get_info(device: Any = None) -> tuple[int, int]:
    return DEVICE.memory_info()


def empty_cache() -> None:
    DEVICE.trim()


def memory_allocated(device: Any = None) -> int:
    return usage.used


def max_memory_allocated(device: Any = None) -> int:
    return usage.peak


def reset_peak_memory_stats(device: Any = None) -> None:
    usage.peak = usage.used


memory_reserved, max_memory_reserved = memory_allocated, max_memory_allocated
reset_max_memory_allocated = reset_peak_memory_stats


def memory_stats(device: Any = None) -> dict[str, int]:
    figures = {"current": usage.used, "peak": usage.peak}
    return {f"{kind}_bytes.all.{when}": figures[when] for kind in ("allocated", "reserved") for when in figures}


def memory_summary(device: Any = None, abbreviated: bool = False) -> str:
    return f"{usage.used} bytes are allocated, and at most {usage.peak} were"


class TensorType(type):
    """The class of `torch.cuda.FloatTensor` and its kin."""

    is_cuda, is_sparse, layout = True, False, torch.strided
    dtype: Any

    def __call__(cls, *arguments: Any, device: Any = None) -> Any:
        if arguments and isinstance(arguments[0], torch.Tensor):
            return arguments[0].to("cuda", cls.dtype)
        return getattr(torch, cls.__name__)(*arguments).cuda(device)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, torch.Tensor) and instance.dtype == cls.dtype and instance.is_cuda


TENSOR_TYPES = {
    name: TensorType(name, (), {"dtype": getattr(torch, name).dtype, "__module__": "torch.cuda"})
    for name in (f"{kind}Tensor" for kind in "BFloat16 Bool Byte Char Double Float Half Int Long Short".split())
}
