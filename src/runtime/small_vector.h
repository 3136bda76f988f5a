#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace lanewise::runtime {

/// A vector of plain values that allocates only when it holds more than `kInline`.
template <class Item, size_t kInline>
  requires std::is_trivially_copyable_v<Item>
class SmallVector {
 public:
  SmallVector() {}  // NOLINT(modernize-use-equals-default): the storage must stay uninitialised
  explicit SmallVector(std::span<const Item> items) {
    resize(items.size());
    std::copy(items.begin(), items.end(), data_);
  }
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;

  void push_back(Item item) {
    resize(size_ + 1);
    data_[size_ - 1] = item;
  }
  /// New items are uninitialised.
  void resize(size_t size) {
    if (size > capacity_) [[unlikely]] {
      grow(2 * size);
    }
    size_ = size;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item* data() { return data_; }
  const Item* data() const { return data_; }
  Item* begin() { return data_; }
  Item* end() { return data_ + size_; }
  const Item* begin() const { return data_; }
  const Item* end() const { return data_ + size_; }
  Item& operator[](size_t index) { return data_[index]; }
  const Item& operator[](size_t index) const { return data_[index]; }

 private:
  void grow(size_t capacity) {
    auto larger = std::make_unique<Item[]>(capacity);
    std::copy(begin(), end(), larger.get());
    heap_ = std::move(larger);
    data_ = heap_.get();
    capacity_ = capacity;
  }

  union {
    Item inline_[kInline];
  };
  std::unique_ptr<Item[]> heap_;
  Item* data_ = inline_;
  size_t size_ = 0, capacity_ = kInline;
};

}  // namespace lanewise::runtime
