#include "instrument/phases.h"

#include <vector>

#include "ir/jumps.h"

namespace lanewise::instrument {
namespace {

/// Each barrier begins a phase, and phases become one where their paths meet.
class PhaseFinder {
 public:
  std::unordered_map<const ir::Statement*, size_t> run(const ir::Block& body) && {
    walk(body, begin_phase());
    for (auto& entry : phases_) entry.second = root_of(entry.second);
    return std::move(phases_);
  }

 private:
  struct Open {
    const ir::Statement* statement;
    size_t target;  ///< The phase to which a jump out of it leads.
  };

  size_t begin_phase() { return parents_.emplace_back(parents_.size()); }
  size_t root_of(size_t phase) {
    while (parents_[phase] != phase) phase = parents_[phase] = parents_[parents_[phase]];
    return phase;
  }
  void unite(size_t a, size_t b) { parents_[root_of(a)] = root_of(b); }

  size_t walk(const ir::Block& block, size_t phase) {
    for (const ir::Statement& statement : block) {
      phases_[&statement] = phase;
      if (const std::optional<size_t> target = ir::target_of(statement, open_)) unite(phase, open_[*target].target);
      const size_t before = phase;
      if (ir::is_barrier(statement) || statement.as<ir::If>() || statement.as<ir::Scope>()) phase = begin_phase();
      open_.push_back({&statement, phase});
      for_each_block(statement, [&](const ir::Block& nested) { unite(walk(nested, before), phase); });
      open_.pop_back();
    }
    return phase;
  }

  std::vector<size_t> parents_;
  std::vector<Open> open_;
  std::unordered_map<const ir::Statement*, size_t> phases_;
};

}  // namespace

std::unordered_map<const ir::Statement*, size_t> find_phases(const ir::Block& body) { return PhaseFinder().run(body); }

}  // namespace lanewise::instrument
