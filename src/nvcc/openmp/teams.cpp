// Parallel regions, synchronisation and tasks. Most functions first take a source location and a thread's number.
#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>

#include "nvcc/openmp/gomp.h"

/// Clang's lock for a `critical` with no name.
extern void* unnamed_critical asm(".gomp_critical_user_.var") __attribute__((weak));

namespace {

thread_local unsigned threads_of_next_region = 0;

/// Its body takes one argument for each variable that it shares. It does no harm to pass more.
struct Region {
  void (*body)(const int32_t* thread, const int32_t* number, ...);
  std::array<void*, 256> shared = {};
};

template <size_t... Index>
void call_body(const Region& region, std::index_sequence<Index...> /*unused*/) {
  const int32_t number = omp_get_thread_num();
  region.body(&number, &number, region.shared[Index]...);
}

template <size_t Count>
void enter(void* region) {
  call_body(*static_cast<Region*>(region), std::make_index_sequence<Count>());
}

/// The start of what Clang's code fills in. The task's own variables follow.
struct Task {
  using Routine = int32_t (*)(int32_t, Task*);
  void* shared;
  Routine body;
  int32_t part;
  Routine destructors;
};

/// Lies before a task. An untied one submits itself again for each of its parts.
struct alignas(64) TaskState {
  std::atomic<int> runs_left;
  bool has_destructors;
};

TaskState& state_of(Task* task) { return reinterpret_cast<TaskState*>(task)[-1]; }

void end_run(Task* task) {
  TaskState& state = state_of(task);
  if (--state.runs_left > 0) return;
  if (state.has_destructors) task->destructors(0, task);
  std::free(&state);
}

void submit(Task* task, bool may_defer) {
  // A later part must not become a child of the first, for which nobody would wait.
  may_defer &= state_of(task).runs_left++ == 0;
  const auto run = [](void* data) {
    Task* given = *static_cast<Task**>(data);
    given->body(0, given);
    end_run(given);
  };
  GOMP_task(run, static_cast<void*>(&task), nullptr, sizeof(void*), alignof(void*), may_defer, 0, nullptr, 0, nullptr);
}

}  // namespace

extern "C" {

int32_t __kmpc_global_thread_num(void*) { return 0; }
void __kmpc_push_num_threads(void*, int32_t, int32_t threads) { threads_of_next_region = threads; }
void __kmpc_push_proc_bind(void*, int32_t, int) {}

void __kmpc_fork_call(void*, int32_t count, decltype(Region::body) body, ...) {
  Region region = {body};
  if (count > std::ssize(region.shared)) {
    std::fputs("lanewise: a parallel region of OpenMP may share at most 256 variables\n", stderr);
    std::abort();
  }
  va_list shared;
  va_start(shared, body);
  for (int index = 0; index < count; ++index) region.shared[index] = va_arg(shared, void*);
  va_end(shared);
  GOMP_parallel(count <= 16 ? enter<16> : enter<256>, &region, std::exchange(threads_of_next_region, 0), 0);
}

void __kmpc_serialized_parallel(void*, int32_t) {
  threads_of_next_region = 0;
  GOMP_parallel_start([](void*) {}, nullptr, 1);
}
void __kmpc_end_serialized_parallel(void*, int32_t) { GOMP_parallel_end(); }

void __kmpc_barrier(void*, int32_t) { GOMP_barrier(); }
void __kmpc_flush(void*) { std::atomic_thread_fence(std::memory_order_seq_cst); }
int32_t __kmpc_master(void*, int32_t) { return omp_get_thread_num() == 0; }
void __kmpc_end_master(void*, int32_t) {}
int32_t __kmpc_masked(void*, int32_t, int32_t number) { return omp_get_thread_num() == number; }
void __kmpc_end_masked(void*, int32_t) {}
int32_t __kmpc_single(void*, int32_t) { return GOMP_single_start(); }
void __kmpc_end_single(void*, int32_t) {}

void __kmpc_copyprivate(void*, int32_t, size_t, void* own, void (*copy)(void* to, void* from), int32_t is_source) {
  void* slot = nullptr;
  auto* source = static_cast<void**>(GOMP_single_copy_start());
  if (source == nullptr) GOMP_single_copy_end(static_cast<void*>(source = &slot));
  if (is_source != 0) *source = own;
  GOMP_barrier();
  if (is_source == 0) copy(own, *source);
  GOMP_barrier();
}

void __kmpc_critical(void*, int32_t, void** lock) {
  lock == &unnamed_critical ? GOMP_critical_start() : GOMP_critical_name_start(lock);
}
void __kmpc_critical_with_hint(void* place, int32_t thread, void** lock, uint32_t) {
  __kmpc_critical(place, thread, lock);
}
void __kmpc_end_critical(void*, int32_t, void** lock) {
  lock == &unnamed_critical ? GOMP_critical_end() : GOMP_critical_name_end(lock);
}

/// The result asks each thread to add its own share, which it does under the lock.
int32_t __kmpc_reduce_nowait(void*, int32_t, int32_t, size_t, void*, void*, void** lock) {
  GOMP_critical_name_start(lock);
  return 1;
}
int32_t __kmpc_reduce(void* place, int32_t thread, int32_t count, size_t bytes, void* data, void* add, void** lock) {
  return __kmpc_reduce_nowait(place, thread, count, bytes, data, add, lock);
}
void __kmpc_end_reduce_nowait(void*, int32_t, void** lock) { GOMP_critical_name_end(lock); }
void __kmpc_end_reduce(void*, int32_t, void** lock) {
  GOMP_critical_name_end(lock);
  GOMP_barrier();
}

void* __kmpc_omp_task_alloc(void*, int32_t, int32_t flags, size_t task_bytes, size_t shared_bytes, Task::Routine body) {
  constexpr int32_t kHasDestructors = 8;
  const auto in_lines = [](size_t bytes) { return (bytes + 63) & ~size_t{63}; };
  void* memory = std::aligned_alloc(64, sizeof(TaskState) + in_lines(task_bytes) + in_lines(shared_bytes));
  if (memory == nullptr) std::abort();
  auto* task = reinterpret_cast<char*>(new (memory) TaskState{0, (flags & kHasDestructors) != 0} + 1);
  return new (task) Task{task + in_lines(task_bytes), body, 0, nullptr};
}

int32_t __kmpc_omp_task(void*, int32_t, void* task) { return submit(static_cast<Task*>(task), true), 0; }
/// Tasks with dependences run at once, and so in an order that meets them all.
int32_t __kmpc_omp_task_with_deps(void*, int32_t, void* task, int32_t, void*, int32_t, void*) {
  return submit(static_cast<Task*>(task), false), 0;
}
void __kmpc_omp_taskwait_deps_51(void*, int32_t, int32_t, void*, int32_t, void*, int32_t) {}
void __kmpc_omp_task_begin_if0(void*, int32_t, void* task) { ++state_of(static_cast<Task*>(task)).runs_left; }
void __kmpc_omp_task_complete_if0(void*, int32_t, void* task) { end_run(static_cast<Task*>(task)); }
int32_t __kmpc_omp_taskwait(void*, int32_t) { return GOMP_taskwait(), 0; }
int32_t __kmpc_omp_taskyield(void*, int32_t, int) { return 0; }
void __kmpc_taskgroup(void*, int32_t) { GOMP_taskgroup_start(); }
void __kmpc_end_taskgroup(void*, int32_t) { GOMP_taskgroup_end(); }
}
