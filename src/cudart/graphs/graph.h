// Graphs of work, as programs build and change them.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "cudart/work.h"

namespace lanewise::cudart {

/// Guards all graphs, nodes and captures. The functions here need it.
std::recursive_mutex& graph_mutex();

/// As `api`, under that lock.
cudaError_t graph_api(const auto& body, const char* function = __builtin_FUNCTION()) noexcept {
  return api(
      [&] {
        const std::lock_guard lock(graph_mutex());
        body();
      },
      function);
}

struct Node {
  cudaGraph_t graph;
  Work work;
  std::vector<cudaGraphNode_t> after;
  cudaGraphNode_t original = nullptr;  ///< In a clone.
};

cudaGraph_t create_graph();
void destroy_graph(cudaGraph_t graph);
Node& node_at(cudaGraphNode_t handle);
/// Fails unless the node is in the graph.
Node& node_in(cudaGraph_t graph, cudaGraphNode_t handle);
cudaGraphNode_t add_node(cudaGraph_t graph, std::span<const cudaGraphNode_t> after, Work work);

/// The nodes in an order in which they can run, and which is that of their creation where it can be. Fails at a cycle.
std::vector<Step> steps_of(cudaGraph_t graph);
/// The nodes that no other follows.
std::vector<cudaGraphNode_t> leaves_of(cudaGraph_t graph);

// From the parameters of nodes. Each fails if the work could not run.
Work work_of(const cudaKernelNodeParams& launch);
Work work_of(const CopyWork& copy);
Work work_of(const cudaMemsetParams& fill);
Work work_of(const cudaHostNodeParams& call);

/// Fails unless both are of one kind.
void replace_work(Work& work, Work replacement);

void reset_graphs();
void reset_executables();

}  // namespace lanewise::cudart
