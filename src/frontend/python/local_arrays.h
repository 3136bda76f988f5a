// Where local arrays live. Each time that a declaration runs it gives a new array, as `np.empty` does, and the old one
// lasts as long as something refers to it. A thread has no heap, so two things are settled while the kernel compiles.
//
// A function that may return an array does not own it. Each call lends it the memory, as hidden arguments:
//
//     first, second = pair(1), pair(10)        # two buffers of the caller's
//
// A place in a loop whose array may be carried into the next iteration gets room for several, one more than the arrays
// that the loops around it carry. It takes a slot which none of those was in when its iteration began:
//
//     for k in range(n):
//         v = cross(v, w)                      # two slots, used in turn
#pragma once

#include <map>
#include <set>
#include <vector>

#include "frontend/python/value.h"

namespace lanewise::frontend {

class Builder;
struct Specialization;

/// What the passes over one function have found out. A place is known by the buffer that it would have with neither.
struct LocalArrayPlan {
  std::set<ir::BufferId> returned, carried;  ///< Places.
  std::vector<ir::BufferId> borrowed;        ///< What a caller must lend the like of, in order.
  std::set<size_t> returned_parameters;      ///< The positions of the buffers that it may give back.
};

/// Serves one pass over a function.
class LocalArrays {
 public:
  struct Memory {
    ir::Expr buffer;
    ir::Expr offset;  ///< In multiples of the buffer's alignment.
  };
  struct Carried {
    ir::Expr buffer, bytes;
  };

  explicit LocalArrays(Builder& builder) : builder_(builder) {}

  Memory allocate(ir::Buffer wanted, size_t ordinal = 0);
  /// Adds the hidden arguments, which come last.
  void lend_to(const Specialization& callee, ir::Call& call);
  /// At the top of a loop, for a variable that an earlier iteration may have assigned.
  void carry(const Value& value);
  /// Adds the hidden parameters. With `learns`, also revises the plan; false if the function must be lowered again.
  bool finish(bool learns);

  std::vector<Carried> carried;  ///< By the loops around the present statement.

 private:
  struct Use {
    ir::BufferId place;
    ir::Expr buffer;
    std::vector<Carried> carried;
  };

  ir::Expr free_slot(const ir::Expr& start, int64_t slot_bytes);

  Builder& builder_;
  std::vector<Use> uses_;
  std::map<ir::BufferId, Memory> borrowed_;
};

}  // namespace lanewise::frontend
