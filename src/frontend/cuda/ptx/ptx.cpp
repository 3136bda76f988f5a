// Registers, predicates and branches. With labels, the code between them becomes the steps of one loop:
//
//     A: x; @p bra A; B: y;   =>   while (true) { if (next <= 1) { x; if (p) { next = 1; continue; } } y; break; }
#include "frontend/cuda/ptx/ptx.h"

#include <algorithm>

#include "frontend/cuda/ptx/instruction.h"
#include "support/text.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

const std::function<void(Instruction&)>& lowering_of(const Instruction& instruction) {
  static const std::pair<Table, Table> tables = [] {
    Table floats, others;
    add_float_instructions(floats);
    for (const auto add :
         {add_integer_instructions, add_bit_instructions, add_conversions_and_comparisons, add_memory_instructions,
          add_asynchronous_instructions, add_thread_instructions, add_matrix_instructions}) {
      add(others);
    }
    return std::pair(floats, others);
  }();
  const bool is_float = instruction.has_real_type() && tables.first.contains(instruction.name());
  const Table& table = is_float ? tables.first : tables.second;
  const auto found = table.find(instruction.name());
  if (found == table.end()) instruction.refuse();
  return found->second;
}

class Program {
 public:
  Program(std::string_view text, std::span<const ir::Expr> arguments, Surroundings& surroundings)
      : lines_(parse(text, [&](const std::string& message) { surroundings.fail(message); })),
        arguments_(arguments),
        surroundings_(surroundings) {
    for (const Line& line : lines_) {
      if (line.kind != Line::Kind::Label) continue;
      if (!labels_.emplace(line.name, labels_.size() + 1).second) {
        surroundings.fail(cat("this asm has two labels named '", line.name, "', which is not supported"));
      }
    }
  }

  void lower() {
    if (labels_.empty()) {
      lower_until_label();
    } else {
      next_ = surroundings_.variable(Scalar::UInt32);
      surroundings_.emit({ir::Assign{next_, u32(0)}});
      surroundings_.emit({ir::While{ir::boolean(true), surroundings_.block([&] { lower_steps(); })}});
    }
    if (scopes_.size() > 1) surroundings_.fail("a '{' that a later asm closes is not supported");
  }

 private:
  void lower_steps() {
    for (size_t step = 0; step <= labels_.size(); ++step, ++position_) {
      const Value is_due = Value(ir::read(next_, Scalar::UInt32)) <= step;
      surroundings_.emit({ir::If{is_due, surroundings_.block([&] { lower_until_label(); }), {}}});
    }
    surroundings_.emit({ir::Break{}});
  }

  void lower_until_label() {
    for (; position_ < lines_.size(); ++position_) {
      const Line& line = lines_[position_];
      switch (line.kind) {
        case Line::Kind::Label: return;
        case Line::Kind::Open: scopes_.emplace_back(); break;
        case Line::Kind::Close:
          if (scopes_.size() == 1) surroundings_.fail("a '}' that closes an earlier asm is not supported");
          scopes_.pop_back();
          break;
        case Line::Kind::Registers: declare(line); break;
        case Line::Kind::Instruction: lower_instruction(line); break;
      }
    }
  }

  void declare(const Line& line) {
    const Type* type = type_named(line.name);
    if (type == nullptr) surroundings_.fail(cat("PTX registers of type '.", line.name, "' are not supported"));
    for (const Operand& name : line.operands) {
      scopes_.back()[name.name] = ir::read(surroundings_.variable(type->scalar), type->scalar);
    }
  }

  void lower_instruction(const Line& line) {
    Instruction instruction(line, arguments_, scopes_, surroundings_);
    const auto perform = [&] {
      instruction.name() == "bra" ? branch(instruction) : lowering_of(instruction)(instruction);
      instruction.finish();
    };
    line.guard.empty() ? perform() : instruction.when(instruction.read(line.guard[0], Scalar::Bool), perform);
  }

  void branch(Instruction& instruction) {
    instruction.take("uni");
    const auto label = labels_.find(instruction.operand(0).name);
    if (label == labels_.end()) instruction.refuse("a label outside this asm");
    surroundings_.emit({ir::Assign{next_, u32(label->second)}});
    surroundings_.emit({ir::Continue{}});
  }

  const std::vector<Line> lines_;
  std::span<const ir::Expr> arguments_;
  Surroundings& surroundings_;
  std::map<std::string, uint32_t> labels_;  ///< The step that each starts.
  Scopes scopes_{1};
  size_t position_ = 0;
  ir::VariableId next_ = 0;
};

}  // namespace

void lower(std::string_view text, std::span<const ir::Expr> operands, Surroundings& surroundings) {
  Program(text, operands, surroundings).lower();
}

}  // namespace lanewise::frontend::cuda::ptx
