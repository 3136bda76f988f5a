// Prints and exceptions, which a kernel writes into a buffer for the host to word. OpenCL's own printf differs from
// driver to driver, and bypasses the host's output.
#pragma once

#include <cstdint>
#include <span>

#include "codegen/c/printer.h"
#include "ir/forward.h"
#include "runtime/backend.h"

namespace lanewise::opencl {

/// Starts the buffer, and is all zero bytes at a launch. Then come the records of prints, in 32-bit words: the site,
/// the number of values, and for each its type and its two halves.
struct ReportHeader {
  c::FaultRecord fault;
  uint32_t wanted, written;  ///< Words of records. They differ if the buffer was too small.
};

inline constexpr size_t kMostRecordWords = size_t{8} << 20;

/// Makes each `Print`, and each `Raise` that is reported, write to such a buffer, which becomes the last input.
void report_through_buffer(ir::Module& module);

/// Tells `listener` what one launch has reported. `launch` says all that a fault of it would, but for where it was.
void deliver(const ReportHeader& header, std::span<const uint32_t> records, runtime::Fault launch,
             runtime::Listener& listener);

}  // namespace lanewise::opencl
