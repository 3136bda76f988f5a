#include "analysis/gang_cost.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "analysis/cost.h"
#include "analysis/interleaving.h"
#include "analysis/linear_form.h"
#include "analysis/speculation.h"
#include "analysis/twin_stores.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

/// How often a loop is taken to run: in general, up to an end that each thread has loaded, up to one that all share,
/// and at most if that is fixed.
constexpr double kIterations = 8, kSegmentIterations = 24, kCountedIterations = 64, kMostIterations = 256;
constexpr int kLineBytes = 64;
/// A core follows only so many walks through memory, of rows that are too long to be one walk.
constexpr int kMostPrefetchedStreams = 16, kLeastWalkedRow = 256;
constexpr double kGangOverhead = 6, kGuard = 2, kBranch = 4, kGatheredLane = 3, kStridedLane = 2,
                 kQuicklyGatheredLane = 1.25, kAtomicLane = 4, kSwappedLane = 12, kLibraryCall = 20,
                 kScalarLibraryCall = 80, kIntegerDivision = 24, kFloatDivision = 10;
/// Of 64-bit integers, without AVX-512.
constexpr double kWideProduct = 4, kWideConversion = 6;
/// What a processor could have done in the time that a wrong guess at a branch costs it.
constexpr double kMisprediction = 40;
/// At the end of one thread's loop it also loses the work that it had begun for the next thread.
constexpr double kMispredictedEnd = 100;
/// Likewise while it waits for an operation on vectors, for loads whose addresses it has only just found, for the last
/// term of a long sum, and for the rest of a cache line that a store fills only in part.
constexpr double kLatency = 0.7, kLoadLatency = 12, kSumLatency = 8, kPartialLine = 12;
/// And for a line that no prefetcher has seen coming.
constexpr double kFetchedLine = 20;
/// For each register, without AVX-512.
constexpr double kMaskedStore = 20;
/// Besides, in a local array: what one lane has just stored is not forwarded to a gather.
constexpr double kLocalStoreLane = 10, kLocalLoadLane = 4;
constexpr double kTap = 60, kTappedLane = 12;
constexpr double kVectorisedShare = 0.15;
/// Values of more registers than this spill.
constexpr double kMostRegisters = 4, kSpilling = 1.15, kSpillingWhole = 1.4;
/// What a kernel loses for each further set of registers that its results need before it stores them.
constexpr double kCrowding = 0.2;
/// And for each further length of code beyond what stays decoded.
constexpr double kLongCode = 0.1, kShortCode = 600, kCodeOfGather = 10;

/// A division by such a number becomes a product.
bool is_power_of_two(const Expr& real) {
  int exponent = 0;
  return real->op == Op::Constant && std::abs(std::frexp(real->real, &exponent)) == 0.5;
}

class Estimator {
 public:
  Estimator(const GangCosts& costs, const Schedule& schedule)
      : module_(costs.module),
        bounds_(costs.bounds),
        divergence_(module_, 0, schedule.layout, costs.assumptions.block),
        among_threads_(costs.among_threads),
        width_(schedule.layout.width),
        tile_(schedule.tile),
        across_(schedule.layout.across()),
        gathers_(schedule.gathers),
        processor_(costs.processor) {
    const int axis = schedule.layout.axis;
    const double row =
        static_cast<double>(costs.assumptions.max_grid[axis]) * costs.assumptions.block.value_or(Dim3())[axis];
    edge_share_ = std::min(2 * width_ / row, 1.0);
    add(module_.kernel().body, 1);
    if (width_ == 1) return;
    instructions_ *= 1 + kLongCode * std::clamp(vector_code_ / kShortCode - 1, 0.0, 3.0);
    const double crowding = most_live_registers() / (processor_.vector_bits == 512 ? 32 : 16);
    instructions_ *= 1 + kCrowding * std::clamp(crowding - 1, 0.0, 3.0);
  }

  GangCost result() const {
    return {instructions_, when_partial_, wide_selects_ > narrow_selects_ ? 64 : 32,
            has_gathers_,  has_windows_,  revisits_memory_ && !reads_new_rows_};
  }

 private:
  double registers(Scalar type) const {
    const double count = std::max(1.0, 8.0 * std::max(size_of(type), 4) * width_ / processor_.vector_bits);
    return count > kMostRegisters ? kSpillingWhole * count : count;
  }

  /// At the first few stores, which is where a kernel with many results has them all.
  double most_live_registers() const {
    double most = 0;
    int stores = 0;
    const Function& kernel = module_.kernel();
    for_each_statement(kernel.body, [&](const Statement& statement) {
      if (!performs(statement, Effect::Write) || ++stores > 4) return;
      double live = 0;
      divergence_.liveness().before(statement).for_each([&](VariableId id) {
        if (divergence_.shape(id).is_varying()) live += registers(kernel.variables[id].type);
      });
      most = std::max(most, live);
    });
    return most;
  }

  void add(std::span<const Statement> block, double runs) {
    size_t interleaved = 0;
    for (; !block.empty(); block = block.subspan(1)) {
      const Statement& statement = block.front();
      if (const std::optional<Perform> one = statement.as<If>() ? as_one_store(statement) : std::nullopt) {
        add(Block{{*one, statement.span}}, runs);
        continue;
      }
      if (const Pieces pieces = interleaved == 0 ? leading_pieces(block, module_, divergence_) : Pieces();
          !pieces.places.empty()) {
        add_pieces(statement, pieces, runs);
        block = block.subspan(pieces.places.size() - 1);
        continue;
      }
      if (const auto* versions = statement.as<If>(); is_interior_test(statement)) {
        add(versions->then_body, runs * (1 - edge_share_));
        add(versions->else_body, runs * edge_share_);
        continue;
      }
      if (is_guess(statement)) {
        add(statement.as<If>()->then_body, runs);
        continue;
      }
      const bool loops = is_loop(statement) && !runs_parts_of_gang(statement);
      const double inside = loops ? runs * iterations(statement) : runs;
      for_each_operand(statement, [&](const Expr& operand) {
        const bool is_offset = performs(statement, Effect::Write) && &operand == &statement.as<Perform>()->operands[1];
        add(operand, statement.as<While>() ? inside : runs, is_offset);
      });
      const double branch = width_ > 1 ? kBranch : loops ? 1 + kLoadLatency * chained_loads(statement) : 1;
      if (statement.as<If>() || loops) instructions_ += inside * branch + runs * surprise(statement);
      if (performs(statement, Effect::Atomic))
        instructions_ += runs * width_ * cost_of_atomic_lane(*access_of(statement));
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
        when_partial_ += runs * cost_of_mask(store);
        if (fills_part_of_line(store)) instructions_ += runs * kPartialLine;
      }
      if (const auto* assign = statement.as<Assign>(); assign && divergence_.must_blend(statement, assign->target)) {
        instructions_ += runs * registers(assign->value->type) / 2;
        note_select(assign->value->type, runs);
      }
      if (in_long_loop_ && accumulates(statement)) instructions_ += runs * wait_for_sum(statement);
      const bool was_in_long_loop = std::exchange(
          in_long_loop_, loops ? only_counts(statement) && inside > 2 * kIterations * runs : in_long_loop_);
      const bool was_in_loop = std::exchange(in_loop_, in_loop_ || loops);
      const bool was_in_uneven_loop =
          std::exchange(in_uneven_loop_, in_uneven_loop_ || (loops && divergence_.paths(statement).parts));
      double share = width_ == 1 && vectorises(statement) ? kVectorisedShare : 1;
      if (takes_one_arm(statement)) share = 0.5;
      for_each_block(statement, [&](const Block& nested) {
        // A tile's rows go their own ways only at the edge of an array.
        const bool is_edge = tile_ > 1 && statement.as<If>() && &nested == &statement.as<If>()->else_body &&
                             any_statement(nested, is_loop);
        add(nested, is_edge ? 0 : inside * share);
      });
      in_loop_ = was_in_loop;
      in_uneven_loop_ = was_in_uneven_loop;
      in_long_loop_ = was_in_long_loop;
    }
  }

  /// A gang whose lanes part runs both.
  bool takes_one_arm(const Statement& statement) const {
    const auto* branch = statement.as<If>();
    return branch != nullptr && !branch->else_body.empty() && !divergence_.paths(statement).parts && tile_ == 1;
  }

  /// Whether LLVM will run several iterations of a single thread's loop at once.
  bool vectorises(const Statement& statement) const {
    const auto* loop = statement.as<For>();
    if (loop == nullptr || !is_constant(loop->step, 1) || most_iterations(*loop) < 2 * kIterations) return false;
    const VariableSet& carried = divergence_.liveness().at_latch(statement);
    return std::ranges::all_of(loop->body, [&](const Statement& step) {
      bool is_plain = step.as<Assign>() ? !carried.contains(step.as<Assign>()->target) : performs(step, Effect::Write);
      for_each_access(step, [&](const Access& access) {
        const Wide bytes = LinearForm(access.offset).slope(loop->counter).value_or(-1) * access.unit;
        const auto is_loaded = [&](const Expr& node) {
          return node->op == Op::Variable && assigns(loop->body, node->id);
        };
        is_plain &=
            (bytes == access.width() || (bytes == 0 && !access.writes())) && !any_node(access.offset, is_loaded);
      });
      return is_plain;
    });
  }

  void add_pieces(const Statement& first, const Pieces& pieces, double runs) {
    const Access access = first.as<Assign>() ? *as_groupable_load(first) : *as_groupable_store(first);
    add(access.offset, runs, true);
    const double shuffles = registers(Scalar::Int32) * pieces.bytes / 2;
    instructions_ += runs * (shuffles + cost_by_lane(access, pieces.bytes));
  }

  /// Each row of a tile, and each register of a gang, has a sum of its own to work on meanwhile.
  double wait_for_sum(const Statement& sum) const {
    if (width_ == 1) return kSumLatency / tile_;
    return std::max(0.0, kSumLatency / tile_ - 4 * registers(sum.as<Assign>()->value->type));
  }

  /// A gang takes the lanes of a float out of memory for a loop of compare-and-swap, whose lock then waits for that.
  double cost_of_atomic_lane(const Access& atomic) const {
    const bool is_global = module_.buffers[atomic.buffer_id()].space == Space::Global;
    const bool is_apart = !divergence_.shape(atomic.offset).is_uniform();
    return !is_apart ? kAtomicLane : kGatheredLane + (is_global && is_float(atomic.type) ? kSwappedLane : kAtomicLane);
  }

  /// Whether each lane has a cache line of its own, which the gang's neighbours along another axis will want again.
  bool crosses_rows(const Access& access, const Shape& offset) const {
    const bool is_far = offset.kind == Shape::Kind::Strided ||
                        (offset.kind == Shape::Kind::Affine && std::abs(offset.stride) * access.unit >= kLineBytes);
    return is_far && any_node(access.offset, [&](const Expr& node) {
             return effect_of(node->op) == Effect::Thread && divergence_.shape(node).is_uniform();
           });
  }

  double cost_of_mask(const Access& store) const {
    if (module_.buffers[store.buffer_id()].space != Space::Global || spread_of(store, divergence_) != Spread::Close)
      return 0;
    if (processor_.vector_bits == 512) return 0;
    const Wide stride = divergence_.shape_unless_wrapped(store.offset).stride * store.unit;
    return stride == store.width() && store.width() >= 4 ? kMaskedStore * registers(store.type)
                                                         : kGatheredLane * width_;
  }

  bool fills_part_of_line(const Access& store) const {
    const Shape offset = divergence_.shape_unless_wrapped(store.offset);
    return offset.stride * store.unit == store.width() && width_ * store.width() < kLineBytes &&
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
    // A predictor takes the few steps of such a loop for part of the branches that led to it.
    if (width_ == 1 && construct.as<For>() && most_iterations(*construct.as<For>()) <= 3) return kMisprediction / 4;
    if (is_loop(construct)) return only_counts(construct) ? 0 : width_ == 1 ? kMispredictedEnd : kMisprediction;
    const If& branch = *construct.as<If>();
    if (is_better_unconditional(branch.then_body) && is_better_unconditional(branch.else_body)) return 0;
    const bool follows_data = among_threads_.shape(branch.condition).kind == Shape::Kind::Scattered;
    // A test for one value mostly goes one way, but a bit of the data is a toss-up.
    const bool is_biased = branch.condition->op == Op::Eq || branch.condition->op == Op::Ne;
    if (width_ == 1 && follows_data && is_biased && branch.condition->operands[0]->range == Interval{0, 1})
      return kMisprediction / 2;
    // As lanes leave a loop, it becomes a matter of chance whether any takes an arm.
    if (width_ > 1) return in_uneven_loop_ && divergence_.paths(construct).parts ? 0.4 * kMisprediction : 0;
    return follows_data || in_loop_ ? kMisprediction / (is_biased ? 8 : 4) : 0;
  }

  /// How many loads from global memory an iteration makes one after another, before the next can start on them.
  double chained_loads(const Statement& loop) const {
    const Block& body = loop.as<For>() ? loop.as<For>()->body : loop.as<While>()->body;
    if (any_statement(body, is_loop)) return 0;
    std::map<VariableId, int> depths;
    const auto depth_of = [&](auto& self, const Expr& value) -> int {
      int depth = value->op == Op::Variable && depths.contains(value->id) ? depths[value->id] : 0;
      for (const Expr& operand : value->operands) depth = std::max(depth, self(self, operand));
      const bool waits = value->op == Op::Load && module_.buffers[value->operands[0]->id].space != Space::Local;
      return depth + (waits ? 1 : 0);
    };
    // Only a chain that goes round the loop is longer after another iteration.
    std::array<int, 2> longest = {};
    for (int& deepest : longest) {
      for_each_statement(body, [&](const Statement& statement) {
        if (const auto* assign = statement.as<Assign>())
          deepest = std::max(deepest, depths[assign->target] = depth_of(depth_of, assign->value));
      });
    }
    return longest[1] - longest[0];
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
    if (only_counts(loop)) {
      // A loop that has been unrolled does the same work in fewer steps, and seldom has any left over.
      const auto step = static_cast<double>(std::clamp<Wide>(integer_value(counted->step).value_or(1), 1, 4));
      guess = (counted->stop->op == Op::Constant ? kMostIterations : kCountedIterations) / step;
      if (counted->start->op == Op::Sub && equal(counted->start->operands[0], counted->stop)) guess = 1;
    }
    if (counted != nullptr) guess = std::min(guess, static_cast<double>(most_iterations(*counted)));
    if (only_counts(loop) || !divergence_.paths(loop).parts) return guess;
    // The longest of many segments is several times their mean.
    if (counted != nullptr && among_threads_.shape(counted->start).kind == Shape::Kind::Scattered)
      return guess * (1 + 0.4 * std::log2(width_));
    // A gang stays in a loop until its last lane leaves, and needs registers for masks and for what it must blend.
    const double growth = processor_.vector_bits == 512 ? 0.1 : 0.2;
    return guess * (1 + growth * std::log2(width_)) * (registers(Scalar::Int32) >= kMostRegisters ? kSpilling : 1);
  }

  void note_select(Scalar type, double runs) { (size_of(type) == 8 ? wide_selects_ : narrow_selects_) += runs; }

  void add(const Expr& node, double runs, bool is_offset) {
    if (const Expr gather = as_one_gather(*node, divergence_)) return add(gather, runs, is_offset);
    const bool is_vector = divergence_.shape(node).is_varying();
    // Addressing modes and pointers that step make most scalar offsets free.
    const bool is_free =
        !is_vector &&
        (node->op == Op::Convert ? is_integer(node->type) : is_offset && (node->op == Op::Add || node->op == Op::Mul));
    for (const Expr& operand : node->operands) add(operand, runs, node->op == Op::Load || (is_offset && is_free));
    if (node->operands.empty() || is_free) return;
    if (is_vector) {
      const bool is_gather = node->op == Op::Load && divergence_.shape_unless_wrapped(node->operands[1]).is_varying();
      vector_code_ += registers(node->type) * (is_gather ? kCodeOfGather : 1);
    }
    const Scalar source = node->operands[0]->type;
    if (node->op == Op::Convert && is_integer(source) && is_integer(node->type) &&
        size_of(source) == size_of(node->type))
      return;
    if (node->op == Op::Load) {
      instructions_ += runs * cost_of(Access(*node), true);
      return;
    }
    const Scalar type = node->operands.back()->type;
    const bool divides = has(node->op, Trait::Divides) && node->operands[1]->op != Op::Constant;
    double size = is_library_call(node->op) ? (is_vector ? kLibraryCall : kScalarLibraryCall) : 1;
    if ((node->op == Op::Div && !is_power_of_two(node->operands[1])) || node->op == Op::Sqrt) size = kFloatDivision;
    if (node->op == Op::Fma) size = 2;  // The other prices are in these units, in which it is a product and a sum.
    if (is_vector && is_integer(type) && size_of(type) == 8 && processor_.vector_bits < 512) {
      if (node->op == Op::Mul && !is_offset) size = kWideProduct;
      if (node->op == Op::Convert && is_float(node->type)) size = kWideConversion;
    }
    const bool by_common = is_vector && type == Scalar::Int32 && divergence_.shape(node->operands.back()).is_uniform();
    if (divides) size = by_common ? kIntegerDivision / 4 : kIntegerDivision;
    instructions_ += runs * size *
                     (is_vector                   ? registers(type) + (divides ? 0 : kLatency)
                      : is_float(type) || divides ? 1
                                                  : 0.5);
    const bool has_vector_operand = divergence_.shape(node->operands[0]).is_varying();
    if (has_vector_operand && (node->op == Op::Select || is_comparison(node->op))) note_select(type, runs);
  }

  /// For an access that moves `bytes` at a place of each lane's own.
  double cost_by_lane(const Access& access, int bytes) {
    const Shape offset = divergence_.shape_unless_wrapped(access.offset);
    const bool is_global = module_.buffers[access.buffer_id()].space == Space::Global;
    const bool suits_gather = bytes == access.width() && (offset.is_varying() || processor_.gathers_strides);
    has_gathers_ |= suits_gather;
    revisits_memory_ |= is_global && !access.writes();
    const bool has_instruction =
        gathers_ && suits_gather && (!access.writes() || (bytes >= 4 && processor_.vector_bits == 512));
    const bool may_be_near = offset.is_varying() && !offset.jumps && !access.writes() &&
                             processor_.vector_bits >= 256 &&
                             8 * width_ * std::max(access.width(), 4) >= processor_.vector_bits;
    has_windows_ |= may_be_near;
    const bool has_window = may_be_near && processor_.vector_bits == 512;
    const double lane = !has_instruction && !has_window ? (offset.is_varying() ? kGatheredLane : kStridedLane)
                        : access.writes()               ? kStridedLane
                                                        : kQuicklyGatheredLane;
    const Scalar guarded = offset.is_varying() ? access.offset->type : Scalar::Int32;
    double cost = (bounds_.contain(access) ? 0 : kGuard * registers(guarded)) + lane * width_ +
                  (offset.is_varying() ? kLoadLatency : 0);
    // However often a loop comes back to them, the lines are fetched once.
    if (is_global && crosses_rows(access, offset)) instructions_ += kFetchedLine * width_;
    if (module_.buffers[access.buffer_id()].space == Space::Local)
      cost += width_ * (access.writes() ? kLocalStoreLane : kLocalLoadLane);
    // It loops over the active lanes, whose number keeps changing.
    if (in_uneven_loop_ && access.writes() && is_global && !has_instruction) cost += kMisprediction + lane * width_;
    // Lanes that each walk their own row keep a cache line each, and those lines often compete for one set.
    const bool may_conflict = offset.kind == Shape::Kind::Strided || offset.stride * access.unit % 512 == 0;
    const bool conflicts = in_loop_ && !offset.is_varying() && is_global && may_conflict;
    if (!conflicts || width_ <= processor_.first_cache_ways) {
      const bool walks_pages = in_loop_ && is_global && offset.kind == Shape::Kind::Affine &&
                               std::abs(offset.stride) * access.unit >= kLeastWalkedRow;
      return walks_pages && width_ > kMostPrefetchedStreams ? 1.5 * cost : cost;
    }
    if (offset.kind != Shape::Kind::Strided) return 2 * cost;
    return (width_ > kMostPrefetchedStreams ? 1.8 : 1.35) * cost;
  }

  double cost_in_local_array(const Access& access) {
    const Interval elements =
        access.offset->range.meet({0, module_.buffers[access.buffer_id()].bytes / access.unit - 1});
    if (!is_short_enough_to_sweep(elements, access.width())) return cost_by_lane(access, access.width());
    return (access.writes() ? 3 : 2) * static_cast<double>(elements.high - elements.low + 1) * registers(access.type);
  }

  double cost_of(const Access& access, bool shuffles) {
    const Scalar type = access.type;
    const Space space = module_.buffers[access.buffer_id()].space;
    const double guard = bounds_.contain(access) ? 0 : kGuard;
    const Spread spread = spread_of(access, divergence_);
    if (space == Space::Local) return spread == Spread::Same ? registers(type) : cost_in_local_array(access);
    revisits_memory_ |= in_loop_ && space == Space::Global && !access.writes();
    if (spread == Spread::Same) return guard / 2 + 1;
    const int64_t stride =
        std::abs(divergence_.shape_unless_wrapped(access.offset).stride * access.unit / access.width());
    const auto picks_row = [&](const Expr& node) {
      return effect_of(node->op) == Effect::Thread && node->id == across_;
    };
    reads_new_rows_ |=
        spread == Spread::Close && space == Space::Global && !access.writes() && any_node(access.offset, picks_row);
    if (spread == Spread::Close && (shuffles || stride == 1 || processor_.vector_bits == 512)) {
      const double loaded = registers(type) * static_cast<double>(stride);
      return guard + (2 * loaded - registers(type)) * (loaded > 2 * kMostRegisters ? kSpilling * kSpilling : 1);
    }
    if (spread != Spread::Computed) return cost_by_lane(access, access.width());
    // One that is computed, not loaded, is often contiguous after all.
    const bool revisited = revisits_memory_;
    const double cost = cost_by_lane(access, access.width()) / 2;
    revisits_memory_ = revisited;
    return cost;
  }

  const Module& module_;
  const FixedBounds& bounds_;
  Divergence divergence_;
  const Divergence& among_threads_;
  int width_, tile_;
  uint32_t across_;
  bool gathers_;
  const Processor& processor_;
  bool has_gathers_ = false, has_windows_ = false, revisits_memory_ = false;
  bool reads_new_rows_ = false;  ///< The processor fetches those ahead only if it sees long runs.
  bool in_loop_ = false, in_long_loop_ = false, in_uneven_loop_ = false;
  double instructions_ = width_ == 1 ? kGangOverhead / 3 : kGangOverhead;
  double edge_share_ = 0;  ///< Of the gangs, those at the ends of a row.
  double when_partial_ = 0;
  double vector_code_ = 0;  ///< Each operation once, however often it runs.
  double wide_selects_ = 0, narrow_selects_ = 0;
};

}  // namespace

GangCost GangCosts::of(const Schedule& schedule) const { return Estimator(*this, schedule).result(); }

}  // namespace lanewise::analysis
