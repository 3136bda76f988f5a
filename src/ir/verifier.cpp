#include "ir/verifier.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/access.h"
#include "ir/instructions.h"
#include "ir/typing.h"
#include "support/text.h"

namespace lanewise::ir {
namespace {

constexpr int kMaxDimensions = 64;
constexpr int64_t kMaxBytes = INT32_MAX;
constexpr int kMaxAlignment = 1 << 12;

bool is_power_of_two(int value, int most) { return value <= most && value > 0 && std::has_single_bit<unsigned>(value); }
bool is_unit(int unit) { return is_power_of_two(unit, 16); }
bool is_storable(Scalar type) { return !is_complex(type) && type != Scalar::Buffer; }

/// Whether `function` takes and returns what `instruction` does.
bool emulates(const Function& function, const Instruction& instruction) {
  using Kind = Instruction::Kind;
  std::vector<Scalar> parameters, results;
  if (instruction.kind == Kind::MatrixProduct) {
    parameters.assign(12, Scalar::Float16);
    parameters.resize(16, Scalar::Float32);
    results.assign(4, Scalar::Float32);
  } else {
    if (function.parameters.empty()) return false;
    const Scalar type = function.variables[function.parameters[0]].pointee;
    const int bytes = instruction.matrices > 0 ? 4 * instruction.matrices : instruction.bytes;
    if (bytes < size_of(type)) return false;
    parameters = {Scalar::Buffer, Scalar::Int64};
    const bool loads = instruction.kind == Kind::LoadMatrix || instruction.kind == Kind::LoadVector;
    std::vector<Scalar>& moved = loads ? results : parameters;
    moved.insert(moved.end(), bytes / size_of(type), type);
  }
  const auto type_of = [&](VariableId id) { return function.variables[id].type; };
  return std::ranges::equal(function.parameters, parameters, {}, type_of) &&
         std::ranges::equal(function.results, results, {}, &Variable::type);
}

/// Knows where the walk is, for errors.
class Judge {
 public:
  explicit Judge(const Module& module) : module(module) {}

  [[noreturn]] void refuse(const std::string& problem) const {
    throw InvalidModule(render({.message = cat("invalid IR", function ? " in " + function->name : "", ": ", problem),
                                .span = span,
                                .help = "if lanewise made this IR, that is a bug; please report it with the kernel"},
                               module.sources),
                        problem);
  }
  void require(bool holds, const auto&... problem) const {
    if (!holds) refuse(cat(problem...));
  }
  bool has_variable(VariableId id, Scalar type) const {
    return id < function->variables.size() && function->variables[id].type == type;
  }

  const Module& module;
  const Function* function = nullptr;
  Span span;
};

class Rules : Judge {
 public:
  using Judge::Judge;

  void run() {
    require(!module.functions.empty(), "there is no kernel");
    for (const Buffer& buffer : module.buffers) check(buffer);
    require(std::ranges::count(module.buffers, true, &Buffer::is_dynamic) <= 1, "dynamic shared memory is doubled");
    for (const Function& each : module.functions) check_declarations(each);
    function = &module.kernel();
    check_inputs();
    for (const Function& each : module.functions) {
      function = &each;
      check(each.body, {});
    }
  }

 private:
  /// What lies around a statement.
  struct Nesting {
    bool in_loop = false;
    uint32_t scopes = 0;
  };

  void check(const Buffer& buffer) const {
    require(is_storable(buffer.element) && buffer.space != Space::Generic && buffer.owner < module.functions.size(),
            "an array has no type, space or owner");
    require(is_power_of_two(buffer.alignment, kMaxAlignment), "an array's alignment is out of range");
    require(!buffer.is_dynamic || buffer.space == Space::Shared, "dynamic memory is not shared");
    require(buffer.bytes >= 0 && buffer.bytes <= kMaxBytes, "an array's size is out of range");
  }

  void check_declarations(const Function& declared) {
    function = &declared;
    for (const auto* variables : {&declared.variables, &declared.results}) {
      for (const Variable& variable : *variables)
        require(!is_complex(variable.type) && is_storable(variable.pointee),
                "a variable has a type that none can have");
    }
    std::set<VariableId> seen;
    for (const VariableId id : declared.parameters)
      require(id < declared.variables.size() && seen.insert(id).second, "a parameter is unknown or doubled");
  }

  void check_inputs() const {
    require(function->parameters.empty() && function->results.empty(), "a kernel has parameters or results of its own");
    std::set<std::pair<bool, uint32_t>> seen;
    for (const Input& input : module.inputs) {
      const bool is_buffer = input.type == Scalar::Buffer;
      const bool exists = is_buffer
                              ? input.id < module.buffers.size() && module.buffers[input.id].space == Space::Global
                              : has_variable(input.id, input.type);
      require(exists && seen.emplace(is_buffer, input.id).second, "an input is unknown or doubled");
    }
  }

  void check(const Block& block, Nesting around) {
    for (const Statement& statement : block) {
      span = statement.span;
      for_each_operand(statement, [&](const Expr& root) {
        require(root != nullptr, "an operand is missing");
        for_each_node(root, [&](const Expr& node) { check(*node); });
      });
      for_each_target(statement, [&](VariableId id) { require(id < function->variables.size(), "unknown variable"); });
      std::visit([&](const auto& node) { check(node, around); }, statement.node);
      const bool is_loop = statement.as<While>() || statement.as<For>();
      const Nesting inside =
          statement.as<Scope>() ? Nesting{false, around.scopes + 1} : Nesting{is_loop || around.in_loop, around.scopes};
      for_each_block(statement, [&](const Block& nested) { check(nested, inside); });
    }
  }

  Scalar type_of(VariableId id) const { return function->variables[id].type; }

  void check_operation(Op op, const std::vector<Expr>& operands, std::optional<Scalar> result, int unit,
                       SiteId site) const {
    if (!accepts(op, operands) || (result && !can_give(op, operands, *result)))
      refuse(describe_mismatch(op, operands, result));
    require(!accesses_memory(op) || is_unit(unit), info(op).text, " has a unit of ", unit, " bytes");
    require(!has_site(op) || site < module.sites.size(), info(op).text, " names an unknown site");
  }

  void check(const Node& node) const {
    require(is_expression(node.op), "an expression has the effect of ", info(node.op).text);
    check_operation(node.op, node.operands, node.type, node.unit, node.id);
    require(!has(node.op, Trait::HasAxis) || node.id < 3, "unknown axis");
    require(node.op != Op::Variable || has_variable(node.id, node.type), "a variable is unknown, or has another type");
    require(node.op != Op::Buffer || node.id < module.buffers.size(), "unknown buffer");
    require(node.op != Op::Bitcast || size_of(node.operands[0]->type) == size_of(node.type), "bitcast changes a size");
  }

  void check(const Assign& assign, Nesting /*around*/) const {
    require(type_of(assign.target) == assign.value->type, "another type is assigned to ",
            function->variables[assign.target].name, '%', assign.target);
  }

  void check(const Perform& perform, Nesting /*around*/) const {
    require(!is_expression(perform.op), "a statement performs ", info(perform.op).text);
    const std::optional<Scalar> result = perform.result ? std::optional(type_of(*perform.result)) : std::nullopt;
    check_operation(perform.op, perform.operands, result, perform.unit, perform.site);
    require(perform.op != Op::Print || module.sites[perform.site].pieces.size() == perform.operands.size() + 1,
            "the text of a print does not fit its values");
  }

  void check(const Call& call, Nesting /*around*/) const {
    require(call.callee != 0 && call.callee < module.functions.size(), "unknown callee");
    const Function& callee = module.functions[call.callee];
    require(std::ranges::equal(call.arguments, callee.parameters, {}, &Node::type,
                               [&](VariableId id) { return callee.variables[id].type; }),
            "wrong arguments for ", callee.name);
    const auto type = [&](VariableId id) { return type_of(id); };
    require(std::ranges::equal(call.results, callee.results, {}, type, &Variable::type), "wrong results from ",
            callee.name);
  }

  void check_condition(const Expr& value) const { require(value->type == Scalar::Bool, "a condition is not a bool"); }
  void check(const If& branch, Nesting /*around*/) const { check_condition(branch.condition); }
  void check(const While& loop, Nesting /*around*/) const { check_condition(loop.condition); }

  void check(const For& loop, Nesting /*around*/) const {
    const Scalar type = type_of(loop.counter);
    require(is_integer(type) && loop.start->type == type && loop.stop->type == type && loop.step->type == type,
            "a loop's bounds have other types than its counter");
    require(!reads_memory(loop.stop) && !reads_memory(loop.step), "a loop's bounds read memory");
    std::vector<VariableId> fixed = {loop.counter};
    for (const Expr& bound : {loop.stop, loop.step}) {
      for_each_node(bound, [&](const Expr& node) {
        if (node->op != Op::Variable) return;
        require(node->id != loop.counter, "a loop's bounds read its counter");
        fixed.push_back(node->id);
      });
    }
    for_each_statement(loop.body, [&](const Statement& statement) {
      for_each_target(statement, [&](VariableId id) {
        require(std::ranges::find(fixed, id) == fixed.end(), "a loop assigns its counter or bounds");
      });
    });
  }

  void check(const Return& exit, Nesting around) const {
    require(exit.outward <= around.scopes, "a return leaves more scopes than there are");
    if (around.scopes > 0) return require(exit.values.empty(), "a return from an inlined function has values");
    require(std::ranges::equal(exit.values, function->results, {}, &Node::type, &Variable::type),
            "wrong values are returned");
  }

  void check(const Scope& /*scope*/, Nesting /*around*/) const {}
  void check(Break /*jump*/, Nesting around) const { require(around.in_loop, "a break is outside any loop"); }
  void check(Continue /*jump*/, Nesting around) const { require(around.in_loop, "a continue is outside any loop"); }
};

/// Relies on `Rules`.
class FrontEndRules : Judge {
 public:
  using Judge::Judge;

  void run() {
    const Options& options = module.options;
    require(options.max_registers >= 0 && options.max_threads >= 0 && options.min_blocks >= 0, "an option is negative");
    for (const Source& source : module.sources) require(source.first_line >= 0, "a line is negative");
    for (const Site& site : module.sites) check(site.span);
    for (const Buffer& buffer : module.buffers) check(buffer);
    check_arguments();
    for (const Function& each : module.functions) {
      function = &each;
      check(each.span);
      require(!each.name.empty(), "a function has no name");
      require(each.instruction == nullptr || emulates(each, *each.instruction),
              "a function does not fit the instruction that it emulates");
      for (const Local& local : each.locals) check(local);
      for_each_statement(each.body, [&](const Statement& statement) { check(statement); });
    }
  }

 private:
  void check(const Span& place) const {
    require(place.source < module.sources.size() && place.line <= INT32_MAX, "a place has no source");
  }

  void check(const DType& element) const {
    const Record* record = element.record();
    if (record == nullptr) return require(element.scalar() != Scalar::Buffer, "an array holds no numbers");
    require(record->size >= 0 && record->size <= kMaxBytes, "a record's size is out of range");
    for (const Field& field : record->fields) {
      check(field.type);
      int64_t bytes = field.type.size();
      for (const int64_t extent : field.shape)
        require(extent >= 0 && extent <= kMaxBytes && (bytes *= extent) <= kMaxBytes, "a field is too large");
      require(field.offset >= 0 && field.offset <= record->size - bytes, "a field lies outside its record");
    }
  }

  void check(const Type& type) const {
    if (const auto* scalar = std::get_if<Scalar>(&type)) {
      require(*scalar != Scalar::Buffer, "a number has no type");
    } else if (const auto* array = std::get_if<ArrayType>(&type)) {
      check(array->element);
      require(array->ndim >= 0 && array->ndim <= kMaxDimensions, "an array has too many dimensions");
      require(is_unit(array->unit) && array->element.size() % array->unit == 0,
              "an array's unit does not divide its elements");
    } else if (const auto* tuple = std::get_if<TupleType>(&type)) {
      require(tuple->names.empty() || tuple->names.size() == tuple->items.size(), "a tuple's names do not match");
      for (const Type& item : tuple->items) check(item);
    }
  }

  void check(const Buffer& buffer) const {
    check(buffer.span);
    require(buffer.alignment >= size_of(buffer.element), "an array is less aligned than its elements");
    if (buffer.space == Space::Constant) {
      require(buffer.bytes == std::ssize(buffer.contents), "a constant array has another size than its contents");
    } else {
      require((buffer.bytes == 0) == (buffer.space == Space::Global || buffer.is_dynamic),
              "an array must have a size exactly if no launch supplies it");
    }
    require(buffer.bytes % size_of(buffer.element) == 0, "an array ends inside an element");
  }

  void check_arguments() const {
    require(module.argument_names.size() == module.argument_types.size(), "the arguments' names do not match");
    for (const Type& type : module.argument_types) check(type);
    require(std::ranges::equal(module.inputs, flatten(TupleType{module.argument_types}), {}, &Input::type),
            "the inputs do not fit the arguments");
    require(std::ranges::count(module.buffers, Space::Global, &Buffer::space) ==
                std::ranges::count(module.inputs, Scalar::Buffer, &Input::type),
            "no argument supplies a global array");
  }

  void check(const Local& local) const {
    check(local.type);
    std::vector<Scalar> wanted;
    for (const Scalar word : flatten(local.type)) {
      wanted.push_back(word);
      if (word == Scalar::Buffer) wanted.push_back(Scalar::Int64);
    }
    const auto fits = [&](const Expr& part, Scalar type) {
      if (part->type != type || !part->operands.empty()) return false;
      if (part->op == Op::Variable) return has_variable(part->id, type);
      return type == Scalar::Buffer ? part->op == Op::Buffer && part->id < module.buffers.size()
                                    : part->op == Op::Constant;
    };
    require(std::ranges::equal(local.parts, wanted, fits), "a variable's parts do not fit its type");
  }

  void check(const Statement& statement) {
    check(statement.span);
    span = statement.span;
    require(!statement.as<Scope>(), "a function is already inlined");
    for_each_operand(statement,
                     [&](const Expr& root) { for_each_node(root, [&](const Expr& node) { check(*node); }); });
    for_each_access(statement, [&](const Access& access) {
      require(access.offset->type == Scalar::Int64 && !access.in_bounds, "an access is already lowered");
      require(access.kind != Access::Kind::Atomic || access.unit >= access.width(), "an atomic is not aligned");
    });
    const auto* perform = statement.as<Perform>();
    if (perform == nullptr) return;
    const bool is_mark = has(perform->op, Trait::DebugMark);
    require(!has(perform->op, Trait::Internal) && (!is_mark || perform->operands.empty()), "only a pass makes such a ",
            info(perform->op).text);
    require(!is_mark || module.options.debuggable, "only a debuggable kernel has a ", info(perform->op).text);
    require(perform->site < module.sites.size() || (is_mark && perform->site == 0), "unknown site");
  }

  void check(const Node& node) const {
    require(node.op != Op::Constant || node.type != Scalar::Buffer, "a constant is a buffer");
    require(node.op != Op::Wrap || node.type == Scalar::Int64, "an index is already narrowed");
    require(node.op != Op::Element || node.operands.size() > 1, "an element has no index");
  }
};

}  // namespace

void verify(const Module& module) { Rules(module).run(); }

void verify_front_end_output(const Module& module) {
  verify(module);
  FrontEndRules(module).run();
}

}  // namespace lanewise::ir
