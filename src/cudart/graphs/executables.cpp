// Instantiated graphs. A launch gives their steps to a stream, one after the other.
#include <algorithm>

#include "cudart/device.h"
#include "cudart/graphs/capture.h"
#include "cudart/graphs/graph.h"
#include "cudart/handles.h"
#include "runtime/tool.h"

namespace lanewise::cudart {
namespace {

struct Executable {
  /// Launches and other graphs may share them, so they are copied before they change.
  std::shared_ptr<std::vector<Step>> steps;
};

auto& executable_handles() {
  static auto& handles = Handles<cudaGraphExec_t, Executable>::create("instantiated graph", cudaErrorInvalidValue);
  return handles;
}

std::vector<Step>& steps_to_change(cudaGraphExec_t handle) {
  std::shared_ptr<std::vector<Step>>& steps = executable_handles()[handle]->steps;
  if (steps.use_count() > 1) steps = std::make_shared<std::vector<Step>>(*steps);
  return *steps;
}

Step& step_to_change(cudaGraphExec_t handle, cudaGraphNode_t node) {
  std::vector<Step>& steps = steps_to_change(handle);
  const auto found = std::ranges::find(steps, node, &Step::node);
  require(found != steps.end(), "the node is not in the graph that was instantiated");
  return *found;
}

cudaGraphExecUpdateResultInfo compare_steps(const std::vector<Step>& known, const std::vector<Step>& wanted) {
  if (known.size() != wanted.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  for (size_t k = 0; k < known.size(); ++k) {
    if (known[k].after != wanted[k].after) return {cudaGraphExecUpdateErrorTopologyChanged, wanted[k].node};
    if (known[k].work.index() != wanted[k].work.index())
      return {cudaGraphExecUpdateErrorNodeTypeChanged, wanted[k].node};
  }
  return {cudaGraphExecUpdateSuccess};
}

void run_step(const Step& step, runtime::QueueState& queue) {
  if (step.is_enabled) std::visit([&](const auto& work) { run(work, queue); }, step.work);
}

/// Gives each branch a queue of its own, so that a tool sees only the order that the graph has.
void run_in_branches(const std::vector<Step>& steps, runtime::QueueState& queue) {
  struct Branch {
    std::shared_ptr<runtime::QueueState> queue;
    size_t last_step;
  };
  const lanewise::Event start = queue.conclude(queue.commence({}));
  std::vector<Branch> branches;
  std::vector<lanewise::Event> ends;
  for (const Step& step : steps) {
    auto branch = std::ranges::find_if(
        branches, [&](const Branch& known) { return std::ranges::count(step.after, known.last_step) > 0; });
    if (branch == branches.end()) {
      branch = branches.insert(branch, {branches.empty() ? queue.shared_from_this()
                                                         : device().create_queue(runtime::StreamKind::Independent)});
      branch->queue->follow(start);
    }
    branch->last_step = ends.size();
    for (const size_t earlier : step.after) branch->queue->follow(ends[earlier]);
    run_step(step, *branch->queue);
    ends.push_back(branch->queue->conclude(branch->queue->commence({})));
  }
  for (const Branch& branch : branches) queue.follow(ends[branch.last_step]);
}

}  // namespace

void run(const GraphWork& work, runtime::QueueState& queue) {
  if (runtime::active_tool()) return run_in_branches(*work.steps, queue);
  for (const Step& step : *work.steps) run_step(step, queue);
}

void reset_executables() { executable_handles().clear(); }

extern "C" {

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  return graph_api([&] {
    given(executable) =
        executable_handles().add(std::make_shared<Executable>(std::make_shared<std::vector<Step>>(steps_of(graph))));
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return graph_api([&] { executable_handles().take(executable); });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    executable_handles()[executable];
    find_stream(stream);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    std::unique_lock lock(graph_mutex());
    const GraphWork work = {executable_handles()[executable]->steps};
    lock.unlock();
    submit(*stream_at(stream), work);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* outcome) {
  return graph_api([&] {
    std::vector<Step>& known = steps_to_change(executable);
    std::vector<Step> wanted = steps_of(graph);
    given(outcome) = compare_steps(known, wanted);
    if (outcome->result != cudaGraphExecUpdateSuccess) decline(cudaErrorGraphExecUpdateFailure);
    for (size_t k = 0; k < known.size(); ++k) known[k].work = std::move(wanted[k].work);
  });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
  return graph_api([&] { replace_work(step_to_change(executable, node).work, work_of(given(launch))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* copy) {
  return graph_api([&] { replace_work(step_to_change(executable, node).work, work_of(CopyWork::of(given(copy)))); });
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* fill) {
  return graph_api([&] { replace_work(step_to_change(executable, node).work, work_of(given(fill))); });
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* call) {
  return graph_api([&] { replace_work(step_to_change(executable, node).work, work_of(given(call))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* target,
                                               const void* source, size_t bytes, cudaMemcpyKind kind) {
  return graph_api(
      [&] { replace_work(step_to_change(executable, node).work, work_of(CopyWork::of(target, source, bytes, kind))); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled) {
  return graph_api([&] { step_to_change(executable, node).is_enabled = is_enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* is_enabled) {
  return graph_api([&] { given(is_enabled) = step_to_change(executable, node).is_enabled ? 1 : 0; });
}

}  // extern "C"
}  // namespace lanewise::cudart
