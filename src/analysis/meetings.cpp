#include "analysis/meetings.h"

#include <algorithm>
#include <map>
#include <set>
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

/// Whether `mask` is a formula of the thread's position by which each lane that it names has the same mask.
bool divides_warps(const Expr& mask, std::optional<Dim3> block) {
  const bool has_rows = block && (block->x % kWarpSize == 0 || block->x == block->count());
  for (uint32_t first = 0; first < (has_rows ? block->x : 1); first += kWarpSize) {
    std::vector<uint32_t> masks;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const std::optional<Wide> bits = integer_value(rewrite_nodes(mask, [&](const Expr& node) {
        const bool is_x = has_rows && node->op == Op::ThreadIdx && node->id == 0;
        return is_x || node->op == Op::LaneId ? constant(node->type, (is_x ? first : 0) + lane) : node;
      }));
      if (!bits) return false;
      masks.push_back(static_cast<uint32_t>(*bits));
    }
    for (const uint32_t own : masks) {
      for (uint32_t other = 0; other < kWarpSize; ++other) {
        if ((own >> other & 1) != 0 && masks[other] != own) return false;
      }
    }
  }
  return true;
}

/// Walks forwards, with the prospects of the lanes that are set aside.
class MeetingProver {
 public:
  MeetingProver(const Module& module, std::optional<Dim3> block)
      : block_(block), in_warp_(module, 0, GangLayout::of_warps(block), block), outlook_(module.kernel().body) {}

  /// `closed` has the variables that name only active lanes, and are the same in the lanes that they name. Each comes
  /// with a condition that holds in all of those lanes, or null.
  bool holds(const Block& block, const Prospects& aside, std::map<VariableId, Expr> closed) const {
    for (const Statement& statement : block) {
      if (is_meeting(statement) && !holds_at_meeting(statement, aside, closed)) return false;
      bool is_construct = false;
      for_each_block(statement, [&](const Block&) { is_construct = true; });
      if (is_construct && !holds_in_construct(statement, aside, closed)) return false;
      if (is_construct) {
        closed.clear();
      } else {
        note_assignment(statement, closed);
      }
    }
    return true;
  }

 private:
  static bool is_closed(const Expr& mask, const std::map<VariableId, Expr>& closed) {
    const std::optional<VariableId> variable = variable_of(mask);
    return variable && closed.contains(*variable);
  }

  bool holds_at_meeting(const Statement& statement, const Prospects& aside,
                        const std::map<VariableId, Expr>& closed) const {
    const Perform& meeting = *statement.as<Perform>();
    const Expr& mask = meeting.operands[0];
    if (is_closed(mask, closed)) return true;
    if (aside.concern(meeting)) return false;
    // A lane that is here with another mask may come back with this one.
    return in_warp_.shape(mask).is_uniform() || !outlook_.at(statement).after.concern(meeting) ||
           divides_warps(mask, block_);
  }

  bool holds_in_construct(const Statement& statement, const Prospects& aside, std::map<VariableId, Expr> closed) const {
    const Paths& paths = in_warp_.paths(statement);
    const Outlook::Places& places = outlook_.at(statement);
    Prospects inside = aside;
    if (const auto* branch = statement.as<If>()) {
      if (!paths.parts) return holds(branch->then_body, aside, closed) && holds(branch->else_body, aside, closed);
      std::erase_if(closed, [&](const auto& mask) { return !mask.second || !equal(mask.second, branch->condition); });
      if (!holds(branch->then_body, inside |= places.turn, closed)) return false;
      inside = aside;
      if (branch->then_body.empty() || !is_jump(branch->then_body.back())) inside |= places.after;
      return holds(branch->else_body, inside, {});
    }
    if (paths.parts) inside |= places.after;
    if (paths.waits_at_latch) inside |= places.turn;
    bool found = true;
    for_each_block(statement, [&](const Block& body) { found = holds(body, inside, {}); });
    return found;
  }

  void note_assignment(const Statement& statement, std::map<VariableId, Expr>& closed) const {
    std::optional<Expr> condition;
    if (const auto* assign = statement.as<Assign>(); assign && is_closed(assign->value, closed)) {
      condition = closed.at(*variable_of(assign->value));
    } else if (performs(statement, Op::ActiveMask) || performs(statement, Op::MatchAny)) {
      condition = nullptr;
    } else if (performs(statement, Op::Ballot) && in_warp_.shape(statement.as<Perform>()->operands[0]).is_uniform()) {
      const Expr& vote = statement.as<Perform>()->operands[1];
      condition = reads_memory(vote) ? nullptr : vote;
    }
    for_each_target(statement, [&](VariableId target) {
      closed.erase(target);
      if (condition) closed[target] = *condition;
      const auto reads_target = [&](const Expr& node) { return node->op == Op::Variable && node->id == target; };
      for (auto& [mask, known] : closed) {
        if (known && any_node(known, reads_target)) known = nullptr;
      }
    });
  }

  std::optional<Dim3> block_;
  Divergence in_warp_;
  Outlook outlook_;
};

}  // namespace

bool lanes_may_meet_apart(const Module& module, std::optional<Dim3> block) {
  const Block& body = module.kernel().body;
  return any_statement(body, is_meeting) && !MeetingProver(module, block).holds(body, {}, {});
}

}  // namespace lanewise::analysis
