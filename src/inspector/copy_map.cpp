#include "inspector/copy_map.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <unordered_map>

#include "inspector/kernel_facts.h"
#include "inspector/origins.h"
#include "instrument/session.h"
#include "support/text.h"

namespace lanewise::inspector {
namespace {

using instrument::for_each_lane;
using instrument::ProbeKind;

/// The origin of what was last stored at each address.
using Shadow = std::unordered_map<int64_t, int64_t>;

int64_t origin_at(const Shadow& shadow, int64_t address) {
  const auto found = shadow.find(address);
  return found == shadow.end() ? 0 : found->second;
}

int64_t index_of(int64_t origin) { return origin >= kFirstOrigin ? origin - kFirstOrigin : -1; }

/// Calls `visit(address)` for each element in row-major order.
void for_each_element(const ArrayShape& shape, int64_t address, const auto& visit, size_t axis = 0) {
  if (axis == shape.extents.size()) return visit(address);
  for (int64_t k = 0; k < shape.extents[axis]; ++k)
    for_each_element(shape, address + k * shape.steps[axis], visit, axis + 1);
}

class Follower final : public instrument::Listener, private instrument::BlockListener {
 public:
  Follower(std::string source, uint64_t block) : source_(std::move(source)), shown_(block) {}

  BlockListener& on_launch_begin(const instrument::Launch& launch) override {
    if (launch_ != nullptr) throw std::invalid_argument("a copy map follows one launch, but a second one began");
    if (shown_ >= launch.grid.count())
      throw std::invalid_argument(cat("there is no block ", shown_, " in a grid of ", launch.grid.count()));
    launch_ = &launch;
    const ir::BufferId source = find_source();
    const ArrayShape shape = shape_of(launch, source);
    const int part = size_of(buffers()[source].element);
    int64_t origin = kFirstOrigin;
    for_each_element(shape, base_of(source, 0), [&](int64_t address) {
      for (int64_t byte = 0; byte < shape.element_bytes; byte += part) global_[address + byte] = origin;
      ++origin;
    });
    arrivals_.resize(buffers().size(), SIZE_MAX);
    arrivals_[source] = clock_++;
    return *this;
  }

  void on_launch_end(bool /*is_complete*/) override {
    for (ir::BufferId id = 0; id < buffers().size(); ++id) {
      if (buffers()[id].space != Space::Constant) stages_.emplace(arrivals_[id], stage_of(id));
    }
    for (auto& [name, variable] : variables_) stages_.emplace(variable.arrival, std::move(variable.stage));
  }

  std::vector<Stage> stages() && {
    if (launch_ == nullptr) throw std::invalid_argument("a copy map needs a launch, such as kernel[blocks, threads]");
    std::vector<Stage> ordered;
    for (auto& [arrival, stage] : stages_) ordered.push_back(std::move(stage));
    return ordered;
  }

 private:
  struct Variable {
    size_t arrival;
    Stage stage;
  };

  const std::vector<ir::Buffer>& buffers() const { return launch_->kernel->module.buffers; }
  int64_t threads() const { return static_cast<int64_t>(launch_->block.count()); }

  ir::BufferId find_source() const {
    std::vector<std::string> names;
    for (ir::BufferId id = 0; id < buffers().size(); ++id) {
      if (buffers()[id].space != Space::Global) continue;
      if (names.emplace_back(buffers()[id].name) == source_) return id;
    }
    throw std::invalid_argument(cat("kernel ", launch_->kernel->module.kernel().name, " has no array argument '",
                                    source_, "'; it has ", names.empty() ? "none" : join(names, ", ")));
  }

  /// Arguments may overlap, so they share one shadow. The threads' copies of a local array lie end to end.
  Shadow& shadow_of(ir::BufferId id, uint64_t block) {
    return buffers()[id].space == Space::Global ? global_ : blocks_[block][id];
  }
  int64_t base_of(ir::BufferId id, int64_t thread) const {
    const instrument::Memory& memory = launch_->buffers[id];
    return memory.space == Space::Local ? thread * memory.bounds.end : static_cast<int64_t>(memory.address);
  }

  Stage stage_of(ir::BufferId id) {
    constexpr const char* kKinds[] = {"global", "shared", "local"};
    const ir::Buffer& buffer = buffers()[id];
    const ArrayShape shape = shape_of(*launch_, id);
    const bool is_taken = std::any_of(buffers().begin(), buffers().begin() + id,
                                      [&](const ir::Buffer& earlier) { return earlier.name == buffer.name; });
    Stage stage{
        is_taken ? cat(buffer.name, '#', id) : buffer.name, kKinds[static_cast<int>(buffer.space)], shape.extents, {}};
    const bool is_local = buffer.space == Space::Local;
    if (is_local) stage.shape.insert(stage.shape.begin(), threads());
    const Shadow& shadow = shadow_of(id, shown_);
    for (int64_t thread = 0; thread < (is_local ? threads() : 1); ++thread) {
      for_each_element(shape, base_of(id, thread),
                       [&](int64_t address) { stage.origins.push_back(index_of(origin_at(shadow, address))); });
    }
    return stage;
  }

  void on_block(instrument::Block block, bool /*is_new*/) override { block_ = block.number; }
  void on_block_end() override {
    if (block_ != shown_) blocks_.erase(block_);
  }

  void on_access(const instrument::Access& access) override {
    Shadow& shadow = shadow_of(access.buffer, block_);
    for_each_lane(access.mask, [&](int lane) {
      const int64_t address = base_of(access.buffer, access.thread(lane)) + access.byte_offset(lane);
      if (access.site.kind == ProbeKind::Load) return access.answer(lane, origin_at(shadow, address));
      const auto origin =
          access.site.kind == ProbeKind::Store ? static_cast<int64_t>(access.operand(4 + access.site.axes, lane)) : 0;
      shadow[address] = origin;
      if (origin >= kFirstOrigin) arrivals_[access.buffer] = std::min(arrivals_[access.buffer], clock_++);
    });
  }

  void on_probe(const instrument::Probe& probe, const instrument::Event& event) override {
    fail_on_fault(launch_->kernel->module, probe);
    if (probe.kind != ProbeKind::Value || block_ != shown_) return;
    auto variable = variables_.find(probe.name);
    for_each_lane(event.mask, [&](int lane) {
      const auto length = static_cast<int64_t>(event.operand(1, lane));
      const int64_t index = index_of(static_cast<int64_t>(event.operand(2, lane)));
      const auto size = static_cast<size_t>(threads() * length);
      if (variable == variables_.end() || variable->second.stage.origins.size() != size) {
        if (index < 0) return;
        Stage stage{probe.name, "variable", {threads(), length}, std::vector<int64_t>(size, -1)};
        stage.shape.resize(1 + probe.axes);
        variable = variables_.insert_or_assign(probe.name, Variable{clock_++, std::move(stage)}).first;
      }
      variable->second.stage.origins[event.thread(lane) * length + event.operand(0, lane)] = index;
    });
  }

  std::string source_;
  uint64_t shown_;
  const instrument::Launch* launch_ = nullptr;
  uint64_t block_ = 0;
  Shadow global_;
  std::map<uint64_t, std::map<ir::BufferId, Shadow>> blocks_;
  std::map<std::string, Variable> variables_;
  /// When an element first reached each buffer.
  std::vector<size_t> arrivals_;
  size_t clock_ = 0;
  std::multimap<size_t, Stage> stages_;
};

}  // namespace

std::vector<Stage> map_copies(const std::function<void()>& launch, const std::string& source, uint64_t block) {
  const auto follower = std::make_shared<Follower>(source, block);
  {
    const instrument::Session session("the copy map", follower, {.finish = carry_origins});
    launch();
  }
  return std::move(*follower).stages();
}

}  // namespace lanewise::inspector
