#include "passes/pointers/forward_values.h"

#include <bit>
#include <cstring>

#include "ir/blocks.h"
#include "passes/pointers/addressing.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr int kMostForwardedNodes = 64;

const Node* without_word_conversions(const Expr& value) {
  const auto is_word = [](Scalar type) { return is_integer(type) && size_of(type) >= 4; };
  const bool converts = value->op == Op::Convert && is_word(value->type) && is_word(value->operands[0]->type);
  return converts ? without_word_conversions(value->operands[0]) : value.get();
}

/// `blockIdx * blockDim + threadIdx` wraps as the low bits of `GlobalIdx` do.
Expr fold_global_index(const Node& sum) {
  for (int side = 0; side < 2; ++side) {
    const Node& thread = *without_word_conversions(sum.operands[side]);
    const Node& product = *without_word_conversions(sum.operands[1 - side]);
    if (thread.op != Op::ThreadIdx || product.op != Op::Mul || size_of(product.type) < size_of(sum.type)) continue;
    const Node& a = *without_word_conversions(product.operands[0]);
    const Node& b = *without_word_conversions(product.operands[1]);
    const bool fits = (a.op == Op::BlockIdx && b.op == Op::BlockDim) || (a.op == Op::BlockDim && b.op == Op::BlockIdx);
    if (fits && a.id == thread.id && b.id == thread.id)
      return convert(position(Op::GlobalIdx, static_cast<int>(thread.id)), sum.type);
  }
  return nullptr;
}

Expr fold_sum(const Node& sum) {
  const Expr& a = sum.operands[0];
  const Expr& b = sum.operands[1];
  if (!is_integer(sum.type)) return nullptr;
  if (sum.type == Scalar::Int64 && b->op == Op::Constant && a->op == Op::Add && a->operands[1]->op == Op::Constant)
    return make(Op::Add, {a->operands[0], make(Op::Add, {a->operands[1], b})});
  return fold_global_index(sum);
}

Expr fold_choice(const Node& choice) {
  const std::vector<Expr>& operands = choice.operands;
  if (equal(operands[1], operands[2]) && !reads_memory(operands[0])) return operands[1];
  if (choice.type != Scalar::Bool) return nullptr;
  for (int arm = 1; arm <= 2; ++arm) {
    const std::optional<Wide> fixed = integer_value(operands[arm]);
    if (!fixed) continue;
    const Expr condition = (arm == 1) == (*fixed == 1) ? operands[0] : make(Op::Not, {operands[0]});
    return make(*fixed == 1 ? Op::OrElse : Op::AndThen, {condition, operands[3 - arm]});
  }
  return nullptr;
}

Expr fold_constant_load(const Module& module, const Node& load) {
  const std::optional<FixedPlace> place = fixed_place(load.operands[1]);
  if (!place || module.buffers[place->buffer].space != Space::Constant) return nullptr;
  const std::string& contents = module.buffers[place->buffer].contents;
  const int size = size_of(load.type);
  if (place->offset < 0 || place->offset > std::ssize(contents) - size) return nullptr;
  uint64_t bits = 0;
  std::memcpy(&bits, contents.data() + place->offset, size);
  if (!is_float(load.type)) return constant(load.type, bits);
  return bitcast(constant(unsigned_of_size(size), bits), load.type);
}

/// What follows from the fixed place that the first operand names.
Expr fold_addresses(const Module& module, const Node& node) {
  const std::optional<FixedPlace> a = fixed_place(node.operands[0]);
  if (!a) return nullptr;
  const Buffer& buffer = module.buffers[a->buffer];
  // A pointer argument may be null.
  const bool exists = buffer.space != Space::Global;
  if (node.op == Op::Convert) return node.type == Scalar::Bool && exists ? boolean(true) : nullptr;
  const Expr& right = node.operands.back();
  const std::optional<FixedPlace> b = fixed_place(right);
  if ((node.op == Op::Sub || is_comparison(node.op)) && b && b->buffer == a->buffer)
    return convert(make(node.op, {int64(a->offset), int64(b->offset)}), node.type);
  if ((node.op == Op::Eq || node.op == Op::Ne) && exists && is_constant(right, 0)) return boolean(node.op == Op::Ne);
  if (node.op == Op::And && right->op == Op::Constant && right->range.within({0, buffer.alignment - 1}) && exists)
    return constant(node.type, a->offset & right->range.low);
  return nullptr;
}

Expr fold_more(const Module& module, const Expr& value) {
  if (value->operands.empty()) return value;
  const Expr& first = value->operands[0];
  Expr simpler;
  if (value->op == Op::Add) {
    simpler = fold_sum(*value);
  } else if (value->op == Op::Element) {
    simpler = fold_element(value);
  } else if (value->op == Op::Select) {
    simpler = fold_choice(*value);
  } else if (value->op == Op::Load) {
    simpler = fold_constant_load(module, *value);
  } else if (value->op == Op::Bitcast && first->op == Op::Bitcast) {
    simpler = bitcast(first->operands[0], value->type);
  } else if ((value->op == Op::Ne || value->op == Op::Eq) && is_constant(value->operands[1], 0) &&
             first->op == Op::Convert && first->operands[0]->type == Scalar::Bool) {
    simpler = value->op == Op::Ne ? first->operands[0] : make(Op::Not, {first->operands[0]});
  } else {
    simpler = fold_addresses(module, *value);
  }
  return simpler ? simpler : value;
}

/// The vectoriser makes more of an offset that it sees whole, with the 32-bit index that it widens.
bool is_short_offset(const Expr& value) {
  constexpr int kMostNodes = 16;
  int nodes = 0;
  bool widens = false;
  const bool is_other = any_node(value, [&](const Expr& node) {
    widens |= node->op == Op::Convert && size_of(node->operands[0]->type) < size_of(node->type);
    const bool is_linear = node->operands.empty() || node->op == Op::Add || node->op == Op::Sub ||
                           node->op == Op::Mul || node->op == Op::Convert;
    return ++nodes > kMostNodes || !is_linear || !is_integer(node->type);
  });
  return value->type == Scalar::Int64 && value->op == Op::Add && widens && !is_other;
}

bool is_cheap_to_repeat(const Expr& value) {
  if (is_short_offset(value)) return true;
  if (value->operands.empty() || value->op == Op::Address) return true;
  const Expr& first = value->operands[0];
  if (value->op == Op::Convert)
    return is_integer(value->type) && has(first->op, Trait::HasAxis) && first->op != Op::GlobalIdx;
  return value->op == Op::Add && value->type == Scalar::Int64 && value->operands[1]->op == Op::Constant &&
         (first->op == Op::Variable || first->op == Op::Address);
}

class Forwarder {
 public:
  Forwarder(const Module& module, const Function& function) : module_(module), variables_(function.variables.size()) {
    for_each_node(function.body, [&](const Expr& node) {
      if (node->op == Op::Variable) ++variables_[node->id].reads;
    });
  }

  bool has_changed = false;

  void run(Block& block) {
    const size_t outer = std::exchange(block_, is_open_.size());
    is_open_.push_back(true);
    Block out;
    out.reserve(block.size());
    run(block, out);
    block = std::move(out);
    is_open_[std::exchange(block_, outer)] = false;
  }

 private:
  /// Times count the assignments and effects that the walk has passed.
  struct State {
    int reads = 0;
    uint32_t changed_at = 0;
    Expr value = nullptr;  ///< Of the last assignment, unless a loop may have made another.
    size_t block = 0, loop = 0;
  };

  void run(Block& block, Block& out) {
    for (Statement& statement : block) {
      if (!out.empty() && is_jump(out.back())) return;
      if (statement.as<If>()) {
        run_branch(std::move(statement), out);
      } else if (is_loop(statement)) {
        run_loop(std::move(statement), out);
      } else {
        for_each_operand(statement, [&](Expr& operand) { operand = forward(operand); });
        for_each_block(statement, [&](Block& nested) { run(nested); });
        note_changes(statement);
        if (const auto* assign = statement.as<Assign>()) remember(*assign);
        out.push_back(std::move(statement));
      }
    }
  }

  void note_changes(const Statement& statement) {
    if (statement.as<Perform>() || statement.as<Call>()) memory_changed_at_ = ++now_;
    for_each_target(statement, [&](VariableId id) {
      variables_[id].changed_at = ++now_;
      variables_[id].value = nullptr;
    });
  }

  void remember(const Assign& assign) {
    State& state = variables_[assign.target];
    int nodes = 0;
    const auto is_small = [&] {
      return !any_node(assign.value, [&](const Expr&) { return ++nodes > kMostForwardedNodes; });
    };
    if (!is_cheap_to_repeat(assign.value) && (state.reads != 1 || !is_small())) return;
    state.value = assign.value;
    state.block = block_;
    state.loop = loop_;
  }

  bool can_forward(const State& state) const {
    if (!state.value || !is_open_[state.block] || (state.loop != loop_ && !is_cheap_to_repeat(state.value)))
      return false;
    return !any_node(state.value, [&](const Expr& node) {
      return (node->op == Op::Variable && variables_[node->id].changed_at >= state.changed_at) ||
             (node->op == Op::Load && memory_changed_at_ >= state.changed_at);
    });
  }

  Expr forward(const Expr& value) {
    return rewrite_nodes(value, [&](const Expr& node) {
      if (node->op != Op::Variable) return fold_more(module_, node);
      const bool forwards = can_forward(variables_[node->id]);
      has_changed |= forwards;
      return forwards ? variables_[node->id].value : node;
    });
  }

  void run_branch(Statement statement, Block& out) {
    If& branch = *statement.as<If>();
    branch.condition = forward(branch.condition);
    if (const std::optional<Wide> fixed = integer_value(branch.condition)) {
      has_changed = true;
      return run(*fixed != 0 ? branch.then_body : branch.else_body, out);
    }
    const auto only_assignment = [](const Block& arm) { return arm.size() == 1 ? arm[0].as<Assign>() : nullptr; };
    const Assign* a = only_assignment(branch.then_body);
    const Assign* b = only_assignment(branch.else_body);
    if (a != nullptr && b != nullptr && a->target == b->target) {
      has_changed = true;
      const Assign choice = {a->target, make(Op::Select, {branch.condition, forward(a->value), forward(b->value)})};
      out.push_back({Assign{choice.target, fold_more(module_, choice.value)}, statement.span});
      note_changes(out.back());
      return remember(*out.back().as<Assign>());
    }
    run(branch.then_body);
    run(branch.else_body);
    out.push_back(std::move(statement));
  }

  /// `while true: if c: break; ...` is `while not c: ...`.
  static void raise_condition(While& loop) {
    const If* test = loop.body.empty() ? nullptr : loop.body[0].as<If>();
    if (!is_constant(loop.condition, 1) || test == nullptr || !test->else_body.empty()) return;
    if (test->then_body.size() != 1 || !test->then_body[0].as<Break>()) return;
    loop.condition = make(Op::Not, {test->condition});
    loop.body.erase(loop.body.begin());
  }

  void run_loop(Statement statement, Block& out) {
    auto* counted = statement.as<For>();
    if (counted != nullptr) counted->start = forward(counted->start);
    const std::span<const Statement> whole(&statement, 1);
    for_each_statement(whole, [&](const Statement& inner) { note_changes(inner); });
    const size_t outer = std::exchange(loop_, now_ += 1);
    if (counted != nullptr) {
      counted->stop = forward(counted->stop);
      counted->step = forward(counted->step);
    } else {
      raise_condition(*statement.as<While>());
      statement.as<While>()->condition = forward(statement.as<While>()->condition);
    }
    for_each_block(statement, [&](Block& body) { run(body); });
    loop_ = outer;
    if (counted != nullptr || !is_constant(statement.as<While>()->condition, 0)) out.push_back(std::move(statement));
  }

  const Module& module_;
  std::vector<State> variables_;
  std::vector<bool> is_open_;
  size_t block_ = 0, loop_ = 0;
  uint32_t now_ = 0, memory_changed_at_ = 0;
};

}  // namespace

bool forward_values(const Module& module, Function& function) {
  Forwarder forwarder(module, function);
  forwarder.run(function.body);
  return forwarder.has_changed;
}

}  // namespace lanewise::passes
