"""Record the results of the conformance cases whose names hold PATTERN. Needs numba-cuda and an NVIDIA GPU."""

import argparse
import sys
import warnings

import numpy as np

from conformance.harness import EXPECTED, all_cases


def put_numba_in_place_of_lanewise():
    np.row_stack = np.vstack  # numba-cuda 0.30 asks for a name that NumPy 2.5 removed
    import numba.cuda.random

    warnings.simplefilter("ignore")
    sys.modules.update({"lanewise": numba, "lanewise.cuda": numba.cuda, "lanewise.cuda.random": numba.cuda.random})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", metavar="PATTERN")
    pattern = parser.parse_args().pattern
    put_numba_in_place_of_lanewise()
    chosen = [case for case in all_cases() if pattern in case.name]
    if not chosen:
        sys.exit(f"no case's name holds {pattern!r}")
    names = {case.name for case in chosen}
    with np.load(EXPECTED) as recorded:
        expected = {key: recorded[key] for key in recorded if key.rpartition(".")[0] not in names}
    for case in chosen:
        expected |= case.run()
    np.savez_compressed(EXPECTED, **expected)
    print(f"recorded {len(chosen)} cases")


if __name__ == "__main__":
    main()
