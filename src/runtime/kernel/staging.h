// Host arrays as arguments on a device that has memory of its own.
#pragma once

#include <span>
#include <vector>

#include "lanewise/array.h"
#include "runtime/kernel/arguments.h"
#include "runtime/memory/copy.h"
#include "runtime/memory/file_map.h"

namespace lanewise::runtime {

/// The host array that `arguments` pass for `parameter`, holding on to its owner.
Array host_array_of(const Arguments& arguments, const ArrayParameter& parameter, const ArrayArgument& argument);

/// Gives host arrays a place on the device for one launch. Arrays that overlap share theirs, and strides stay.
class Staging {
 public:
  /// Allocates, and points `arguments` at the device's side. Nothing is copied yet.
  Staging(QueueState& queue, std::span<const ArrayParameter> parameters, Arguments& arguments);

  void copy_in(Returns returns) const;
  /// Only the elements of the arrays that the kernel writes.
  void copy_out(Returns returns) const;

 private:
  struct Pair {
    Array host, device;
  };
  struct Guest {
    size_t index;
    Array array;
    FileMap map;
    AddressRange range;  ///< In the map's file, if there is one.
  };

  void place(std::span<const Guest> group, std::span<const ArrayParameter> parameters, Arguments& arguments);

  QueueState& queue_;
  std::vector<Array> held_;
  std::vector<Pair> inputs_, outputs_;
};

}  // namespace lanewise::runtime
