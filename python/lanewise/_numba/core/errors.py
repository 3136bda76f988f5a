"""numba's warning classes, which programs filter, and its errors."""

from lanewise._core import CompileError, Error

NumbaError = Error
TypingError = CompileError


class NumbaWarning(Warning): ...


class NumbaDebugInfoWarning(NumbaWarning): ...


class NumbaDeprecationWarning(NumbaWarning, DeprecationWarning): ...


class NumbaExperimentalFeatureWarning(NumbaWarning): ...


class NumbaInvalidConfigWarning(NumbaWarning): ...


class NumbaParallelSafetyWarning(NumbaWarning): ...


class NumbaPendingDeprecationWarning(NumbaWarning, PendingDeprecationWarning): ...


class NumbaPerformanceWarning(NumbaWarning): ...


class NumbaTypeSafetyWarning(NumbaWarning): ...
