// An `asm` statement's operands. `ptx/` lowers its text.
#include "frontend/cuda/function.h"
#include "frontend/cuda/ptx/ptx.h"
#include "ir/access_marks.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;

class FunctionLowering::Assembly final : public ptx::Surroundings {
 public:
  explicit Assembly(FunctionLowering& owner) : owner_(owner) {}

  VariableId variable(Scalar type) override { return owner_.add_variable(type)->id; }
  Expr carry() override {
    std::optional<BufferId>& carry = owner_.program_.carry;
    if (!carry) carry = owner_.program_.add_buffer({"carry", Space::Global, Scalar::Bool, 1});
    return passes::address_of(*carry);
  }
  Expr clock() override { return call("clock64"); }
  Expr wide_store_counts() override { return call("__lanewise_wide_store_counts"); }
  void emit(Statement statement) override { owner_.emit(std::move(statement.node)); }
  Block block(const std::function<void()>& fill) override { return owner_.capture(fill); }

  Expr load(Scalar type, Expr address, int alignment, bool is_strong) override {
    const Value place = checked(address, type, alignment);
    if (is_strong) owner_.keep_in_step(place);
    return owner_.load(type, place);
  }
  void store(Expr address, Expr value, int alignment, bool is_strong) override {
    const Value place = checked(address, value->type, alignment);
    owner_.store(place, value);
    if (is_strong) owner_.keep_in_step(place);
  }
  Expr atomic(Op op, Expr address, std::vector<Expr> operands) override {
    const Scalar type = operands.front()->type;
    operands.insert(operands.begin(), {buffer(passes::kMemory), std::move(address)});
    return owner_.perform(op, std::move(operands), type, owner_.site_for({}, is_system_wide ? kSystemWide : ""));
  }

  void raise(int code, const std::string& message) override { owner_.raise(code, message); }
  void exit() override { owner_.raise(kExit, "the PTX instruction 'exit' is not supported in a recursive function"); }
  [[noreturn]] void fail(const std::string& message) override { throw Unsupported(message); }

 private:
  /// A function of the device library.
  Expr call(const char* name) {
    const clang::ASTContext& context = owner_.context_;
    const auto* function =
        context.getTranslationUnitDecl()->lookup(&context.Idents.get(name)).find_first<clang::FunctionDecl>();
    return owner_.emit_call(owner_.callee_for(*function), function->getReturnType(), {}).expr;
  }

  Value checked(const Expr& address, Scalar type, int alignment) {
    const Value place = {owner_.share(address)};
    if (alignment > size_of(type)) owner_.check_alignment(place, alignment);
    return place;
  }

  FunctionLowering& owner_;
};

void FunctionLowering::lower_assembly(const clang::GCCAsmStmt& statement) {
  if (statement.isAsmGoto()) throw Unsupported::feature("'asm goto'");
  std::vector<Expr> operands;
  std::vector<Value> outputs;
  for (unsigned index = 0; index < statement.getNumOutputs(); ++index) {
    const clang::QualType type = statement.getOutputExpr(index)->getType();
    Value& place = outputs.emplace_back(evaluate(statement.getOutputExpr(index)));
    place.expr = share(place.expr);
    operands.push_back(hold(statement.isOutputPlusConstraint(index) ? read(place, type) : zero(type)));
  }
  for (unsigned index = 0; index < statement.getNumInputs(); ++index) {
    const clang::Expr* input = statement.getInputExpr(index);
    const Expr fixed = statement.getInputConstraint(index).contains('n') ? constant_of(*input) : nullptr;
    const Expr value = fixed ? fixed : input->isGLValue() ? read_of(input) : value_of(input);
    if (unsigned tied = 0; !statement.getInputConstraint(index).getAsInteger(10, tied)) {
      assign(operands[tied], convert(value, operands[tied]->type));
      operands.push_back(operands[tied]);
    } else {
      operands.push_back(value->op == Op::Constant ? value : hold(value));
    }
  }
  Assembly surroundings(*this);
  const llvm::StringRef text = statement.getAsmString()->getString();
  if (text.contains(".shared") || text.contains(".local") || text.contains("isspacep")) program_.note_use_of_windows();
  ptx::lower(text, operands, surroundings);
  for (unsigned index = 0; index < outputs.size(); ++index)
    write(outputs[index], statement.getOutputExpr(index)->getType(), operands[index]);
}

}  // namespace lanewise::frontend::cuda
