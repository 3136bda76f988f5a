// What a stream can be given, and a graph can hold.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "cudart/api.h"
#include "runtime/memory/reachable.h"
#include "runtime/queue/queue_state.h"

namespace lanewise::cudart {

class Function;
struct Event;
struct LibraryWork;
struct Step;

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes = 0;
};

struct KernelWork {
  /// A copy of each parameter.
  struct Values {
    std::vector<std::string> bytes;
    std::vector<void*> addresses;
  };

  /// Fails unless it could be launched.
  static KernelWork of(const void* kernel, const Configuration& configuration, void** arguments);

  const void* kernel;
  Configuration configuration;
  std::shared_ptr<Values> values;
};

/// Rows and slices of memory. Their pitches count only if there are several.
struct Pitched {
  const void* first;
  size_t row_pitch = 0, slice_pitch = 0;
};

struct CopyWork {
  static CopyWork of(const cudaMemcpy3DParms& copy);
  static CopyWork of(void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
    return {{target}, {source}, {bytes, 1, 1}, kind};
  }

  Pitched target, source;
  cudaExtent extent;  ///< Its width counts bytes.
  cudaMemcpyKind kind;
};

struct FillWork {
  static FillWork of(const cudaMemsetParams& fill);

  Pitched target;
  cudaExtent extent;  ///< Its width counts elements.
  unsigned value;
  unsigned element_bytes = 1;
};

struct HostWork {
  std::function<void()> function;
  std::shared_ptr<const LibraryWork> library = {};  ///< In its place.
};

struct GraphWork {
  std::shared_ptr<const std::vector<Step>> steps;
};

struct NoWork {};

struct RecordWork {
  std::shared_ptr<Event> event;
};

struct WaitWork {
  std::shared_ptr<Event> event;
};

/// A graph's allocation has the same address at every launch.
struct AllocateWork {
  std::shared_ptr<runtime::Reachable> allocation;
};

struct FreeWork {
  void* pointer;
};

using Work = std::variant<KernelWork, CopyWork, FillWork, HostWork, GraphWork, NoWork, WaitWork, RecordWork,
                          AllocateWork, FreeWork>;

/// A node of a graph that is ready to run. Those that it follows come before it.
struct Step {
  Work work;
  cudaGraphNode_t node;
  std::vector<size_t> after;
  bool is_enabled = true;
};

// Each of these queues the work, and none waits for it.
void run(const KernelWork& work, runtime::QueueState& queue);
void run(const CopyWork& work, runtime::QueueState& queue);
void run(const FillWork& work, runtime::QueueState& queue);
void run(const HostWork& work, runtime::QueueState& queue);
void run(const GraphWork& work, runtime::QueueState& queue);
inline void run(NoWork /*work*/, runtime::QueueState& /*queue*/) {}
void run(const RecordWork& work, runtime::QueueState& queue);
void run(const WaitWork& work, runtime::QueueState& queue);
void run(const AllocateWork& work, runtime::QueueState& queue);
void run(const FreeWork& work, runtime::QueueState& queue);

// These fail as `run` would.
void check(const CopyWork& work);
void check(const FillWork& work);

}  // namespace lanewise::cudart
