#include "passes/gang_cost.h"

#include <algorithm>
#include <cmath>

#include "passes/blocks.h"
#include "passes/divergence.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// How often a loop is taken to run.
constexpr double kIterations = 8;
constexpr int kCacheWays = 8;
constexpr double kGangOverhead = 6, kGuard = 2, kBranch = 4, kGatheredLane = 3, kAtomicLane = 4, kLibraryCall = 20,
                 kIntegerDivision = 24;
/// What a single thread loses at a branch that follows its data, on average.
constexpr double kMisprediction = 12;

class Estimator {
 public:
  Estimator(const Module& module, const GangLayout& layout, std::optional<Dim3> block, int vector_bits)
      : module_(module), divergence_(module, 0, layout, block), width_(layout.width), vector_bits_(vector_bits) {
    add(module.kernel().body, 1);
  }

  GangCost result() const { return {instructions_, wide_selects_ > narrow_selects_ ? 64 : 32}; }

 private:
  double registers(Scalar type) const {
    // One register at a time waits for its own results.
    return std::max(width_ == 1 ? 1 : 1.5, 8.0 * std::max(size_of(type), 4) * width_ / vector_bits_);
  }

  void add(const Block& block, double runs) {
    for (const Statement& statement : block) {
      double inside = runs;
      if (is_loop(statement)) inside *= kIterations * idle_factor(statement);
      for_each_operand(statement, [&](const Expr& operand) {
        for_each_node(operand, [&](const Expr& node) { add(node, statement.as<While>() ? inside : runs); });
      });
      if (statement.as<If>() || is_loop(statement))
        instructions_ += inside * (width_ == 1 && statement.as<If>() ? kMisprediction / 2 : width_ == 1 ? 1 : kBranch);
      if (performs(statement, Effect::Atomic)) instructions_ += runs * kAtomicLane * width_;
      if (const auto* store = statement.as<Perform>(); store && store->op == Op::Store) {
        instructions_ += runs * access(store->operands, store->operands[2]->type, runs > 1);
      }
      if (const auto* assign = statement.as<Assign>(); assign && divergence_.must_blend(statement, assign->target)) {
        note_select(assign->value->type, runs);
      }
      for_each_block(statement, [&](const Block& nested) { add(nested, inside); });
    }
  }

  /// A gang stays in a loop until its last lane leaves. Lanes that only count leave together.
  double idle_factor(const Statement& loop) const {
    const auto* counted = loop.as<For>();
    const bool only_counts =
        counted && !divergence_.shape(counted->counter).is_varying() && !divergence_.shape(counted->stop).is_varying();
    return divergence_.paths(loop).parts && !only_counts ? 1 + 0.2 * std::log2(width_) : 1;
  }

  void note_select(Scalar type, double runs) { (size_of(type) == 8 ? wide_selects_ : narrow_selects_) += runs; }

  void add(const Expr& node, double runs) {
    if (node->operands.empty()) return;
    if (node->op == Op::Load) {
      instructions_ += runs * access(node->operands, node->type, runs > 1);
      return;
    }
    const Scalar type = node->operands.back()->type;
    const bool is_vector = divergence_.shape(node).is_varying();
    const bool divides = node->op >= Op::FloorDiv && node->op <= Op::Remainder && node->operands[1]->op != Op::Constant;
    double size = info(node->op).typing == Typing::Library ? kLibraryCall : 1;
    if (node->op == Op::Div || node->op == Op::Sqrt) size = 4;
    if (divides) size = kIntegerDivision;
    instructions_ += runs * size * (is_vector ? registers(type) : is_float(type) || divides ? 1 : 0.5);
    const bool has_vector_operand = divergence_.shape(node->operands[0]).is_varying();
    if (has_vector_operand && (node->op == Op::Select || info(node->op).typing == Typing::Comparison))
      note_select(type, runs);
  }

  double access(const std::vector<Expr>& operands, Scalar type, bool in_loop) const {
    const Shape offset = divergence_.shape_unless_wrapped(operands[1]);
    const double gather = kGuard * registers(Scalar::Int32) + kGatheredLane * width_;
    if (module_.buffers[operands[0]->id].space == Space::Local) return offset.is_uniform() ? registers(type) : gather;
    if (offset.is_uniform()) return kGuard + 1;
    const auto stride = static_cast<double>(std::abs(offset.stride));
    if (offset.kind == Shape::Kind::Affine && stride <= 4) return kGuard + registers(type) * (2 * stride - 1);
    // Lanes that each walk their own row keep a cache line each, and those lines often compete for one set.
    const bool walks_rows = in_loop && !offset.is_varying() && module_.buffers[operands[0]->id].space == Space::Global;
    if (walks_rows && width_ > kCacheWays) return 2 * gather;
    // One that is computed, not loaded, is often contiguous after all.
    return offset.kind == Shape::Kind::Varying ? gather / 2 : gather;
  }

  const Module& module_;
  Divergence divergence_;
  int width_;
  int vector_bits_;
  double instructions_ = kGangOverhead;
  double wide_selects_ = 0, narrow_selects_ = 0;
};

}  // namespace

GangCost estimate_gang_cost(const Module& module, const GangLayout& layout, std::optional<Dim3> block,
                            int vector_bits) {
  return Estimator(module, layout, block, vector_bits).result();
}

}  // namespace lanewise::passes
