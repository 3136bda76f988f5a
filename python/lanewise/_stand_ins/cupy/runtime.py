"""cupy.cuda.runtime: the common queries."""

from typing import Any

from lanewise._stand_ins.cupy.streams import CUDARuntimeError, Device, ExternalStream, check_device
from lanewise._stand_ins.twin import DEVICE

__all__ = [
    "CUDARuntimeError",
    "deviceGetAttribute",
    "deviceSynchronize",
    "driverGetVersion",
    "getDevice",
    "getDeviceCount",
    "getDeviceProperties",
    "is_hip",
    "memGetInfo",
    "profilerStart",
    "profilerStop",
    "runtimeGetVersion",
    "setDevice",
    "streamSynchronize",
]

is_hip = False
setDevice = check_device
deviceSynchronize = DEVICE.synchronize
memGetInfo = DEVICE.memory_info

# By CUDA's numbers.
_ATTRIBUTES = {
    1: "MaxThreadsPerBlock",
    2: "MaxBlockDimX",
    3: "MaxBlockDimY",
    4: "MaxBlockDimZ",
    5: "MaxGridDimX",
    6: "MaxGridDimY",
    7: "MaxGridDimZ",
    8: "MaxSharedMemoryPerBlock",
    9: "TotalConstantMemory",
    10: "WarpSize",
    12: "MaxRegistersPerBlock",
    13: "ClockRate",
    16: "MultiProcessorCount",
    38: "L2CacheSize",
    39: "MaxThreadsPerMultiProcessor",
    75: "ComputeCapabilityMajor",
    76: "ComputeCapabilityMinor",
    81: "MaxSharedMemoryPerMultiprocessor",
    95: "CooperativeLaunch",
    97: "MaxSharedMemoryPerBlockOptin",
}
globals().update({f"cudaDevAttr{name}": number for number, name in _ATTRIBUTES.items()})
__all__ += [f"cudaDevAttr{name}" for name in _ATTRIBUTES.values()]


def getDeviceCount() -> int:
    return 1


def getDevice() -> int:
    return 0


def runtimeGetVersion() -> int:
    return 13000


driverGetVersion = runtimeGetVersion


def streamSynchronize(stream: int) -> None:
    ExternalStream(stream).synchronize()


def deviceGetAttribute(attrib: int, device: int) -> int:
    if attrib not in _ATTRIBUTES:
        raise CUDARuntimeError(1, f"cudaErrorInvalidValue: lanewise has no device attribute {attrib}")
    return Device(device).attributes[_ATTRIBUTES[attrib]]


def getDeviceProperties(device: int) -> dict[str, Any]:
    facts = Device(device).attributes
    shorter = {
        "MaxSharedMemory": "sharedMem",
        "MaxRegisters": "regs",
        "ComputeCapabilityM": "m",
        "TotalConstantMemory": "totalConstMem",
    }
    properties: dict[str, Any] = {"name": DEVICE.name.encode(), "totalGlobalMem": DEVICE.memory_bytes}
    for name, value in facts.items():
        long = next((long for long in shorter if name.startswith(long)), name[0])
        properties[shorter.get(long, long.lower()) + name.removeprefix(long)] = value
    for name, whole in (("maxThreadsDim", "Block"), ("maxGridSize", "Grid")):
        properties[name] = tuple(facts[f"Max{whole}Dim{axis}"] for axis in "XYZ")
    return properties


def profilerStart() -> None:
    """Has no effect: `lanewise trace` records the whole program."""


profilerStop = profilerStart
