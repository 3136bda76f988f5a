#include "checker/vector_clock.h"

#include <array>
#include <bit>

namespace lanewise::checker {

/// A Patricia tree: the keys under a branch agree above its `bit`, which picks the child. A leaf's is 0.
struct VectorClock::Node {
  uint64_t key, bit;
  Clock clock = 0;
  std::array<Tree, 2> children = {};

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
  if (joined.children == b->children) return b;
  return joined.children == a->children ? a : std::make_shared<const Node>(std::move(joined));
}

}  // namespace lanewise::checker
