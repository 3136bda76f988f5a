"""numba's warning classes, which programs filter, and its errors."""

from lanewise._core import CompileError

NumbaError = TypingError = CompileError


# The compiler does not tell these kinds apart. They are for programs that raise them, as an overload may.
class NumbaAttributeError(CompileError): ...


class NumbaIndexError(CompileError): ...


class NumbaKeyError(CompileError): ...


class NumbaNotImplementedError(CompileError): ...


class NumbaTypeError(CompileError): ...


class NumbaValueError(CompileError): ...


class RequireLiteralValue(CompileError): ...


class LoweringError(CompileError): ...


class UnsupportedError(CompileError): ...


class NumbaWarning(Warning): ...


class NumbaDebugInfoWarning(NumbaWarning): ...


class NumbaDeprecationWarning(NumbaWarning, DeprecationWarning): ...


class NumbaExperimentalFeatureWarning(NumbaWarning): ...


class NumbaInvalidConfigWarning(NumbaWarning): ...


class NumbaParallelSafetyWarning(NumbaWarning): ...


class NumbaPendingDeprecationWarning(NumbaWarning, PendingDeprecationWarning): ...


class NumbaPerformanceWarning(NumbaWarning): ...


class NumbaTypeSafetyWarning(NumbaWarning): ...
