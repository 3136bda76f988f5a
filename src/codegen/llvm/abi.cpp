#include "codegen/llvm/abi.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "codegen/llvm/cold_call.h"
#include "codegen/llvm/debug/state.h"
#include "codegen/llvm/sum_log.h"
#include "ir/printed_text.h"
#include "support/allocations.h"

namespace lanewise::cpu {
namespace {

using Kind = analysis::GangLayout::Kind;

Fault locate(const Cursor& cursor, FaultKind kind, uint32_t site, int lane, uint32_t row) {
  const Dim3 size = cursor.frame->block;
  const int axis = cursor.layout.axis;
  std::array<int64_t, 3> block = {cursor.block[0], cursor.block[1], cursor.block[2]};
  std::array<int64_t, 3> thread = {cursor.first[0], cursor.first[1], cursor.first[2]};
  thread[cursor.layout.across()] += row;
  const int64_t position = thread[axis] += cursor.layout.refills ? cursor.threads[lane] : lane;
  if (cursor.layout.kind == Kind::Linear) {
    thread = {position % size.x, position / size.x % size.y, position / size.x / size.y};
  } else if (cursor.layout.kind == Kind::Fused) {
    block[axis] = position / size[axis];
    thread[axis] = position % size[axis];
  }
  const auto as_dim3 = [](const std::array<int64_t, 3>& at) {
    return Dim3{static_cast<uint32_t>(at[0]), static_cast<uint32_t>(at[1]), static_cast<uint32_t>(at[2])};
  };
  return {kind, site, as_dim3(block), as_dim3(thread)};
}

void report(const Cursor& cursor, FaultKind kind, uint32_t site, uint32_t lanes, uint32_t row) {
  Fault fault = locate(cursor, kind, site, std::countr_zero(lanes), row);
  fault.lanes = lanes;
  cursor.frame->observer->on_fault(fault);
}

/// Whether the thread of `lane` comes before that of a lower lane.
bool overtakes(const Cursor& cursor, int lane, int lower) {
  return cursor.layout.refills && cursor.threads[lane] < cursor.threads[lower];
}

/// For the thread of `lane`, the first of `lanes`.
void report_stray(const Cursor* cursor, const AccessInfo& info, uint32_t lanes, int lane, int64_t offset,
                  int64_t array_bytes) {
  const FaultKind kind = info.kind == AccessInfo::Kind::Load ? FaultKind::StrayLoad : FaultKind::StrayStore;
  Fault fault = locate(*cursor, kind, info.site, lane, info.row);
  fault.lanes = lanes;
  fault.word = info.word;
  fault.offset = offset;
  fault.array_bytes = array_bytes;
  cursor->frame->observer->on_fault(fault);
}

template <class Offset>
int64_t offset_of_lane(const Cursor& cursor, int lane) {
  Offset offset = 0;
  std::memcpy(&offset, cursor.offsets + lane * sizeof(Offset), sizeof(Offset));
  return offset;
}

void copy_element(std::byte* to, const std::byte* from, size_t size) {
  switch (size) {
    case 1: *to = *from; break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    default: std::memcpy(to, from, 8);
  }
}

/// Lane `k` has the element at `first + k * distance`.
template <size_t kSize>
void move_lanes(bool is_load, std::byte* values, uint32_t lanes, std::byte* first, int64_t distance) {
  const int low = std::countr_zero(lanes);
  const auto move = [&](int64_t lane, size_t count) {
    std::byte *value = values + lane * kSize, *element = first + lane * distance;
    is_load ? std::memcpy(value, element, count * kSize) : std::memcpy(element, value, count * kSize);
  };
  if (distance == kSize && std::countr_one(lanes >> low) == std::popcount(lanes))
    return move(low, std::popcount(lanes));
  for (; lanes != 0; lanes &= lanes - 1) move(std::countr_zero(lanes), 1);
}

Gaps gaps_of(const Frame& frame, const AccessInfo& info) {
  const auto* shape = reinterpret_cast<const int64_t*>(frame.words + info.word + 1);
  return {info.axes, shape, shape + info.axes, info.stride_unit, info.element_bytes};
}

// LLVM calls these where the processor has no instruction, and older versions of libgcc lack them.
float half_to_float(_Float16 value) { return value; }
_Float16 float_to_half(float value) { return static_cast<_Float16>(value); }
_Float16 double_to_half(double value) { return static_cast<_Float16>(value); }

}  // namespace

uint32_t access_lanes(Cursor* cursor, const AccessInfo* info, uint32_t lanes, std::byte* base, int64_t first,
                      int64_t stride) noexcept {
  const bool is_load = info->kind == AccessInfo::Kind::Load;
  if (is_load) std::memset(cursor->values, 0, static_cast<size_t>(cursor->layout.width) * info->size);
  const Frame& frame = *cursor->frame;
  const ByteRange bounds = info->word >= 0 ? frame.bounds[info->word]
                                           : ByteRange{0, info->bytes >= 0 ? info->bytes : frame.dynamic_shared_bytes};
  const int shift = std::countr_zero(info->unit);
  const int64_t lowest = (bounds.begin + info->unit - 1) >> shift;
  const int64_t highest = (bounds.end - info->size) >> shift;
  // Most calls come from a gang at an array's edge, of which only idle lanes lie outside.
  const auto is_inside = [&](int lane) {
    const auto offset = static_cast<int64_t>(info->constant + first + static_cast<uint64_t>(stride) * lane);
    return lowest <= offset && offset <= highest;
  };
  if (info->offset_size == 0 && info->axes == 0 && info->kind != AccessInfo::Kind::Atomic && lanes != 0 &&
      std::in_range<int32_t>(stride) && is_inside(std::countr_zero(lanes)) && is_inside(std::bit_width(lanes) - 1)) {
    constexpr std::array kMovers = {move_lanes<1>, move_lanes<2>, move_lanes<4>, move_lanes<8>};
    kMovers[std::countr_zero(info->size)](is_load, cursor->values, lanes,
                                          base + static_cast<int64_t>(info->constant + first) * info->scale,
                                          stride * info->scale + info->lane_bytes);
    return lanes;
  }
  const Gaps gaps = gaps_of(frame, *info);
  uint32_t stray = 0;
  int first_lane = 0;
  int64_t first_stray = 0;
  for (uint32_t left = lanes; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    uint64_t offset = info->constant + first + static_cast<uint64_t>(stride) * lane;
    if (info->offset_size == 4) offset += offset_of_lane<int32_t>(*cursor, lane);
    if (info->offset_size == 8) offset += offset_of_lane<int64_t>(*cursor, lane);
    if (static_cast<int64_t>(offset) < lowest || static_cast<int64_t>(offset) > highest ||
        (info->axes != 0 && gaps.meet(static_cast<int64_t>(offset) * info->unit - bounds.begin, info->size))) {
      if (stray == 0 || overtakes(*cursor, lane, first_lane)) {
        first_lane = lane;
        first_stray = static_cast<int64_t>(offset << shift);
      }
      stray |= 1U << lane;
    } else if (info->kind != AccessInfo::Kind::Atomic) {
      std::byte* element = base + static_cast<int64_t>(offset) * info->scale + int64_t{lane} * info->lane_bytes;
      std::byte* value = cursor->values + int64_t{lane} * info->size;
      copy_element(is_load ? value : element, is_load ? element : value, info->size);
    }
  }
  if (stray != 0) report_stray(cursor, *info, stray, first_lane, first_stray, bounds.end);
  return lanes & ~stray;
}

Gap find_gap(const Cursor* cursor, const AccessInfo* info, uint32_t level) noexcept {
  const Gaps gaps = gaps_of(*cursor->frame, *info);
  if (level < gaps.list().size()) return gaps.list().rbegin()[level];
  const ByteRange bounds = cursor->frame->bounds[info->word];
  const int64_t whole = std::max<int64_t>(bounds.end - bounds.begin, info->unit);
  return {whole, whole};
}

void report_fault(const Cursor* cursor, FaultKind kind, uint32_t site, uint32_t lanes) noexcept {
  report(*cursor, kind, site, lanes, 0);
}

void print_lanes(const Cursor* cursor, uint32_t site, uint32_t lanes, const uint64_t* words, const Scalar* types,
                 uint32_t count) noexcept {
  std::vector<std::string> values(count);
  for (; lanes != 0; lanes &= lanes - 1) {
    for (uint32_t k = 0; k < count; ++k)
      values[k] = ir::printed_value(types[k], words[k * cursor->layout.width + std::countr_zero(lanes)]);
    cursor->frame->observer->on_print(site, values);
  }
}

uint32_t is_reachable(uint64_t address, uint64_t bytes, uint64_t* found) noexcept {
  return reachable_lanes(&address, &bytes, 1, found);
}

uint32_t reachable_lanes(const uint64_t* addresses, const uint64_t* bytes, uint32_t lanes, uint64_t* found) noexcept {
  allocations::Allocation last;
  uint32_t reachable = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    if (addresses[lane] - last.address >= last.bytes) last = allocations::holding(addresses[lane]).value_or(last);
    const uint64_t offset = addresses[lane] - last.address;
    if (offset < last.bytes && bytes[lane] <= last.bytes - offset) reachable |= 1U << lane;
  }
  found[0] = last.address;
  found[1] = last.bytes;
  return reachable;
}

void call_hook(const Cursor* cursor, uint32_t probe, uint32_t lanes, uint64_t* words) noexcept {
  const Dim3 size = cursor->frame->block;
  const int64_t thread = (cursor->first[2] * size.y + cursor->first[1]) * size.x + cursor->first[0];
  cursor->frame->observer->on_hook({probe, static_cast<uint32_t>(thread / kWarpSize), lanes, words});
}

void* find_symbol(std::string_view name) {
  if (name == "call_hook") return reinterpret_cast<void*>(&call_hook);
  if (name == "hand_in_sums") return reinterpret_cast<void*>(&hand_in_sums);
  if (name == "replay_sums") return reinterpret_cast<void*>(&replay_sums);
  if (name == "access_lanes") return reinterpret_cast<void*>(&access_lanes);
  if (name == "is_reachable") return reinterpret_cast<void*>(&is_reachable);
  if (name == "reachable_lanes") return reinterpret_cast<void*>(&reachable_lanes);
  if (name == "find_gap") return reinterpret_cast<void*>(&find_gap);
  if (name == "report_fault") return reinterpret_cast<void*>(&report_fault);
  if (name == "print_lanes") return reinterpret_cast<void*>(&print_lanes);
  if (name == "__extendhfsf2") return reinterpret_cast<void*>(&half_to_float);
  if (name == "__truncsfhf2") return reinterpret_cast<void*>(&float_to_half);
  if (name == "__truncdfhf2") return reinterpret_cast<void*>(&double_to_half);
  if (void* address = find_cold_call(name)) return address;
  if (void* address = find_debug_symbol(name)) return address;
  const std::string terminated(name);
  if (name.starts_with("_ZGV")) {
    static void* const vector_library = dlopen("libmvec.so.1", RTLD_LAZY);
    return vector_library != nullptr ? dlsym(vector_library, terminated.c_str()) : nullptr;
  }
  static void* const library = dlopen("libm.so.6", RTLD_LAZY);
  return dlsym(library, terminated.c_str());
}

}  // namespace lanewise::cpu
