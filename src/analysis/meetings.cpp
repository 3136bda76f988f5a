#include "analysis/meetings.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/divergence.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

/// What a thread may still do before it passes a barrier.
struct Prospects {
  /// Each operation with its mask, if that is constant.
  std::set<std::pair<Op, std::optional<Wide>>> meetings;
  bool writes = false;

  Prospects& operator|=(const Prospects& other) {
    meetings.insert(other.meetings.begin(), other.meetings.end());
    writes |= other.writes;
    return *this;
  }

  /// `syncwarp` also waits for the lanes that end instead of coming, and so orders what they write.
  bool concern(const Perform& meeting) const {
    const std::optional<Wide> mask = integer_value(meeting.operands[0]);
    const auto pairs = [&](const auto& other) {
      return other.first == meeting.op && (!mask || !other.second || mask == other.second);
    };
    return (writes && meeting.op == Op::WarpBarrier) || std::ranges::any_of(meetings, pairs);
  }
};

/// The prospects at each place where lanes may be set aside, found from the end backwards.
class Outlook {
 public:
  struct Places {
    Prospects after;
    Prospects turn;  ///< At the start of a branch's second arm, or of a loop's next iteration.
  };

  explicit Outlook(const Block& body) {
    Prospects ahead;
    walk(body, ahead);
  }

  const Places& at(const Statement& statement) const { return places_.at(&statement); }

 private:
  void walk(const Block& block, Prospects& ahead) {
    for (auto statement = block.rbegin(); statement != block.rend(); ++statement) walk(*statement, ahead);
  }

  void walk(const Statement& statement, Prospects& ahead) {
    if (const auto* branch = statement.as<If>()) {
      Places& places = places_[&statement] = {ahead, ahead};
      walk(branch->else_body, places.turn);
      walk(branch->then_body, ahead);
      ahead |= places.turn;
    } else if (is_loop(statement)) {
      walk_loop(statement, ahead);
    } else if (const auto* scope = statement.as<Scope>()) {
      scopes_.push_back(&(places_[&statement] = {ahead}));
      walk(scope->body, ahead);
      scopes_.pop_back();
    } else if (const auto* exit = statement.as<Return>()) {
      ahead = exit->outward < scopes_.size() ? scopes_[scopes_.size() - 1 - exit->outward]->after : Prospects{};
    } else if (statement.as<Break>() || statement.as<Continue>()) {
      ahead = statement.as<Break>() ? loops_.back()->after : loops_.back()->turn;
    } else if (is_jump(statement) || (is_barrier(statement) && !performs(statement, Op::Regroup))) {
      ahead = {};
    } else if (is_meeting(statement)) {
      places_[&statement] = {ahead};
      ahead.meetings.emplace(statement.as<Perform>()->op, integer_value(statement.as<Perform>()->operands[0]));
    } else {
      ahead.writes |= statement.as<Call>() || performs(statement, Effect::Write) || performs(statement, Effect::Atomic);
    }
  }

  /// As for liveness, one walk finds the prospects at the latch, and only the last needs another for the body.
  void walk_loop(const Statement& loop, Prospects& ahead) {
    Places& places = places_[&loop] = {ahead, ahead};
    loops_.push_back(&places);
    const bool is_last = std::exchange(is_last_walk_, false);
    for_each_block(loop, [&](const Block& body) {
      walk(body, ahead);
      ahead = places.turn |= ahead;
      is_last_walk_ = is_last;
      if (Prospects again = ahead; is_last) walk(body, again);
    });
    loops_.pop_back();
  }

  std::unordered_map<const Statement*, Places> places_;
  std::vector<const Places*> loops_, scopes_;
  bool is_last_walk_ = true;
};

/// The variable whose low 32 bits `mask` is, if there is one.
std::optional<VariableId> variable_of(const Expr& mask) {
  if (!is_integer(mask->type) || size_of(mask->type) < 4) return std::nullopt;
  if (mask->op == Op::Convert) return variable_of(mask->operands[0]);
  return mask->op == Op::Variable ? std::optional(mask->id) : std::nullopt;
}

/// Whether `mask` and `guard` are formulas of the thread's position, by which a lane that passes the guard names only
/// lanes that pass it too, and have the same mask.
bool divides_warps(const Expr& mask, const Expr& guard, std::optional<Dim3> block) {
  const bool has_rows = block && (block->x % kWarpSize == 0 || block->x == block->count());
  const auto in_thread = [&](const Expr& value, uint32_t x) {
    return integer_value(rewrite_nodes(value, [&](const Expr& node) {
      if (node->op == Op::LaneId) return constant(node->type, x % kWarpSize);
      return has_rows && node->op == Op::ThreadIdx && node->id == 0 ? constant(node->type, x) : node;
    }));
  };
  for (uint32_t first = 0; first < (has_rows ? block->x : 1); first += kWarpSize) {
    std::map<Wide, Wide> lanes_with_mask;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const std::optional<Wide> passes = in_thread(guard, first + lane);
      if (passes == 0) continue;
      const std::optional<Wide> bits = in_thread(mask, first + lane);
      if (!passes || !bits) return false;
      lanes_with_mask[*bits] |= Wide{1} << lane;
    }
    if (std::ranges::any_of(lanes_with_mask, [](const auto& group) { return group.first != group.second; }))
      return false;
  }
  return true;
}

/// What is known of a warp's lanes at one place.
struct Company {
  Prospects aside;  ///< Of the lanes that are set aside.
  /// Those are just the lanes in which this is false. Null if there is no telling.
  Expr guard = boolean(true);
  /// The variables that name only active lanes, and are the same in the lanes that they name. Each comes with a
  /// condition that holds in all of those lanes, or null.
  std::map<VariableId, Expr> closed;

  bool is_closed(const Expr& mask) const {
    const std::optional<VariableId> variable = variable_of(mask);
    return variable && closed.contains(*variable);
  }

  void forget(VariableId target) {
    closed.erase(target);
    const auto reads_target = [&](const Expr& node) { return node->op == Op::Variable && node->id == target; };
    for (auto& [mask, condition] : closed) {
      if (condition && any_node(condition, reads_target)) condition = nullptr;
    }
  }

  void forget_what_changes_in(const Statement& statement) {
    if (closed.empty()) return;
    const std::span<const Statement> whole(&statement, 1);
    for_each_statement(whole,
                       [&](const Statement& nested) { for_each_target(nested, [&](VariableId id) { forget(id); }); });
  }

  /// The lanes in which `condition` holds go on, and `others` are set aside. It may be null.
  Company where(const Expr& condition, const Prospects& others) const {
    Company part = *this;
    part.aside |= others;
    part.guard = guard && condition ? make(Op::AndThen, {guard, condition}) : nullptr;
    std::erase_if(part.closed,
                  [&](const auto& mask) { return !condition || !mask.second || !equal(mask.second, condition); });
    return part;
  }
};

class MeetingProver {
 public:
  MeetingProver(const Module& module, std::optional<Dim3> block)
      : block_(block), in_warp_(module, 0, GangLayout::of_warps(block), block), outlook_(module.kernel().body) {}

  bool holds(const Block& block, Company company) const {
    for (const Statement& statement : block) {
      if (statement.as<If>() || statement.as<Scope>() || is_loop(statement)) {
        if (!holds_in_construct(statement, company)) return false;
        if (in_warp_.paths(statement).leaks) company.closed.clear();
        company.forget_what_changes_in(statement);
      } else {
        if (is_meeting(statement) && !holds_at_meeting(statement, company)) return false;
        note_assignment(statement, company);
      }
    }
    return true;
  }

 private:
  bool holds_at_meeting(const Statement& statement, const Company& company) const {
    const Perform& meeting = *statement.as<Perform>();
    const Expr& mask = meeting.operands[0];
    if (company.is_closed(mask)) return true;
    if (company.aside.concern(meeting)) return company.guard && divides_warps(mask, company.guard, block_);
    // A lane that is here with another mask may come back with this one.
    return in_warp_.shape(mask).is_uniform() || !outlook_.at(statement).after.concern(meeting) ||
           divides_warps(mask, boolean(true), block_);
  }

  bool holds_in_construct(const Statement& statement, Company company) const {
    const Paths& paths = in_warp_.paths(statement);
    const Outlook::Places& places = outlook_.at(statement);
    if (const auto* branch = statement.as<If>()) {
      if (!paths.parts) return holds(branch->then_body, company) && holds(branch->else_body, company);
      const bool falls_through = branch->then_body.empty() || !is_jump(branch->then_body.back());
      const Expr otherwise = make(Op::Not, {branch->condition});
      return holds(branch->then_body, company.where(branch->condition, places.turn)) &&
             holds(branch->else_body, company.where(otherwise, falls_through ? places.after : Prospects{}));
    }
    company.forget_what_changes_in(statement);
    if (paths.leaks) company.closed.clear();
    if (paths.parts) company = company.where(nullptr, places.after);
    if (paths.waits_at_latch) company = company.where(nullptr, places.turn);
    bool found = true;
    for_each_block(statement, [&](const Block& body) { found = holds(body, company); });
    return found;
  }

  void note_assignment(const Statement& statement, Company& company) const {
    std::optional<Expr> condition;
    if (const auto* assign = statement.as<Assign>(); assign && company.is_closed(assign->value)) {
      condition = company.closed.at(*variable_of(assign->value));
    } else if (performs(statement, Op::ActiveMask) || performs(statement, Op::MatchAny)) {
      condition = nullptr;
    } else if (performs(statement, Op::Ballot) && in_warp_.shape(statement.as<Perform>()->operands[0]).is_uniform()) {
      const Expr& vote = statement.as<Perform>()->operands[1];
      condition = reads_memory(vote) ? nullptr : vote;
    }
    for_each_target(statement, [&](VariableId target) {
      company.forget(target);
      if (!condition) return;
      const auto reads_target = [&](const Expr& node) { return node->op == Op::Variable && node->id == target; };
      company.closed[target] = *condition && any_node(*condition, reads_target) ? nullptr : *condition;
    });
  }

  std::optional<Dim3> block_;
  Divergence in_warp_;
  Outlook outlook_;
};

}  // namespace

bool lanes_may_meet_apart(const Module& module, std::optional<Dim3> block) {
  const Block& body = module.kernel().body;
  return any_statement(body, is_meeting) && !MeetingProver(module, block).holds(body, {});
}

}  // namespace lanewise::analysis
