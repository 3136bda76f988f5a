// Each kind of node.
#include <array>

#include "cudart/graphs/graph.h"
#include "cudart/memory/allocations.h"
#include "cudart/streams.h"

namespace lanewise::cudart {
namespace {

void add_for_program(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count, Work work) {
  require(node != nullptr && (after != nullptr || count == 0), "a parameter is a null pointer");
  *node = add_node(graph, {after, count}, std::move(work));
}

}  // namespace

Work work_of(const cudaKernelNodeParams& launch) {
  return KernelWork::of(launch.func, {launch.gridDim, launch.blockDim, launch.sharedMemBytes}, launch.kernelParams);
}

Work work_of(const CopyWork& copy) {
  check(copy);
  return copy;
}

Work work_of(const cudaMemsetParams& fill) {
  check(FillWork::of(fill));
  return FillWork::of(fill);
}

Work work_of(const cudaHostNodeParams& call) {
  require(call.fn != nullptr, "the function is a null pointer");
  return HostWork{[call] { call.fn(call.userData); }};
}

void replace_work(Work& work, Work replacement) {
  require(work.index() == replacement.index(), "the node is of another kind");
  work = std::move(replacement);
}

extern "C" {

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return graph_api([&] { add_for_program(node, graph, after, count, NoWork{}); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* launch) {
  return graph_api([&] { add_for_program(node, graph, after, count, work_of(given(launch))); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* copy) {
  return graph_api([&] { add_for_program(node, graph, after, count, work_of(CopyWork::of(given(copy)))); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* fill) {
  return graph_api([&] { add_for_program(node, graph, after, count, work_of(given(fill))); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* call) {
  return graph_api([&] { add_for_program(node, graph, after, count, work_of(given(call))); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* target, const void* source, size_t bytes,
                                     cudaMemcpyKind kind) {
  return graph_api(
      [&] { add_for_program(node, graph, after, count, work_of(CopyWork::of(target, source, bytes, kind))); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return graph_api([&] {
    add_for_program(node, graph, after, count, GraphWork{std::make_shared<std::vector<Step>>(steps_of(child))});
  });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                        size_t count, cudaEvent_t event) {
  return graph_api([&] { add_for_program(node, graph, after, count, RecordWork{event_at(event)}); });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, cudaEvent_t event) {
  return graph_api([&] { add_for_program(node, graph, after, count, WaitWork{event_at(event)}); });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* pointer) {
  return graph_api([&] { add_for_program(node, graph, after, count, FreeWork{pointer}); });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* wanted) {
  return graph_api([&] {
    require(given(wanted).bytesize > 0, "the allocation is empty");
    const std::shared_ptr<Reachable> allocation = allocate(wanted->bytesize, Reachable::Kind::Device);
    add_for_program(node, graph, after, count, AllocateWork{allocation});
    wanted->dptr = allocation->data;
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* launch) {
  return graph_api([&] { replace_work(node_at(node).work, work_of(given(launch))); });
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* copy) {
  return graph_api([&] { replace_work(node_at(node).work, work_of(CopyWork::of(given(copy)))); });
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* fill) {
  return graph_api([&] { replace_work(node_at(node).work, work_of(given(fill))); });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* call) {
  return graph_api([&] { replace_work(node_at(node).work, work_of(given(call))); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* launch) {
  return graph_api([&] {
    const auto* work = std::get_if<KernelWork>(&node_at(node).work);
    require(work != nullptr, "the node is of another kind");
    const auto& [grid, block, shared_bytes] = work->configuration;
    given(launch) = {const_cast<void*>(work->kernel), grid, block, static_cast<unsigned>(shared_bytes),
                     work->values->addresses.data()};
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  // In the order of the alternatives of `Work`.
  static constexpr std::array<cudaGraphNodeType, std::variant_size_v<Work>> kTypes = {
      cudaGraphNodeTypeKernel,   cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeMemset,    cudaGraphNodeTypeHost,
      cudaGraphNodeTypeGraph,    cudaGraphNodeTypeEmpty,  cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeEventRecord,
      cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree};
  return graph_api([&] { given(type) = kTypes[node_at(node).work.index()]; });
}

}  // extern "C"
}  // namespace lanewise::cudart
