#include "passes/pointers/trace_pointers.h"

#include <set>

#include "ir/access.h"
#include "ir/addresses.h"
#include "ir/blocks.h"
#include "passes/pointers/addressing.h"

namespace lanewise::passes {

using namespace ir;

namespace {

class PointerTracer {
 public:
  PointerTracer(const Module& module, Function& function, const BeforeWrite& before_write)
      : module_(module), function_(function), before_write_(before_write), pointers_(function.variables.size()) {}

  std::vector<VariableId> run() {
    find_origins();
    for (VariableId id = 0; id < pointers_.size(); ++id) {
      if (is_traced(function_.read(id)))
        pointers_[id].parts = add_parts(function_.variables[id].name, pointers_[id].origins);
    }
    rewrite_statements(function_.body, [&](Statement statement, Block& out) { rewrite(std::move(statement), out); });
    return std::move(offsets_);
  }

 private:
  using Origins = std::set<BufferId>;

  struct Parts {
    Expr buffer, offset;  ///< No buffer for a constant.
  };

  struct Pointer {
    Origins origins;
    bool is_lost = false;  ///< It may also hold a pointer from elsewhere.
    Parts parts;
  };

  Origins origins_of(const Expr& value) const {
    if (!can_hold_address(value->type)) return {};
    if (value->op == Op::Address) return {value->operands[0]->id};
    if (value->op == Op::Variable) return pointers_[value->id].origins;
    Origins all;
    if (value->op == Op::Add || value->op == Op::Select || keeps_address(*value)) {
      for (const Expr& operand : value->operands) all.merge(origins_of(operand));
    }
    return all;
  }

  /// The operand of a sum that is its pointer.
  int pointer_side(const Node& sum) const { return origins_of(sum.operands[0]).empty() ? 1 : 0; }

  bool is_traced(const Expr& value) const {
    const std::vector<Expr>& operands = value->operands;
    if (value->op == Op::Address) return true;
    if (value->op == Op::Variable) return !pointers_[value->id].origins.empty() && !pointers_[value->id].is_lost;
    if (keeps_address(*value)) return is_traced(operands[0]);
    if (value->op == Op::Select)
      return is_followed(operands[1]) && is_followed(operands[2]) && !origins_of(value).empty();
    if (value->op != Op::Add) return false;
    const int side = pointer_side(*value);
    return is_traced(operands[side]) && origins_of(operands[1 - side]).empty();
  }

  bool is_followed(const Expr& value) const {
    if (value->op == Op::Select) return is_followed(value->operands[1]) && is_followed(value->operands[2]);
    return value->op == Op::Constant || is_traced(value);
  }

  bool are_in_one_buffer(const Expr& a, const Expr& b) const {
    return is_traced(a) && is_traced(b) && origins_of(a).size() == 1 && origins_of(a) == origins_of(b);
  }

  void find_origins() {
    std::vector<const Assign*> copies;
    for (const VariableId parameter : function_.parameters) pointers_[parameter].is_lost = true;
    for_each_statement(function_.body, [&](const Statement& statement) {
      const auto* assign = statement.as<Assign>();
      if (assign != nullptr && can_hold_address(assign->value->type)) return copies.push_back(assign);
      for_each_target(statement, [&](VariableId id) { pointers_[id].is_lost = true; });
    });
    const auto settle = [&](auto&& changes) {
      for (bool changed = true; changed;) {
        changed = false;
        for (const Assign* copy : copies) changed |= changes(pointers_[copy->target], copy->value);
      }
    };
    settle([&](Pointer& target, const Expr& value) {
      const size_t before = target.origins.size();
      target.origins.merge(origins_of(value));
      return target.origins.size() != before;
    });
    settle([&](Pointer& target, const Expr& value) {
      return !is_followed(value) && !std::exchange(target.is_lost, true);
    });
  }

  Parts add_parts(const std::string& name, const Origins& origins) {
    const Buffer& first = module_.buffers[*origins.begin()];
    const std::string prefix = name.empty() ? "" : name + "_";
    offsets_.push_back(function_.add_variable({name.empty() ? "" : prefix + "offset", Scalar::Int64}));
    if (origins.size() == 1) return {buffer(*origins.begin()), function_.read(offsets_.back())};
    const VariableId chosen = function_.add_variable({name, Scalar::Buffer, first.element});
    return {function_.read(chosen), function_.read(offsets_.back())};
  }

  /// Of a value that `is_followed`, as it was before its loads were rewritten.
  Parts parts_of(const Expr& value) const {
    const std::vector<Expr>& operands = value->operands;
    if (value->op == Op::Constant)
      return {nullptr, int64(kInvalidOffset + static_cast<int64_t>(value->range.low & (-kInvalidOffset / 2 - 1)))};
    if (value->op == Op::Address) return {operands[0], int64(0)};
    if (value->op == Op::Variable) return pointers_[value->id].parts;
    if (keeps_address(*value)) return parts_of(operands[0]);
    if (value->op == Op::Add) {
      const int side = pointer_side(*value);
      const Parts pointer = parts_of(operands[side]);
      return {pointer.buffer, make(Op::Add, {pointer.offset, convert(rewrite(operands[1 - side]), Scalar::Int64)})};
    }
    const Expr condition = rewrite(operands[0]);
    const Parts a = parts_of(operands[1]), b = parts_of(operands[2]);
    const bool differ = a.buffer && b.buffer && !equal(a.buffer, b.buffer);
    return {differ     ? make(Op::Select, {condition, a.buffer, b.buffer})
            : a.buffer ? a.buffer
                       : b.buffer,
            equal(a.offset, b.offset) ? a.offset : make(Op::Select, {condition, a.offset, b.offset})};
  }

  Expr rewrite(const Expr& value) const {
    if (value->op == Op::Load && is_traced(value->operands[1])) {
      const Parts parts = parts_of(value->operands[1]);
      return with_operands(value, {parts.buffer, parts.offset});
    }
    if ((is_comparison(value->op) || value->op == Op::Sub) && are_in_one_buffer(value->operands[0], value->operands[1]))
      return convert(make(value->op, {parts_of(value->operands[0]).offset, parts_of(value->operands[1]).offset}),
                     value->type);
    std::vector<Expr> operands;
    operands.reserve(value->operands.size());
    for (const Expr& operand : value->operands) operands.push_back(rewrite(operand));
    return operands == value->operands ? value : with_operands(value, std::move(operands));
  }

  void rewrite(Statement statement, Block& out) {
    const Span span = statement.span;
    const auto* assign = statement.as<Assign>();
    const std::optional<Access> write = access_of(statement);
    const Pointer* target = assign && pointers_[assign->target].parts.offset ? &pointers_[assign->target] : nullptr;
    const Parts parts = target                              ? parts_of(assign->value)
                        : write && is_traced(write->offset) ? parts_of(write->offset)
                                                            : Parts();
    const Origins written = write && !performs(statement, Op::Show) ? origins_of(write->offset) : Origins();
    for_each_operand(statement, [&](Expr& operand) { operand = rewrite(operand); });
    if (before_write_ && !written.empty()) before_write_(*write, written, out);
    if (target == nullptr) {
      if (parts.offset) {
        statement.as<Perform>()->operands[0] = parts.buffer;
        statement.as<Perform>()->operands[1] = parts.offset;
      }
      return out.push_back(std::move(statement));
    }
    // Each of the three new values may read all the old ones.
    const Parts next = add_parts("", target->origins);
    const bool chooses = target->origins.size() > 1;
    out.push_back({Assign{next.offset->id, parts.offset}, span});
    if (chooses)
      out.push_back({Assign{next.buffer->id, parts.buffer ? parts.buffer : buffer(*target->origins.begin())}, span});
    out.push_back(std::move(statement));
    out.push_back({Assign{target->parts.offset->id, next.offset}, span});
    if (chooses) out.push_back({Assign{target->parts.buffer->id, next.buffer}, span});
  }

  const Module& module_;
  Function& function_;
  const BeforeWrite& before_write_;
  std::vector<Pointer> pointers_;
  std::vector<VariableId> offsets_;
};

}  // namespace

std::vector<VariableId> trace_pointers(const Module& module, Function& function, const BeforeWrite& before_write) {
  return PointerTracer(module, function, before_write).run();
}

}  // namespace lanewise::passes
