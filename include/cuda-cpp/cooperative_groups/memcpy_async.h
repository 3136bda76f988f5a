// A copy that a group shares. Each thread's part is complete when it returns, so waiting only needs the group to meet.
#pragma once

#include "../cooperative_groups.h"

#ifdef __CUDACC__
namespace __lanewise {

template <class Unit, class Group>
__device__ void copy_together(const Group& group, void* to, const void* from, size_t bytes) {
  for (size_t k = group.thread_rank(); k < bytes / sizeof(Unit); k += group.size()) {
    static_cast<Unit*>(to)[k] = static_cast<const Unit*>(from)[k];
  }
}

}  // namespace __lanewise

namespace cooperative_groups {

template <class Group, class Element, class Size>
__device__ void memcpy_async(const Group& group, Element* to, const Element* from, const Size& size) {
  const size_t bytes = size;
  if constexpr (!__is_void(Element)) {
    if (alignof(Element) >= 4 && bytes % 4 == 0) return __lanewise::copy_together<unsigned>(group, to, from, bytes);
  }
  __lanewise::copy_together<unsigned char>(group, to, from, bytes);
}

/// The counts are of elements, and the smaller holds.
template <class Group, class Element, class Room, class Count>
__device__ void memcpy_async(const Group& group, Element* to, const Room& room, const Element* from,
                             const Count& count) {
  memcpy_async(group, to, from, sizeof(Element) * (size_t(room) < size_t(count) ? size_t(room) : size_t(count)));
}

template <class Group>
__device__ void wait(const Group& group) {
  group.sync();
}
template <unsigned kStages, class Group>
__device__ void wait_prior(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
#endif
