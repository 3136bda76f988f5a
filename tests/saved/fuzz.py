"""Damages saved kernels behind a right checksum. Each must be refused with `lw.Error`, or compile for every back end.

PYTHONPATH=tests python -m saved.fuzz --first 0 --count 100000
"""

import argparse
import faulthandler
import random
import re
import struct
import sys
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--formats", nargs="*", default=["llvm", "cuda"])
    options = parser.parse_args()
    faulthandler.enable()
    corpus = [Sample(kernel) for kernel in samples.ALL]
    vocabulary = sorted({sample.payload[start:end] for sample in corpus for start, end in sample.names})
    vocabulary += map(text, b"scope hook regroup bitcast ldexp atomic_cas match_any_sync complex64 grid_sync".split())
    accepted = 0
    for seed in range(options.first, options.first + options.count):
        print(f"\rseed {seed}", end="", file=sys.stderr, flush=True)
        chance = random.Random(seed)
        try:
            kernels = _core.decode_kernels(chance.choice(corpus).damaged(chance, vocabulary))
        except lw.Error:
            continue
        accepted += 1
        for kernel in kernels.values():
            for format in options.formats:
                chance.choice(kernel._overloads()).source(format)
    print(f"\n{accepted} of {options.count} loaded and compiled")


if __name__ == "__main__":
    main()
