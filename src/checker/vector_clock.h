// A sparse vector clock.
#pragma once

#include <cstdint>
#include <memory>

#include "checker/shadow.h"

namespace lanewise::checker {

/// An immutable map from keys to clocks. Versions share their nodes, and joining them skips what they share, so a lock
/// that passes through n threads costs n log n and not n squared.
class VectorClock {
 public:
  VectorClock() = default;
  VectorClock(uint64_t key, Clock clock);

  /// 0 for a key that it lacks.
  Clock at(uint64_t key) const;
  /// The later clock for each key.
  VectorClock join(const VectorClock& other) const { return VectorClock(join(root_, other.root_)); }

  explicit operator bool() const { return root_ != nullptr; }
  bool is_same(const VectorClock& other) const { return root_ == other.root_; }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  explicit VectorClock(Tree root) : root_(std::move(root)) {}
  static Tree join(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace lanewise::checker
