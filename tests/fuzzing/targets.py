"""What is fuzzed, and what counts as a bug."""

import random
import re
import traceback
import warnings

import lanewise as lw
from saved.fuzz import damaged_file

from . import kernels, parsers

# Each takes a random generator, and returns the input in words and a function that tries it.
TARGETS = {
    "kernels": kernels.mutant,
    "operations": kernels.operation,
    "signatures": parsers.signature,
    "annotations": parsers.annotation,
    "filters": parsers.device_filter,
    "layouts": parsers.layouts,
    "saved": damaged_file,
    "environment": parsers.environment,
}
INTERNAL = re.compile(r"please report|driver could not compile|invalid IR|NVRTC (failed|rejected)|error: error:")


def case(target, seed):
    with warnings.catch_warnings(action="ignore"):
        return TARGETS[target](random.Random(seed))


def outcome(target, seed):
    """ "accepted", "refused", or a report of the bug."""
    attempt = case(target, seed)[1]
    try:
        with warnings.catch_warnings(action="ignore"):
            attempt()
    except lw.Error as error:
        is_lost = isinstance(error, lw.CompileError) and target == "kernels" and not (error.file and error.line)
        return traceback.format_exc(0) if is_lost or INTERNAL.search(str(error)) else "refused"
    except Exception:
        return traceback.format_exc(-2)
    return "accepted"
