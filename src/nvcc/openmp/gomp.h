// The entry points of GCC's OpenMP runtime, libgomp, which has no header for them.
//
// Clang's code for OpenMP calls LLVM's runtime, and g++'s calls this one. A program must have one team of threads, so
// this folder gives the first interface in terms of the second. It is a static library that `-lcudart` brings.
#pragma once

#include <cstdint>

extern "C" {
int omp_get_thread_num();
int omp_get_num_threads();

void GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned flags);
void GOMP_parallel_start(void (*work)(void*), void* data, unsigned threads);
void GOMP_parallel_end();
void GOMP_barrier();
void GOMP_critical_start();
void GOMP_critical_end();
void GOMP_critical_name_start(void** lock);
void GOMP_critical_name_end(void** lock);
bool GOMP_single_start();
void* GOMP_single_copy_start();
void GOMP_single_copy_end(void* data);

bool GOMP_loop_start(long start, long end, long step, long schedule, long chunk, long* from, long* to, uintptr_t*,
                     void**);
bool GOMP_loop_ordered_start(long start, long end, long step, long schedule, long chunk, long* from, long* to,
                             uintptr_t*, void**);
bool GOMP_loop_runtime_next(long* from, long* to);
bool GOMP_loop_ordered_runtime_next(long* from, long* to);
void GOMP_loop_end_nowait();
void GOMP_ordered_start();
void GOMP_ordered_end();

void GOMP_task(void (*work)(void*), void* data, void (*copy)(void*, void*), long bytes, long alignment, bool may_defer,
               unsigned flags, void** dependences, int priority, void* detach);
void GOMP_taskwait();
void GOMP_taskgroup_start();
void GOMP_taskgroup_end();
}
