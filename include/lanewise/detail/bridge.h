// How an extension reaches `lanewise._core`: plain functions in a capsule. Two builds of nanobind share no types unless
// their versions and compilers agree, so nothing here is nanobind's.
#pragma once

#include <Python.h>

#include <cstdint>
#include <exception>
#include <memory>

#include "lanewise/lanewise.h"

namespace lanewise::detail {

/// Each of these needs the GIL, and may throw what `Bridge::translate` takes.
template <class Value>
struct FromPython {
  /// Null if `object` is of another kind. Throws if it is of the right kind, but cannot be used.
  std::shared_ptr<Value> (*read)(PyObject* object);
};

template <class Value>
struct ToPython {
  /// A new reference.
  PyObject* (*make)(const Value& value);
};

template <class... Values>
struct BothWays : FromPython<Values>..., ToPython<Values>... {};

struct BridgeVersion {
  /// Goes up whenever this header, or the layout of a public class, changes.
  static constexpr uint32_t kCurrent = 1;
  uint32_t version = kCurrent;
};

struct Bridge : BridgeVersion,
                BothWays<Device, Queue, Event, Array, DType, Kernel, KernelSet, Graph, Timer, Lap>,
                FromPython<Argument>,
                FromPython<solvers::Matrix>,
                ToPython<solvers::Result> {
  static constexpr const char* kCapsule = "lanewise._core._bridge";

  /// Sets Python's error if `exception` is one of lanewise's, and else throws it.
  void (*translate)(const std::exception_ptr& exception, void* unused);
};

}  // namespace lanewise::detail
