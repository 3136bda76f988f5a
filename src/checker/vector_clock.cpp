#include "checker/vector_clock.h"

#include <array>
#include <atomic>
#include <bit>

namespace lanewise::checker {
namespace {

uint64_t next_node_number() {
  static std::atomic<uint64_t> count = 0;
  return count.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace

/// A Patricia tree: the keys under a branch agree above its `bit`, which picks the child. A leaf's is 0.
struct VectorClock::Node {
  uint64_t key, bit;
  Clock clock = 0;
  std::array<Tree, 2> children = {};
  uint64_t number = 0;  ///< Of a branch. Unlike its address, it is never used again.
  /// The number of the last branch that added nothing to this one. At a barrier made of atomics, each thread brings
  /// nearly the same past to nearly the same flag.
  mutable uint64_t includes = 0;

  bool covers(uint64_t other) const { return bit == 0 ? other == key : (other ^ key) / 2 < bit; }
  size_t side_of(uint64_t other) const { return (other & bit) != 0 ? 1 : 0; }
};

VectorClock::VectorClock(uint64_t key, Clock clock) : root_(std::make_shared<const Node>(Node{key, 0, clock})) {}

Clock VectorClock::at(uint64_t key) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->children[node->side_of(key)].get();
  return node != nullptr && node->key == key ? node->clock : 0;
}

/// Returns one of its arguments where it can, and rather `b`, so that equal trees come to be the same tree.
VectorClock::Tree VectorClock::join(const Tree& a, const Tree& b) {
  if (!a || a == b) return b;
  if (!b) return a;
  if (a->bit != 0 && b->includes == a->number) return b;
  if (b->bit != 0 && a->includes == b->number) return a;
  const Node& wider = a->bit > b->bit ? *a : *b;
  const Tree& narrower = a->bit > b->bit ? b : a;
  Node joined{wider.key, wider.bit};
  if (!wider.covers(narrower->key)) {
    joined.bit = std::bit_floor(a->key ^ b->key);
    joined.children[joined.side_of(a->key)] = a;
    joined.children[joined.side_of(b->key)] = b;
  } else if (wider.bit == 0) {
    return a->clock > b->clock ? a : b;
  } else if (a->bit == b->bit) {
    joined.children = {join(a->children[0], b->children[0]), join(a->children[1], b->children[1])};
  } else {
    joined.children = wider.children;
    Tree& child = joined.children[wider.side_of(narrower->key)];
    child = narrower == a ? join(a, child) : join(child, b);
  }
  if (joined.children == b->children) {
    b->includes = a->number;
    return b;
  }
  if (joined.children == a->children) {
    a->includes = b->number;
    return a;
  }
  joined.number = next_node_number();
  return std::make_shared<const Node>(std::move(joined));
}

}  // namespace lanewise::checker
