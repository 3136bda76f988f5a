#include "saved/validation.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <set>
#include <string_view>

#include "frontend/limits.h"
#include "ir/instructions.h"
#include "ir/verifier.h"
#include "ir/walk.h"
#include "lanewise/error.h"
#include "passes/call_graph.h"
#include "saved/operations.h"
#include "support/text.h"

namespace lanewise::saved {

using namespace ir;

namespace {

constexpr int kMaxDimensions = 64;
constexpr int64_t kMaxBytes = INT32_MAX;
constexpr int kMaxAlignment = 1 << 12;

void require(bool holds, const char* problem) {
  if (!holds) throw Invalid(problem);
}

bool is_part(Scalar type) { return !is_complex(type) && type != Scalar::Buffer; }

void check(const DType& element) {
  const Record* record = element.record();
  if (record == nullptr) return require(element.scalar() != Scalar::Buffer, "an array holds no numbers");
  require(record->size >= 0 && record->size <= kMaxBytes, "a record's size is out of range");
  for (const Field& field : record->fields) {
    check(field.type);
    int64_t bytes = field.type.size();
    for (const int64_t extent : field.shape) {
      require(extent >= 0 && extent <= kMaxBytes && (bytes *= extent) <= kMaxBytes, "a field is too large");
    }
    require(field.offset >= 0 && field.offset <= record->size - bytes, "a field lies outside its record");
  }
}

void check(const Type& type) {
  if (const auto* scalar = std::get_if<Scalar>(&type)) {
    require(*scalar != Scalar::Buffer, "a number has no type");
  } else if (const auto* array = std::get_if<ArrayType>(&type)) {
    check(array->element);
    require(array->ndim >= 0 && array->ndim <= kMaxDimensions, "an array has too many dimensions");
    require(std::has_single_bit(static_cast<unsigned>(array->unit)) && array->unit > 0 && array->unit <= 16 &&
                array->element.size() % array->unit == 0,
            "an array's unit does not divide its elements");
  } else if (const auto* tuple = std::get_if<TupleType>(&type)) {
    require(tuple->names.empty() || tuple->names.size() == tuple->items.size(), "a tuple's names do not match");
    for (const Type& item : tuple->items) check(item);
  }
}

void check(const Variable& variable) {
  require(!is_complex(variable.type) && is_part(variable.pointee), "a variable has a type that none can have");
}

class Validator {
 public:
  explicit Validator(const Module& module) : module_(module) {}

  void run() {
    require(!module_.functions.empty(), "a kernel has no function");
    const Options& options = module_.options;
    require(options.max_registers >= 0 && options.max_threads >= 0 && options.min_blocks >= 0, "an option is negative");
    for (const Source& source : module_.sources) require(source.first_line >= 0, "a line is negative");
    for (const Site& site : module_.sites) check_span(site.span);
    for (const ir::Buffer& buffer : module_.buffers) check_buffer(buffer);
    require(std::ranges::count(module_.buffers, true, &Buffer::is_dynamic) <= 1, "dynamic shared memory is doubled");
    for (const Function& function : module_.functions) check_declarations(function);
    check_inputs();
    verify_types();
    for (const Function& function : module_.functions) check_body(function);
    frontend::check_code_size(module_);
    frontend::check_memory_size(module_);
    check_calls();
  }

 private:
  void check_span(const Span& span) const {
    const bool is_nowhere = span.line == 0 && span.source == 0 && !module_.sources.empty();
    require(is_nowhere || (span.source < module_.sources.size() && span.line <= INT32_MAX), "a place has no source");
  }

  void check_buffer(const ir::Buffer& buffer) const {
    check_span(buffer.span);
    require(is_part(buffer.element) && buffer.space != Space::Generic && buffer.owner < module_.functions.size(),
            "an array has no type, space or owner");
    require(buffer.alignment >= size_of(buffer.element) && buffer.alignment <= kMaxAlignment &&
                std::has_single_bit(static_cast<unsigned>(buffer.alignment)),
            "an array's alignment is out of range");
    require(!buffer.is_dynamic || buffer.space == Space::Shared, "dynamic memory is not shared");
    if (buffer.space == Space::Constant) {
      require(buffer.bytes == std::ssize(buffer.contents), "a constant array has another size than its contents");
    } else if (buffer.space == Space::Global || buffer.is_dynamic) {
      require(buffer.bytes == 0, "an array that a launch supplies has a size");
    } else {
      require(buffer.bytes > 0 && buffer.bytes <= kMaxBytes, "an array's size is out of range");
    }
    require(buffer.bytes % size_of(buffer.element) == 0, "an array ends inside an element");
  }

  void check_declarations(const Function& function) const {
    check_span(function.span);
    require(!function.name.empty(), "a function has no name");
    for (const Variable& variable : function.variables) check(variable);
    for (const Variable& result : function.results) check(result);
    std::set<VariableId> seen;
    for (const VariableId id : function.parameters) {
      require(id < function.variables.size() && seen.insert(id).second, "a parameter is unknown or doubled");
    }
    for (const Local& local : function.locals) check_local(function, local);
    if (const Instruction* instruction = instruction_named(function.name)) {
      require(emulates(function, *instruction), "a function does not fit the instruction that it is named for");
    }
  }

  void check_local(const Function& function, const Local& local) const {
    check(local.type);
    std::vector<Scalar> wanted;
    for (const Scalar word : flatten(local.type)) {
      wanted.push_back(word);
      if (word == Scalar::Buffer) wanted.push_back(Scalar::Int64);
    }
    const auto fits = [&](const Expr& part, Scalar type) {
      if (part->type != type || !part->operands.empty()) return false;
      if (part->op != Op::Variable)
        return (part->op == Op::Constant || part->op == Op::Buffer) && is_sound(module_, *part);
      return part->id < function.variables.size() && function.variables[part->id].type == type;
    };
    require(std::ranges::equal(local.parts, wanted, fits), "a variable's parts do not fit its type");
  }

  void check_inputs() const {
    const Function& kernel = module_.kernel();
    require(kernel.parameters.empty() && kernel.results.empty(), "a kernel has parameters or results of its own");
    require(module_.argument_names.size() == module_.argument_types.size(), "the arguments' names do not match");
    for (const Type& type : module_.argument_types) check(type);
    std::set<std::pair<bool, uint32_t>> seen;
    const auto fits = [&](const Input& input, Scalar word) {
      if (input.type != word || !seen.emplace(word == Scalar::Buffer, input.id).second) return false;
      if (word != Scalar::Buffer) return input.id < kernel.variables.size() && kernel.variables[input.id].type == word;
      return input.id < module_.buffers.size() && module_.buffers[input.id].space == Space::Global;
    };
    require(std::ranges::equal(module_.inputs, flatten(TupleType{module_.argument_types}), fits),
            "the inputs do not fit the arguments");
    require(std::ranges::count(module_.buffers, Space::Global, &Buffer::space) ==
                std::ranges::count(module_.inputs, Scalar::Buffer, &Input::type),
            "no argument supplies a global array");
  }

  void verify_types() const {
    try {
      verify(module_);
    } catch (const Error&) {
      throw Invalid("a statement is badly formed");
    }
  }

  void check_body(const Function& function) const {
    for_each_node(function.body, [&](const Expr& node) {
      if (!is_sound(module_, *node)) throw Invalid(cat("a ", info(node->op).text, " is badly formed"));
    });
    for_each_statement(function.body, [&](const Statement& statement) {
      check_span(statement.span);
      const auto* exit = statement.as<Return>();
      require(!statement.as<Scope>() && (exit == nullptr || exit->outward == 0), "a function is already inlined");
      if (const auto* perform = statement.as<Perform>(); perform && !is_sound(module_, function, *perform)) {
        throw Invalid(cat("a ", info(perform->op).text, " is badly formed"));
      }
    });
  }

  /// Neither a barrier nor a local array can follow a recursion.
  void check_calls() const {
    const passes::CallGraph graph = passes::call_graph(module_);
    require(graph.callees_first.size() == module_.functions.size(), "a function is never called");
    for (const ir::Buffer& buffer : module_.buffers) {
      require(buffer.space != Space::Local || !graph.recursive[buffer.owner], "a recursion has a local array");
    }
    std::vector<bool> waits(module_.functions.size());
    for (const FunctionId id : graph.callees_first) {
      for_each_statement(module_.functions[id].body, [&](const Statement& statement) {
        const auto* perform = statement.as<Perform>();
        const Effect effect = perform != nullptr ? effect_of(perform->op) : Effect::None;
        const auto* call = statement.as<Call>();
        if (effect == Effect::Block || effect == Effect::Grid || (call != nullptr && waits[call->callee]))
          waits[id] = true;
      });
      require(!waits[id] || !graph.recursive[id], "a recursion has a barrier");
    }
  }

  const Module& module_;
};

}  // namespace

void validate(const Module& module) { Validator(module).run(); }

}  // namespace lanewise::saved
