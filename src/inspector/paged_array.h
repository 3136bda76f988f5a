#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

namespace lanewise::inspector {

/// An array of any length, all zero at first, that takes memory only where it is used.
template <class Item>
class PagedArray {
 public:
  Item& operator[](int64_t index) {
    if (page_ == nullptr || index / kPageItems != page_number_) {
      page_number_ = index / kPageItems;
      page_ = &pages_[page_number_];
    }
    return (*page_)[index % kPageItems];
  }

 private:
  static constexpr int64_t kPageItems = 256;

  std::unordered_map<int64_t, std::array<Item, kPageItems>> pages_;
  std::array<Item, kPageItems>* page_ = nullptr;
  int64_t page_number_ = 0;
};

}  // namespace lanewise::inspector
