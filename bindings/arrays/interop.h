// Arrays in and out without a copy, through DLPack and the CUDA array interface.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "lanewise/array.h"

namespace lanewise::bindings {

struct Imported {
  Array array;
  /// The stream on which its producer may still be working, which the consumer must follow.
  std::optional<Queue> producer = {};

  /// Keeps the producer's later work behind all that `consumer` has now.
  void hand_back(const Queue& consumer) const;
};

/// A view of `value` if it is in a device's memory: our array, a mapped or managed one, or another library's. It is
/// for use on `consumer`, or if that is null on its device's default queue.
std::optional<Imported> import_array(nanobind::handle value, const Queue* consumer);

Imported import_cuda_interface(nanobind::handle description, nanobind::handle owner);
/// `stream` is the queue that the array is bound to, if any.
nanobind::dict export_cuda_interface(const Array& array, const std::optional<Queue>& stream);

/// The fast way, if the value's class has DLPack's C functions.
std::optional<Imported> import_through_exchange(nanobind::handle value);
Array import_dlpack(nanobind::handle value, const Queue* consumer);
/// The arguments are those of `__dlpack__`.
nanobind::object export_dlpack(const Array& array, nanobind::handle stream, nanobind::handle max_version, bool is_copy);
nanobind::tuple dlpack_device_of(const Array& array);

/// Makes `queue` wait for all our work that uses `array`.
void order_after_uses(const Queue& queue, const Array& array);

}  // namespace lanewise::bindings
