#include "analysis/gang_cost.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/cost.h"
#include "analysis/divergence.h"
#include "analysis/fixed_bounds.h"
#include "analysis/interleaving.h"
#include "analysis/speculation.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

/// How often a loop is taken to run: in general, up to an end that each thread has loaded, and at most if that is
/// fixed.
constexpr double kIterations = 8, kSegmentIterations = 24, kMostIterations = 256;
constexpr int kCacheWays = 8, kLineBytes = 64;
constexpr double kGangOverhead = 6, kGuard = 2, kBranch = 4, kGatheredLane = 3, kQuicklyGatheredLane = 1.25,
                 kAtomicLane = 4, kLibraryCall = 20, kScalarLibraryCall = 80, kIntegerDivision = 24,
                 kFloatDivision = 10;
/// What a processor could have done in the time that a wrong guess at a branch costs it.
constexpr double kMisprediction = 40;
/// Likewise while it waits for an operation on vectors, for loads whose addresses it has only just found, for the last
/// term of a long sum, and for the rest of a cache line that a store fills only in part.
constexpr double kLatency = 0.7, kLoadLatency = 12, kSumLatency = 8, kPartialLine = 12;
constexpr double kTap = 60, kTappedLane = 12;
/// Values of more registers than this spill.
constexpr double kMostRegisters = 4, kSpilling = 1.15;

class Estimator {
 public:
  Estimator(const Module& module, const GangLayout& layout, const Assumptions& assumptions, VectorUnit unit)
      : module_(module),
        bounds_(module, assumptions),
        divergence_(module, 0, layout, assumptions.block),
        among_threads_(module, 0, std::nullopt, assumptions.block),
        width_(layout.width),
        unit_(unit) {
    add(module.kernel().body, 1);
  }

  GangCost result() const { return {instructions_, wide_selects_ > narrow_selects_ ? 64 : 32}; }

 private:
  double registers(Scalar type) const {
    const double count = std::max(1.0, 8.0 * std::max(size_of(type), 4) * width_ / unit_.bits);
    return count > kMostRegisters ? kSpilling * count : count;
  }

  void add(std::span<const Statement> block, double runs) {
    size_t interleaved = 0;
    for (; !block.empty(); block = block.subspan(1)) {
      const Statement& statement = block.front();
      const bool loops = is_loop(statement);
      const double inside = loops ? runs * iterations(statement) : runs;
      for_each_operand(statement, [&](const Expr& operand) {
        const bool is_offset = performs(statement, Effect::Write) && &operand == &statement.as<Perform>()->operands[1];
        add(operand, statement.as<While>() ? inside : runs, is_offset);
      });
      const double branch = width_ > 1 ? kBranch : follows_links(statement) ? kLoadLatency : 1;
      if (statement.as<If>() || loops) instructions_ += inside * branch + runs * surprise(statement);
      if (performs(statement, Effect::Atomic)) instructions_ += runs * kAtomicLane * width_;
      if (performs(statement, Op::Tap)) {
        const Shape position = divergence_.shape_unless_wrapped(statement.as<Perform>()->operands[0]);
        const bool is_run = position.kind == Shape::Kind::Affine && (position.stride == 0 || position.stride == 1);
        instructions_ += runs * (kTap + (is_run ? 0 : kTappedLane * width_));
      }
      if (interleaved == 0) interleaved = interleaved_stores(block, divergence_);
      if (performs(statement, Effect::Write)) {
        const Access store(*statement.as<Perform>());
        instructions_ += runs * cost_of(store, interleaved > 0);
        interleaved -= interleaved > 0 ? 1 : 0;
        if (fills_part_of_line(store)) instructions_ += runs * kPartialLine;
      }
      if (const auto* assign = statement.as<Assign>(); assign && divergence_.must_blend(statement, assign->target)) {
        instructions_ += runs * registers(assign->value->type) / 2;
        note_select(assign->value->type, runs);
      }
      if (width_ == 1 && in_long_loop_ && accumulates(statement)) instructions_ += runs * kSumLatency;
      const bool was_in_long_loop = std::exchange(
          in_long_loop_, loops ? only_counts(statement) && inside > 2 * kIterations * runs : in_long_loop_);
      const bool was_in_loop = std::exchange(in_loop_, in_loop_ || loops);
      for_each_block(statement, [&](const Block& nested) { add(nested, inside); });
      in_loop_ = was_in_loop;
      in_long_loop_ = was_in_long_loop;
    }
  }

  bool fills_part_of_line(const Access& store) const {
    const Shape offset = divergence_.shape_unless_wrapped(store.offset);
    return offset.stride == 1 && width_ * store.width() < kLineBytes &&
           module_.buffers[store.buffer_id()].space == Space::Global;
  }

  static bool accumulates(const Statement& statement) {
    const auto* assign = statement.as<Assign>();
    return assign && is_float(assign->value->type) && any_node(assign->value, [&](const Expr& node) {
             return node->op == Op::Variable && node->id == assign->target;
           });
  }

  /// What a branch, or the end of a loop, costs where it follows the threads' data.
  double surprise(const Statement& construct) const {
    if (!among_threads_.paths(construct).parts) return 0;
    if (is_loop(construct)) return only_counts(construct) ? 0 : kMisprediction;
    const If& branch = *construct.as<If>();
    if (is_better_unconditional(branch.then_body) && is_better_unconditional(branch.else_body)) return 0;
    const bool follows_data = among_threads_.shape(branch.condition).kind == Shape::Kind::Scattered;
    return width_ > 1 ? 0 : follows_data || in_loop_ ? kMisprediction / 4 : 0;
  }

  bool follows_links(const Statement& loop) const {
    return loop.as<While>() && any_node(loop.as<While>()->condition, [&](const Expr& node) {
             return node->op == Op::Buffer && module_.buffers[node->id].space == Space::Global;
           });
  }

  /// Whether threads leave the loop at about the same time.
  bool only_counts(const Statement& loop) const {
    const auto* counted = loop.as<For>();
    return counted && among_threads_.shape(counted->stop).is_uniform() && !any_statement(counted->body, is_jump);
  }

  double iterations(const Statement& loop) const {
    const auto* counted = loop.as<For>();
    double guess = kIterations;
    if (counted != nullptr && among_threads_.shape(counted->stop).kind == Shape::Kind::Scattered)
      guess = kSegmentIterations;
    if (only_counts(loop) && counted->stop->op == Op::Constant) guess = kMostIterations;
    if (counted != nullptr) guess = std::min(guess, static_cast<double>(most_iterations(*counted)));
    if (only_counts(loop) || !divergence_.paths(loop).parts) return guess;
    // A gang stays in a loop until its last lane leaves, and needs registers for masks and for what it must blend.
    return guess * (1 + 0.2 * std::log2(width_)) * (registers(Scalar::Int32) >= kMostRegisters ? kSpilling : 1);
  }

  void note_select(Scalar type, double runs) { (size_of(type) == 8 ? wide_selects_ : narrow_selects_) += runs; }

  void add(const Expr& node, double runs, bool is_offset) {
    const bool is_vector = divergence_.shape(node).is_varying();
    // Addressing modes and pointers that step make most scalar offsets free.
    const bool is_free =
        !is_vector &&
        (node->op == Op::Convert ? is_integer(node->type) : is_offset && (node->op == Op::Add || node->op == Op::Mul));
    for (const Expr& operand : node->operands) add(operand, runs, node->op == Op::Load || (is_offset && is_free));
    if (node->operands.empty() || is_free) return;
    if (node->op == Op::Load) {
      instructions_ += runs * cost_of(Access(*node), true);
      return;
    }
    const Scalar type = node->operands.back()->type;
    const bool divides = has(node->op, Trait::Divides) && node->operands[1]->op != Op::Constant;
    double size = is_library_call(node->op) ? (is_vector ? kLibraryCall : kScalarLibraryCall) : 1;
    if (node->op == Op::Div || node->op == Op::Sqrt) size = kFloatDivision;
    if (node->op == Op::Fma) size = 2;  // The other prices are in these units, in which it is a product and a sum.
    if (divides) size = kIntegerDivision;
    instructions_ += runs * size *
                     (is_vector                   ? registers(type) + (divides ? 0 : kLatency)
                      : is_float(type) || divides ? 1
                                                  : 0.5);
    const bool has_vector_operand = divergence_.shape(node->operands[0]).is_varying();
    if (has_vector_operand && (node->op == Op::Select || is_comparison(node->op))) note_select(type, runs);
  }

  double cost_of(const Access& access, bool shuffles) const {
    const Scalar type = access.type;
    const Shape offset = divergence_.shape_unless_wrapped(access.offset);
    const Space space = module_.buffers[access.buffer_id()].space;
    const double guard = bounds_.contain(access) ? 0 : kGuard;
    const double lane = unit_.gathers_quickly && size_of(type) >= 4 ? kQuicklyGatheredLane : kGatheredLane;
    const double gather = guard * registers(Scalar::Int32) + lane * width_ + (offset.is_varying() ? kLoadLatency : 0);
    if (space == Space::Local) return offset.is_uniform() ? registers(type) : gather;
    if (offset.is_uniform()) return guard / 2 + 1;
    const auto stride = static_cast<double>(std::abs(offset.stride));
    if (offset.kind == Shape::Kind::Affine && stride <= (shuffles ? 4 : 1)) {
      const double loaded = registers(type) * stride;
      return guard + (2 * loaded - registers(type)) * (loaded > 2 * kMostRegisters ? kSpilling * kSpilling : 1);
    }
    // Lanes that each walk their own row keep a cache line each, and those lines often compete for one set.
    const bool may_conflict = offset.kind == Shape::Kind::Strided || offset.stride * size_of(type) % 512 == 0;
    if (in_loop_ && !offset.is_varying() && space == Space::Global && may_conflict && width_ > kCacheWays)
      return 2 * gather;
    // One that is computed, not loaded, is often contiguous after all.
    return offset.kind == Shape::Kind::Varying ? gather / 2 : gather;
  }

  const Module& module_;
  FixedBounds bounds_;
  Divergence divergence_, among_threads_;
  int width_;
  VectorUnit unit_;
  bool in_loop_ = false, in_long_loop_ = false;
  double instructions_ = width_ == 1 ? kGangOverhead / 3 : kGangOverhead;
  double wide_selects_ = 0, narrow_selects_ = 0;
};

}  // namespace

GangCost estimate_gang_cost(const Module& module, const GangLayout& layout, const Assumptions& assumptions,
                            VectorUnit unit) {
  return Estimator(module, layout, assumptions, unit).result();
}

}  // namespace lanewise::analysis
