// An array whose copies share what neither has changed.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

namespace lanewise {

/// For the state of an analysis, which is copied at each branch and merged at each join. A copy costs nothing, and
/// comparing two costs what has changed since they were one. Items start as `Item{}`.
template <class Item>
class PersistentArray {
 public:
  explicit PersistentArray(size_t size = 0) {
    while (size > kWidth << shift_) shift_ += kBits;
  }

  const Item& operator[](size_t index) const {
    const void* node = root_.get();
    for (int shift = shift_; shift > 0; shift -= kBits) node = view<Branch>(node)[slot(index, shift)].get();
    return view<Leaf>(node)[slot(index, 0)];
  }

  void set(size_t index, Item item) {
    if ((*this)[index] == item) return;
    std::shared_ptr<void>* link = &root_;
    for (int shift = shift_; shift > 0; shift -= kBits) link = &own<Branch>(*link)[slot(index, shift)];
    own<Leaf>(*link)[slot(index, 0)] = std::move(item);
  }

  /// Calls `visit(index, ours, theirs)` wherever the items differ, in order. The arrays must have one size; `visit` may
  /// change either.
  void for_each_difference(const PersistentArray& other, auto&& visit) const {
    const std::shared_ptr<void> ours = root_, theirs = other.root_;
    compare(ours.get(), theirs.get(), shift_, 0, visit);
  }

 private:
  static constexpr int kBits = 4;
  static constexpr size_t kWidth = size_t{1} << kBits;
  using Branch = std::array<std::shared_ptr<void>, kWidth>;
  using Leaf = std::array<Item, kWidth>;

  static size_t slot(size_t index, int shift) { return index >> shift & (kWidth - 1); }

  template <class Node>
  static const Node& view(const void* node) {
    static constinit const Node kUntouched = {};
    return node != nullptr ? *static_cast<const Node*>(node) : kUntouched;
  }

  template <class Node>
  static Node& own(std::shared_ptr<void>& link) {
    if (link.use_count() != 1) link = std::make_shared<Node>(view<Node>(link.get()));
    return *static_cast<Node*>(link.get());
  }

  static void compare(const void* ours, const void* theirs, int shift, size_t first, auto& visit) {
    if (ours == theirs) return;
    for (size_t k = 0; k < kWidth; ++k) {
      if (shift > 0) {
        compare(view<Branch>(ours)[k].get(), view<Branch>(theirs)[k].get(), shift - kBits, first + (k << shift), visit);
      } else if (view<Leaf>(ours)[k] != view<Leaf>(theirs)[k]) {
        visit(first + k, view<Leaf>(ours)[k], view<Leaf>(theirs)[k]);
      }
    }
  }

  std::shared_ptr<void> root_;
  int shift_ = 0;
};

}  // namespace lanewise
