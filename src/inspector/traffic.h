// What a launch's requests to one buffer ask of the memory behind L1.
//
// The caches are taken to be as large as is needed: a block loads a sector from L2 once, and the launch reads it from
// memory once and writes it once. Stores and atomics always go through to L2.
#pragma once

#include "inspector/paged_array.h"
#include "inspector/totals.h"

namespace lanewise::inspector {

class Traffic {
 public:
  /// `block` counts from 1.
  void add(const Request& request, instrument::ProbeKind kind, uint32_t block, Work& work);

  /// The different sectors that were read, and those that were written.
  int64_t sectors_read = 0, sectors_written = 0;

 private:
  struct Sector {
    uint32_t last_reader : 31;
    uint32_t is_written : 1;
  };
  PagedArray<Sector> sectors_;
};

/// The atomics of one access to one buffer, in one launch.
class Contention {
 public:
  void add(const Request& request, Space space, uint32_t block, AtomicUse& use);

  int64_t most_updates = 0;  ///< Of one element.
  int64_t most_turns = 0;    ///< That L2 takes over one line.

 private:
  struct Element {
    uint32_t last_block, updates;
  };
  PagedArray<Element> elements_;
  PagedArray<uint32_t> turns_;
};

}  // namespace lanewise::inspector
