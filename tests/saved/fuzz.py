"""Damages saved kernels behind a right checksum. Each must be refused with `lw.Error`, or compile."""

import functools
import re
import struct
import zlib

import lanewise as lw
from lanewise import _core
from saved import samples

HEADER_BYTES = 24


def sealed(payload, version=1):
    return b"\x89LWK\r\n\x1a\n" + struct.pack("<IIQ", version, zlib.crc32(payload), len(payload)) + payload


def text(word):
    return bytes([2 * len(word)]) + word


class Sample:
    def __init__(self, kernel):
        self.payload = _core.encode_kernels([(kernel.__name__, kernel)])[HEADER_BYTES:]
        self.numbers = [found.start() for found in re.finditer(rb"[^ -~]", self.payload)]
        self.names = [
            (found.start(), found.start() + 1 + size)
            for found in re.finditer(rb"[\x02-\x28](?=([a-zA-Z_0-9.]+))", self.payload)
            if (size := found[0][0] // 2) <= len(found[1])
        ]

    def damaged(self, chance, vocabulary):
        data, kind = bytearray(self.payload), chance.random()
        if kind < 0.45:
            at = chance.choice(self.numbers)
            data[at : at + 1] = chance.choice(
                [[chance.randrange(12)], [data[at] + 2 & 255], [data[at] - 2 & 255], [254, 255, 255, 255, 7], [128, 4]]
            )
        elif kind < 0.85:
            start, end = chance.choice(self.names)
            data[start:end] = chance.choice(vocabulary)
        elif kind < 0.95:
            (start, _), (other, _) = chance.choice(self.names), chance.choice(self.names)
            size = chance.randrange(100)
            data[start : start + chance.choice([size, chance.randrange(100)])] = data[other : other + size]
        else:
            data[chance.randrange(len(data))] = chance.randrange(256)
        return sealed(bytes(data))


@functools.cache
def corpus():
    found = [Sample(kernel) for kernel in samples.ALL]
    vocabulary = sorted({sample.payload[start:end] for sample in found for start, end in sample.names})
    vocabulary += map(text, b"scope hook regroup bitcast ldexp atomic_cas match_any_sync complex64 grid_sync".split())
    return found, vocabulary


def damaged_file(chance):
    """A target of the `fuzzing` package."""
    found, vocabulary = corpus()
    contents = chance.choice(found).damaged(chance, vocabulary)

    def attempt():
        for kernel in _core.decode_kernels(contents).values():
            for format in ("llvm", "cuda"):
                try:
                    chance.choice(kernel._overloads()).source(format)
                except lw.Error as error:
                    raise AssertionError(f"it loaded, but has no {format}") from error

    return f"a file of {len(contents)} bytes", attempt
