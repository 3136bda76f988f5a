#include "cudart/graphs/graph.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "cudart/handles.h"

namespace lanewise::cudart {
namespace {

/// The oldest first.
using Nodes = std::vector<cudaGraphNode_t>;

auto& graph_handles() {
  static auto& handles = Handles<cudaGraph_t, Nodes>::create("graph", cudaErrorInvalidValue);
  return handles;
}

auto& node_handles() {
  static auto& handles = Handles<cudaGraphNode_t, Node>::create("node", cudaErrorInvalidValue);
  return handles;
}

Nodes& nodes_of(cudaGraph_t graph) { return *graph_handles()[graph]; }

bool follows(cudaGraphNode_t later, cudaGraphNode_t earlier) {
  return std::ranges::count(node_at(later).after, earlier) > 0;
}

Nodes nodes_where(cudaGraph_t graph, auto condition) {
  Nodes found;
  std::ranges::copy_if(nodes_of(graph), std::back_inserter(found), condition);
  return found;
}

/// With no list, the caller wants only the count. Spare places become null.
void give_list(const Nodes& nodes, cudaGraphNode_t* list, size_t* count) {
  if (list == nullptr) return void(given(count) = nodes.size());
  for (size_t k = 0; k < given(count); ++k) list[k] = k < nodes.size() ? nodes[k] : nullptr;
  *count = std::min(*count, nodes.size());
}

}  // namespace

std::recursive_mutex& graph_mutex() {
  static auto& mutex = *new std::recursive_mutex;
  return mutex;
}

cudaGraph_t create_graph() { return graph_handles().add(std::make_shared<Nodes>()); }

void destroy_graph(cudaGraph_t graph) {
  for (const auto nodes = graph_handles().take(graph); cudaGraphNode_t node : *nodes) node_handles().take(node);
}

Node& node_at(cudaGraphNode_t handle) { return *node_handles()[handle]; }

Node& node_in(cudaGraph_t graph, cudaGraphNode_t handle) {
  Node& node = node_at(handle);
  require(node.graph == graph, "the node belongs to another graph");
  return node;
}

cudaGraphNode_t add_node(cudaGraph_t graph, std::span<const cudaGraphNode_t> after, Work work) {
  Nodes& nodes = nodes_of(graph);
  for (cudaGraphNode_t earlier : after) node_in(graph, earlier);
  return nodes.emplace_back(
      node_handles().add(std::make_shared<Node>(graph, std::move(work), Nodes(after.begin(), after.end()))));
}

std::vector<Step> steps_of(cudaGraph_t graph) {
  struct Place {
    size_t awaited = 0, step = 0;
    Nodes followers;
  };
  std::unordered_map<cudaGraphNode_t, Place> places;
  // Handles grow with time.
  std::priority_queue<cudaGraphNode_t, Nodes, std::greater<>> ready;
  for (cudaGraphNode_t handle : nodes_of(graph)) {
    const Nodes& after = node_at(handle).after;
    places[handle].awaited = after.size();
    for (cudaGraphNode_t earlier : after) places[earlier].followers.push_back(handle);
    if (after.empty()) ready.push(handle);
  }
  std::vector<Step> steps;
  while (!ready.empty()) {
    cudaGraphNode_t handle = ready.top();
    ready.pop();
    places[handle].step = steps.size();
    const Node& node = node_at(handle);
    Step& step = steps.emplace_back(node.work, handle);
    for (cudaGraphNode_t earlier : node.after) step.after.push_back(places[earlier].step);
    for (cudaGraphNode_t later : places[handle].followers) {
      if (--places[later].awaited == 0) ready.push(later);
    }
  }
  require(steps.size() == places.size(), "the graph has a cycle");
  return steps;
}

std::vector<cudaGraphNode_t> leaves_of(cudaGraph_t graph) {
  std::unordered_set<cudaGraphNode_t> followed;
  for (cudaGraphNode_t handle : nodes_of(graph))
    followed.insert(node_at(handle).after.begin(), node_at(handle).after.end());
  return nodes_where(graph, [&](cudaGraphNode_t handle) { return !followed.contains(handle); });
}

void reset_graphs() {
  const std::lock_guard lock(graph_mutex());
  reset_executables();
  node_handles().clear();
  graph_handles().clear();
}

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return graph_api([&] {
    require(flags == 0, "the flags must be 0");
    given(graph) = create_graph();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return graph_api([&] { destroy_graph(graph); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return graph_api([&] {
    const Nodes& originals = nodes_of(graph);
    given(clone) = create_graph();
    std::unordered_map<cudaGraphNode_t, cudaGraphNode_t> copies;
    for (cudaGraphNode_t original : originals) copies[original] = add_node(*clone, {}, node_at(original).work);
    for (const auto [original, copy] : copies) {
      node_at(copy).original = original;
      for (cudaGraphNode_t earlier : node_at(original).after) node_at(copy).after.push_back(copies.at(earlier));
    }
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone) {
  return graph_api([&] {
    const Nodes found =
        nodes_where(clone, [&](cudaGraphNode_t handle) { return node_at(handle).original == original; });
    require(original != nullptr && !found.empty(), "the graph has no clone of the node");
    given(node) = found.front();
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return graph_api([&] { give_list(nodes_of(graph), nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return graph_api([&] {
    give_list(nodes_where(graph, [](cudaGraphNode_t handle) { return node_at(handle).after.empty(); }), nodes, count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  return graph_api([&] {
    require((from == nullptr) == (to == nullptr), "only one of the lists is a null pointer");
    Nodes starts, ends;
    for (cudaGraphNode_t later : nodes_of(graph)) {
      starts.insert(starts.end(), node_at(later).after.begin(), node_at(later).after.end());
      ends.resize(starts.size(), later);
    }
    size_t capacity = given(count);
    give_list(starts, from, &capacity);
    give_list(ends, to, count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return graph_api([&] { give_list(node_at(node).after, nodes, count); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return graph_api([&] {
    give_list(nodes_where(node_at(node).graph, [&](cudaGraphNode_t other) { return follows(other, node); }), nodes,
              count);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     size_t count) {
  return graph_api([&] {
    for (size_t k = 0; k < count; ++k) {
      node_in(graph, (&given(from))[k]);
      Node& later = node_in(graph, (&given(to))[k]);
      require(from[k] != to[k] && !follows(to[k], from[k]), "the edge is a loop, or is there already");
      later.after.push_back(from[k]);
    }
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        size_t count) {
  return graph_api([&] {
    for (size_t k = 0; k < count; ++k) {
      require(std::erase(node_in(graph, (&given(to))[k]).after, (&given(from))[k]) > 0, "there is no such edge");
    }
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return graph_api([&] {
    Nodes& nodes = nodes_of(node_handles().take(node)->graph);
    std::erase(nodes, node);
    for (cudaGraphNode_t other : nodes) std::erase(node_at(other).after, node);
  });
}

}  // extern "C"
}  // namespace lanewise::cudart
