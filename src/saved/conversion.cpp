#include "saved/conversion.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <utility>

#include "ir/instructions.h"
#include "ir/ranges.h"

namespace lanewise::saved {
namespace {

template <class Choice, size_t kCount>
using Names = std::array<std::pair<Choice, std::string_view>, kCount>;

constexpr Names<Order, 3> kOrders = {{{Order::C, "C"}, {Order::Fortran, "F"}, {Order::Any, "A"}}};
constexpr Names<Space, 5> kSpaces = {{{Space::Global, "global"},
                                      {Space::Shared, "shared"},
                                      {Space::Local, "local"},
                                      {Space::Constant, "constant"},
                                      {Space::Generic, "generic"}}};

std::string name_in(const auto& names, auto choice) {
  return std::string(std::ranges::find_if(names, [&](const auto& row) { return row.first == choice; })->second);
}

auto choice_in(const auto& names, std::string_view name) {
  const auto found = std::ranges::find_if(names, [&](const auto& row) { return row.second == name; });
  if (found == names.end()) refuse_name(name);
  return found->first;
}

/// The overloads are members so that they can call each other in any order. Each takes its structure apart, so a new
/// member of the IR stops the build until someone decides what becomes of it.
class Freezer {
 public:
  template <class Item>
  static auto all(const std::vector<Item>& items) {
    std::vector<decltype(of(items[0]))> frozen;
    frozen.reserve(items.size());
    for (const Item& item : items) frozen.push_back(of(item));
    return frozen;
  }

  static v1::Module of(const ir::Module& module) {
    const auto& [functions, types, names, inputs, buffers, sites, sources, options, space, shared, vocabulary] = module;
    return {all(functions), all(types), names, all(inputs), all(buffers), all(sites), all(sources), of(options)};
  }

 private:
  static std::string text(Scalar type) { return std::string(name_of(type)); }
  static std::string text(ir::Op op) { return std::string(info(op).text); }

  static v1::Element of(const DType& element) {
    const Record* record = element.record();
    if (record == nullptr) return {.scalar = text(element.scalar())};
    return {.is_record = true, .fields = all(record->fields), .size = record->size};
  }
  static v1::Field of(const Field& field) { return {field.name, of(field.type), field.offset, field.shape}; }

  static v1::Type of(const Type& type) {
    if (const auto* scalar = std::get_if<Scalar>(&type)) return {v1::NumberType{text(*scalar)}};
    if (const auto* tuple = std::get_if<TupleType>(&type)) return {v1::TupleType{all(tuple->items), tuple->names}};
    if (std::holds_alternative<NoneType>(type)) return {v1::NoneType{}};
    const auto& [element, ndim, order, unit, space] = std::get<ArrayType>(type);
    return {v1::ArrayType{of(element), ndim, name_in(kOrders, order), unit, name_in(kSpaces, space)}};
  }

  static v1::Span of(const ir::Span& span) {
    return {span.source, span.line, span.column, span.end_line, span.end_column};
  }

  /// What passes have proved is not stored.
  static v1::Node of(const ir::Expr& value) {
    const auto& [op, type, exact, in_bounds, unit, id, real, range, operands] = *value;
    const int64_t bits = is_float(type) ? std::bit_cast<int64_t>(real) : static_cast<int64_t>(range.low);
    return {text(op), text(type), bits, id, unit, all(operands)};
  }

  static v1::Assign of(const ir::Assign& assign) { return {assign.target, of(assign.value)}; }
  static v1::Perform of(const ir::Perform& perform) {
    const auto& [op, operands, result, site, unit, in_bounds] = perform;
    return {text(op), all(operands), result, site, unit};
  }
  static v1::Call of(const ir::Call& call) { return {call.callee, all(call.arguments), call.results}; }
  static v1::If of(const ir::If& branch) {
    return {of(branch.condition), all(branch.then_body), all(branch.else_body)};
  }
  static v1::While of(const ir::While& loop) { return {of(loop.condition), all(loop.body)}; }
  static v1::For of(const ir::For& loop) {
    return {loop.counter, of(loop.start), of(loop.stop), of(loop.step), all(loop.body)};
  }
  static v1::Break of(const ir::Scope& /*scope*/) { throw Invalid("a function is already inlined"); }
  static v1::Break of(ir::Break /*jump*/) { return {}; }
  static v1::Continue of(ir::Continue /*jump*/) { return {}; }
  static v1::Return of(const ir::Return& exit) { return {all(exit.values), exit.outward}; }
  static v1::Statement of(const ir::Statement& statement) {
    return std::visit([&](const auto& node) { return v1::Statement{of(node), of(statement.span)}; }, statement.node);
  }

  static v1::Variable of(const ir::Variable& variable) {
    const auto& [name, type, pointee, space, is_predicate, joins_integers] = variable;
    return {name, text(type), text(joins_integers ? Scalar::UInt64 : pointee), name_in(kSpaces, space)};
  }
  static v1::Local of(const ir::Local& local) {
    const auto& [name, type, parts, is_parameter] = local;
    return {name, of(type), all(parts), is_parameter};
  }
  static v1::Function of(const ir::Function& function) {
    const auto& [name, docstring, span, variables, parameters, results, locals, body, fastmath, inlined, instruction] =
        function;
    return {name,         docstring,   of(span),  all(variables), parameters,
            all(results), all(locals), all(body), fastmath,       inlined};
  }
  static v1::Input of(const ir::Input& input) { return {text(input.type), input.id}; }
  static v1::Buffer of(const ir::Buffer& buffer) {
    const auto& [name, space, element, bytes, alignment, is_dynamic, owner, contents, span] = buffer;
    return {name, name_in(kSpaces, space), text(element), bytes, alignment, is_dynamic, owner, contents, of(span)};
  }
  static v1::Site of(const ir::Site& site) {
    const auto& [span, name, pieces, exception, caller] = site;  // An image keeps the last beside the module.
    return {of(span), name, pieces, exception};
  }
  static v1::Source of(const ir::Source& source) {
    const auto& [path, function, first_line, lines, module] = source;
    return {path, function, first_line, lines, module};
  }
  static v1::Options of(const ir::Options& options) {
    const auto& [debug, debuggable, lineinfo, max_registers, max_threads, min_blocks, is_cpp] = options;
    return {debug, debuggable, lineinfo, max_registers, max_threads, min_blocks};
  }
};

class Thawer {
 public:
  template <class Item>
  static auto all(const std::vector<Item>& frozen) {
    std::vector<decltype(of(frozen[0]))> items;
    items.reserve(frozen.size());
    for (const Item& item : frozen) items.push_back(of(item));
    return items;
  }

  static ir::Module of(const v1::Module& frozen) {
    return {.functions = all(frozen.functions),
            .argument_types = all(frozen.argument_types),
            .argument_names = frozen.argument_names,
            .inputs = all(frozen.inputs),
            .buffers = all(frozen.buffers),
            .sites = all(frozen.sites),
            .sources = all(frozen.sources),
            .options = of(frozen.options)};
  }

 private:
  static Scalar scalar(std::string_view name) {
    const std::optional<Scalar> type = name == "buffer" ? Scalar::Buffer : scalar_named(name);
    if (!type) refuse_name(name);
    return *type;
  }
  static ir::Op operation(std::string_view name) {
    const std::optional<ir::Op> op = ir::op_named(name);
    if (!op) refuse_name(name);
    return *op;
  }

  static DType of(const v1::Element& element) {
    return element.is_record ? DType(Record{all(element.fields), element.size}) : DType(scalar(element.scalar));
  }
  static Field of(const v1::Field& field) { return {field.name, of(field.type), field.offset, field.shape}; }
  static NoneType of(v1::NoneType /*type*/) { return {}; }
  static Scalar of(const v1::NumberType& number) { return scalar(number.scalar); }
  static ArrayType of(const v1::ArrayType& array) {
    return {of(array.element), array.ndim, choice_in(kOrders, array.order), array.unit,
            choice_in(kSpaces, array.space)};
  }
  static TupleType of(const v1::TupleType& tuple) { return {all(tuple.items), tuple.names}; }
  static Type of(const v1::Type& type) {
    return std::visit([](const auto& choice) { return Type(of(choice)); }, type.choice);
  }

  static ir::Span of(const v1::Span& span) {
    return {span.source, span.line, span.column, span.end_line, span.end_column};
  }

  static ir::Expr of(const v1::Node& frozen) {
    const Scalar type = scalar(frozen.type);
    if (is_complex(type)) throw Invalid("an expression is complex");
    if (frozen.is_constant())
      return is_float(type) ? ir::real_constant(type, std::bit_cast<double>(frozen.bits))
                            : ir::constant(type, frozen.bits);
    ir::Node node = {.op = operation(frozen.op),
                     .type = type,
                     .unit = frozen.unit,
                     .id = frozen.id,
                     .operands = all(frozen.operands)};
    node.range = node.operands.empty() ? range_from_operands(node) : ir::Interval::of(type);
    return std::make_shared<const ir::Node>(std::move(node));
  }

  static ir::Assign of(const v1::Assign& assign) { return {assign.target, of(assign.value)}; }
  static ir::Perform of(const v1::Perform& perform) {
    return {operation(perform.op), all(perform.operands), perform.result, perform.site, perform.unit};
  }
  static ir::Call of(const v1::Call& call) { return {call.callee, all(call.arguments), call.results}; }
  static ir::If of(const v1::If& branch) {
    return {of(branch.condition), all(branch.then_body), all(branch.else_body)};
  }
  static ir::While of(const v1::While& loop) { return {of(loop.condition), all(loop.body)}; }
  static ir::For of(const v1::For& loop) {
    return {loop.counter, of(loop.start), of(loop.stop), of(loop.step), all(loop.body)};
  }
  static ir::Break of(v1::Break /*jump*/) { return {}; }
  static ir::Continue of(v1::Continue /*jump*/) { return {}; }
  static ir::Return of(const v1::Return& exit) { return {all(exit.values), exit.outward}; }
  static ir::Statement of(const v1::Statement& statement) {
    return std::visit([&](const auto& choice) { return ir::Statement{of(choice), of(statement.span)}; },
                      statement.choice);
  }

  static ir::Variable of(const v1::Variable& variable) {
    ir::Variable made = {variable.name, scalar(variable.type), scalar(variable.pointee),
                         choice_in(kSpaces, variable.space)};
    made.joins_integers = made.type == Scalar::Float64 && made.pointee == Scalar::UInt64;
    if (made.joins_integers) made.pointee = Scalar::UInt8;
    return made;
  }
  static ir::Local of(const v1::Local& local) {
    return {local.name, of(local.type), all(local.parts), local.is_parameter};
  }
  static ir::Function of(const v1::Function& function) {
    return {.name = function.name,
            .docstring = function.docstring,
            .span = of(function.span),
            .variables = all(function.variables),
            .parameters = function.parameters,
            .results = all(function.results),
            .locals = all(function.locals),
            .body = all(function.body),
            .fastmath = function.fastmath,
            .always_inline = function.always_inline,
            .instruction = ir::instruction_named(function.name)};
  }
  static ir::Input of(const v1::Input& input) { return {scalar(input.type), input.id}; }
  static ir::Buffer of(const v1::Buffer& buffer) {
    const auto& [name, space, element, bytes, alignment, is_dynamic, owner, contents, span] = buffer;
    return {name, choice_in(kSpaces, space), scalar(element), bytes, alignment, is_dynamic, owner, contents, of(span)};
  }
  static ir::Site of(const v1::Site& site) { return {of(site.span), site.name, site.pieces, site.exception}; }
  static ir::Source of(const v1::Source& source) {
    return {source.path, source.function, source.first_line, source.lines, source.module};
  }
  static ir::Options of(const v1::Options& options) {
    const auto& [debug, debuggable, lineinfo, max_registers, max_threads, min_blocks] = options;
    return {debug, debuggable, lineinfo, max_registers, max_threads, min_blocks};
  }
};

}  // namespace

v1::Module freeze(const ir::Module& module) { return Freezer::of(module); }
ir::Module thaw(const v1::Module& module) { return Thawer::of(module); }

v1::Entry freeze(const Entry& entry) {
  const auto& [max_shared_bytes, use_disk_cache] = entry.options;
  return {entry.name, max_shared_bytes, use_disk_cache, Freezer::of(entry.module),
          entry.for_debugger ? std::optional(Freezer::of(*entry.for_debugger)) : std::nullopt};
}

Entry thaw(const v1::Entry& entry) {
  return {entry.name,
          {entry.max_shared_bytes, entry.use_disk_cache},
          Thawer::of(entry.module),
          entry.for_debugger ? std::optional(Thawer::of(*entry.for_debugger)) : std::nullopt};
}

}  // namespace lanewise::saved
