// Loops that a team shares. Clang has made each count up by one, and both of its bounds are inclusive.
#include <algorithm>
#include <utility>

#include "nvcc/openmp/gomp.h"

namespace {

/// Clang's numbers for schedules. That of an `ordered` loop is `kOrdered` more.
enum Schedule : uint8_t { kStaticChunks = 33, kStatic, kDynamic, kGuided, kRuntime, kAuto, kOrdered = 32 };
constexpr int32_t kScheduleBits = 0xFF, kFirstOrdered = kStaticChunks + kOrdered;

/// Gives this thread's first chunk, and the distance to its next.
template <class Index, class Step>
void split_statically(int32_t schedule, int32_t& is_last, Index& low, Index& high, Step& stride, Step chunk) {
  const uint64_t threads = omp_get_num_threads(), thread = omp_get_thread_num(),
                 count = uint64_t(high) - uint64_t(low) + 1;
  uint64_t first = thread * (count / threads) + std::min(thread, count % threads);
  uint64_t size = count / threads + (thread < count % threads ? 1 : 0);
  is_last = size > 0 && first + size == count;
  stride = static_cast<Step>(count);
  if ((schedule & kScheduleBits) != kStatic) {
    size = std::clamp<uint64_t>(std::max<Step>(chunk, 1), 1, count);
    first = std::min(thread * size, count);
    is_last = (count - 1) / size % threads == thread;
    stride = static_cast<Step>(size * std::min(threads, (count - 1) / size + 1));
  }
  low += static_cast<Index>(first);
  high = static_cast<Index>(low + size - 1);
}

/// A loop whose chunks are handed out as it runs.
struct SharedLoop {
  SharedLoop* outer;
  long end;
  bool is_ordered;
  bool has_begun = false, has_chunk = false;
  long from = 0, to = 0;
};

thread_local SharedLoop* innermost_loop = nullptr;

void begin_loop(int32_t schedule, long low, long high, long chunk) {
  schedule &= kScheduleBits;
  const bool is_ordered = schedule >= kFirstOrdered;
  if (is_ordered) schedule -= kOrdered;
  // In GCC's numbers.
  const long kind = schedule == kRuntime ? 0 : schedule == kDynamic ? 2 : schedule == kGuided ? 3 : 1;
  chunk = schedule == kStatic || schedule == kAuto ? 0 : std::max(chunk, 1L);
  SharedLoop& loop = *(innermost_loop = new SharedLoop{innermost_loop, high + 1, is_ordered});
  const auto start = is_ordered ? GOMP_loop_ordered_start : GOMP_loop_start;
  loop.has_chunk = start(low, loop.end, 1, kind, chunk, &loop.from, &loop.to, nullptr, nullptr);
}

template <class Index, class Step>
int32_t next_chunk(int32_t& is_last, Index& low, Index& high, Step& stride) {
  SharedLoop& loop = *innermost_loop;
  if (std::exchange(loop.has_begun, true))
    loop.has_chunk = (loop.is_ordered ? GOMP_loop_ordered_runtime_next : GOMP_loop_runtime_next)(&loop.from, &loop.to);
  if (!loop.has_chunk) {
    GOMP_loop_end_nowait();
    delete std::exchange(innermost_loop, loop.outer);
    return 0;
  }
  is_last = loop.to == loop.end;
  low = static_cast<Index>(loop.from);
  high = static_cast<Index>(loop.to - 1);
  stride = 1;
  return 1;
}

}  // namespace

#define LOOPS(suffix, Index, Step)                                                                                  \
  void __kmpc_for_static_init_##suffix(void*, int32_t, int32_t schedule, int32_t* is_last, Index* low, Index* high, \
                                       Step* stride, Step, Step chunk) {                                            \
    split_statically(schedule, *is_last, *low, *high, *stride, chunk);                                              \
  }                                                                                                                 \
  void __kmpc_dispatch_init_##suffix(void*, int32_t, int32_t schedule, Index low, Index high, Step, Step chunk) {   \
    begin_loop(schedule, static_cast<long>(low), static_cast<long>(high), chunk);                                   \
  }                                                                                                                 \
  int32_t __kmpc_dispatch_next_##suffix(void*, int32_t, int32_t* is_last, Index* low, Index* high, Step* stride) {  \
    return next_chunk(*is_last, *low, *high, *stride);                                                              \
  }                                                                                                                 \
  void __kmpc_dispatch_fini_##suffix(void*, int32_t) {}

extern "C" {
LOOPS(4, int32_t, int32_t)
LOOPS(4u, uint32_t, int32_t)
LOOPS(8, int64_t, int64_t)
LOOPS(8u, uint64_t, int64_t)
void __kmpc_for_static_fini(void*, int32_t) {}
void __kmpc_dispatch_deinit(void*, int32_t) {}
void __kmpc_ordered(void*, int32_t) { GOMP_ordered_start(); }
void __kmpc_end_ordered(void*, int32_t) { GOMP_ordered_end(); }
}
