#include "bindings/arrays/aligned_numpy.h"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "bindings/arrays/numpy.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

/// The layout of NumPy's `PyDataMem_Handler`, which is part of its ABI.
struct NumpyAllocator {
  char name[127];
  uint8_t version;
  void* state;
  void* (*allocate)(void* state, size_t bytes);
  void* (*allocate_zeros)(void* state, size_t count, size_t each);
  void* (*reallocate)(void* state, void* data, size_t bytes);
  void (*release)(void* state, void* data, size_t bytes);
};

/// Lies just before the data, in a larger block from NumPy's own allocator, which caches and asks for huge pages.
struct AlignedHeader {
  std::byte* block;
  size_t bytes;
};

constexpr size_t kGpuAlignment = 256, kSpareBytes = kGpuAlignment + sizeof(AlignedHeader);

const NumpyAllocator& plain_allocator(void* state) { return *static_cast<const NumpyAllocator*>(state); }
AlignedHeader& header_before(void* data) { return static_cast<AlignedHeader*>(data)[-1]; }

std::byte* aligned_in(std::byte* block) {
  return block + kSpareBytes - (reinterpret_cast<uintptr_t>(block) + kSpareBytes) % kGpuAlignment;
}

void* place_aligned(void* block, size_t bytes) {
  if (block == nullptr) return nullptr;
  auto* const first = static_cast<std::byte*>(block);
  std::byte* const data = aligned_in(first);
  header_before(data) = {first, bytes};
  return data;
}

void* allocate_aligned(void* state, size_t bytes) {
  const NumpyAllocator& plain = plain_allocator(state);
  if (bytes > SIZE_MAX - kSpareBytes) return nullptr;
  return place_aligned(plain.allocate(plain.state, bytes + kSpareBytes), bytes);
}

void* allocate_aligned_zeros(void* state, size_t count, size_t each) {
  const NumpyAllocator& plain = plain_allocator(state);
  if (each != 0 && count > (SIZE_MAX - kSpareBytes) / each) return nullptr;
  return place_aligned(plain.allocate_zeros(plain.state, count * each + kSpareBytes, 1), count * each);
}

void release_aligned(void* state, void* data, size_t /*bytes*/) {
  if (data == nullptr) return;
  const NumpyAllocator& plain = plain_allocator(state);
  const AlignedHeader header = header_before(data);
  plain.release(plain.state, header.block, header.bytes + kSpareBytes);
}

/// NumPy may call this without the GIL, which only its own `reallocate` does not need.
void* reallocate_aligned(void* state, void* data, size_t bytes) {
  const NumpyAllocator& plain = plain_allocator(state);
  if (bytes > SIZE_MAX - kSpareBytes) return nullptr;
  const AlignedHeader old = data != nullptr ? header_before(data) : AlignedHeader{};
  const ptrdiff_t offset = static_cast<std::byte*>(data) - old.block;
  auto* const block = static_cast<std::byte*>(plain.reallocate(plain.state, old.block, bytes + kSpareBytes));
  if (block == nullptr) return nullptr;
  std::memmove(aligned_in(block), block + offset, std::min(old.bytes, bytes));
  return place_aligned(block, bytes);
}

}  // namespace

void align_numpy_in_context() {
  constexpr int kSetHandler = 304, kDefaultHandler = 306;  // Places in the table of NumPy's C API.
  constexpr const char* kCapsuleName = "mem_handler";
  const bool is_first_numpy = nb::str(numpy().attr("__version__")).c_str()[0] == '1';
  const nb::capsule api =
      nb::module_::import_(is_first_numpy ? "numpy.core._multiarray_umath" : "numpy._core._multiarray_umath")
          .attr("_ARRAY_API");
  void** const table = static_cast<void**>(api.data());
  void* const plain = PyCapsule_GetPointer(*static_cast<PyObject**>(table[kDefaultHandler]), kCapsuleName);
  if (plain == nullptr) throw nb::python_error();
  static NumpyAllocator allocator = {
      "lanewise_aligned", 1, plain, allocate_aligned, allocate_aligned_zeros, reallocate_aligned, release_aligned};
  const nb::capsule ours(&allocator, kCapsuleName);
  const nb::object previous = nb::steal(reinterpret_cast<PyObject* (*)(PyObject*)>(table[kSetHandler])(ours.ptr()));
  if (!previous.is_valid()) throw nb::python_error();
}

}  // namespace lanewise::bindings
