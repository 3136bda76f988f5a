// Calls of what `cuda.declare_device` has declared, by numba's conventions.
#include "analysis/usage.h"
#include "frontend/python/arrays.h"
#include "frontend/python/conversion.h"
#include "frontend/python/function_lowering.h"
#include "frontend/python/linked_code.h"
#include "frontend/python/signatures.h"
#include "ir/addresses.h"
#include "ir/exports.h"
#include "ir/walk.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

/// The status with which numba's functions return None.
constexpr int kReturnedNone = -2;
constexpr int64_t kMostConstantBytes = 16 << 10;

/// What one parameter of the C++ function gets.
struct Passed {
  Expr number;  ///< Null for a pointer.
  /// The last two count bytes. A null pointer has no buffer.
  Expr buffer = {}, offset = {}, end = {};
  int unit = 1;
};

Passed pointer_into(const View& view, const Expr& index) {
  const View bytes = with_unit(view, 1);
  const Expr size = ir::int64(view.type.element.size());
  Expr end = bytes.offset + size;
  for (size_t axis = 0; axis < view.extents.size(); ++axis) {
    const Expr reach = (view.extents[axis] - ir::int64(1)) * bytes.strides[axis];
    end = end + select(is_negative(bytes.strides[axis]), ir::int64(0), reach);
  }
  return {nullptr, view.buffer, bytes.offset + index * size, end, view.type.unit};
}

class LinkedCall {
 public:
  using Capture = std::function<Value(const Object&)>;

  LinkedCall(Builder& builder, const LinkedFunction& linked, Capture capture)
      : builder_(builder), linked_(linked), code_(linked.code), capture_(std::move(capture)) {
    ir::for_each_node(code_.module.kernel().body, [&](const Expr& node) {
      if (node->op == Op::Variable) read_.insert(node->id);
    });
  }

  Value emit(const std::vector<Value>& values) {
    const ValueType result = value_type(*linked_.signature.result);
    const std::vector<View> parts = make_room(result, 0);
    const std::vector<View> status = make_room(Scalar::Int32, 1);
    spare_ = status.front().buffer;
    Passed place = pointer_into(parts.back(), ir::int64(0));
    place.offset = with_unit(parts.front(), 1).offset;
    place.unit = 16;
    if (linked_.returns_status) passed_.push_back(place);
    for (const Value& value : values) pass(builder_.share(value));
    if (passed_.size() != ir::result_parameter(code_)) {
      mismatch(cat("it has ", ir::result_parameter(code_), " parameters, and is given ", passed_.size()));
    }
    check_result(linked_.returns_status ? 0 : ir::result_parameter(code_), result);
    passed_.push_back(linked_.returns_status ? pointer_into(status.front(), ir::int64(0)) : place);
    if (linked_.returns_status) check_result(ir::result_parameter(code_), Scalar::Int32);

    for (const ir::Binding& binding : code_.bindings) supply(binding);
    builder_.emit(ir::Call{import_linked(builder_.program, linked_), std::move(arguments_), {}});
    if (linked_.returns_status) {
      const Expr code = builder_.share(read(builder_, status.front()).real());
      builder_.raise_if(both(ne(code, like(code, 0)), ne(code, like(code, kReturnedNone))), "RuntimeError",
                        cat(code_.name, "() returned a status other than 0"));
    }
    if (result.is<NoneType>()) return {NoneType{}};
    std::vector<Value> items;
    for (const View& part : parts) items.push_back(builder_.share(read(builder_, part)));
    return result.as(Form::Tuple) ? tuple(std::move(items), result.as<Compound>()->names) : items.front();
  }

 private:
  [[noreturn]] void mismatch(const std::string& how) const {
    const std::span declared = std::span(code_.parameters).first(ir::result_parameter(code_));
    builder_.fail(cat("the declaration does not fit ", code_.name, '(',
                      join(declared, ", ", [](const ir::Parameter& each) { return each.type; }), "): ", how),
                  linked_.returns_status ? "its first parameter must point to the result, and it must return an int; "
                                           "a plain C function needs abi=\"c\""
                                         : "with abi=\"c\" it takes and returns just what the signature says");
  }

  /// Zeroed local memory for a value of `type`, laid out as by C: a view of each of its numbers.
  std::vector<View> make_room(const ValueType& type, size_t ordinal) {
    std::vector<ValueType> items = {type.is<NoneType>() ? Scalar::Int64 : type};
    if (type.as(Form::Tuple) && !type.as<Compound>()->items.empty()) items = type.as<Compound>()->items;
    std::vector<View> views;
    int64_t bytes = 0;
    for (const ValueType& item : items) {
      const std::optional<DType> element = dtype_holding(item);
      if (!element) builder_.fail(cat("a linked function cannot return ", describe(type)), "fill an array instead");
      const int unit = element->alignment();
      const int64_t offset = (bytes + unit - 1) / unit;
      views.push_back({{*element, 0, Order::C, unit, Space::Local}, nullptr, ir::int64(offset)});
      bytes = offset * unit + element->size();
    }
    const Scalar element = type.is<Scalar>() ? part_of(*type.as<Scalar>()) : Scalar::UInt8;
    const ir::BufferId id = builder_.program.buffer({.name = ordinal == 0 ? "result" : "status",
                                                     .space = Space::Local,
                                                     .element = element,
                                                     .bytes = bytes,
                                                     .owner = builder_.owner.id,
                                                     .span = builder_.focus.span},
                                                    ordinal);
    for (View& view : views) {
      view.buffer = ir::buffer(id);
      write(builder_, view, number(ir::constant(Scalar::UInt8, 0)));
    }
    return views;
  }

  void pass(const Value& value) {
    if (value.type.is<Scalar>()) {
      for (const Expr& part : value.parts) passed_.push_back({part});
    } else if (value.type.as(Form::Pointer)) {
      const std::vector<Value> items = items_of(value);
      passed_.push_back(pointer_into(view_of(items[0]), items[1].real()));
    } else if (value.type.as(Form::Tuple) || value.type.as(Form::Vector)) {
      for (const Value& item : items_of(value)) pass(item);
    } else if (value.type.is<RecordType>()) {
      passed_.push_back(pointer_into(view_of(value), ir::int64(0)));
    } else if (value.type.is<ArrayType>()) {
      // numba's array: two pointers for the host, its size, its item's size, its data, its shape and its strides.
      const View view = view_of(value);
      passed_.insert(
          passed_.end(),
          {{}, {}, {size_of(view)}, {ir::int64(view.type.element.size())}, pointer_into(view, ir::int64(0))});
      for (const Expr& extent : view.extents) passed_.push_back({extent});
      for (const Expr& stride : with_unit(view, 1).strides) passed_.push_back({stride});
    } else {
      builder_.fail(cat(describe(value.type), " cannot be passed to a linked function"));
    }
  }

  /// A `__half` is a structure that holds its bits.
  static bool are_alike(Scalar a, Scalar b) {
    return size_of(a) == size_of(b) && (is_float(a) == is_float(b) || size_of(a) == 2);
  }

  void check_result(uint32_t parameter, const ValueType& declared) const {
    const auto is_result = [&](const ir::Binding& each) {
      return each.kind == ir::Binding::Kind::Pointer && each.index == parameter;
    };
    const auto found = std::ranges::find_if(code_.bindings, is_result);
    const Scalar* type = declared.as<Scalar>();
    if (found == code_.bindings.end()) {
      if (code_.parameters[parameter].type == "void *" && !linked_.returns_status && !declared.is<NoneType>())
        mismatch("it returns nothing");
    } else if (type != nullptr && found->type != Scalar::UInt8 && !are_alike(found->type, part_of(*type))) {
      mismatch(cat("it gives ", name_of(found->type), ", not ", name_of(*type)));
    }
  }

  /// The next input, unless the function never reads it.
  void supply_if_read(const std::function<Expr()>& value) {
    arguments_.push_back(read_.contains(code_.module.inputs[next_input_++].id) ? value() : ir::int64(0));
  }

  void supply_memory(const Expr& buffer, const Expr& shift) {
    arguments_.push_back(buffer);
    next_input_ += 3;
    supply_if_read([&] { return compute(Op::Address, buffer) + shift; });
  }

  void supply(const ir::Binding& binding) {
    if (binding.kind == ir::Binding::Kind::Memory)
      builder_.fail(cat(code_.name, "() uses a pointer that leads to none of its arguments"));
    if (binding.kind == ir::Binding::Kind::Object) return supply_memory(memory_of(binding.index), ir::int64(0));
    if (binding.index >= passed_.size()) {
      const Passed& pointer = passed_[binding.index - passed_.size()];
      supply_memory(pointer.buffer ? pointer.buffer : spare_, pointer.buffer ? pointer.end : ir::int64(0));
      arguments_.push_back(ir::int64(0));
    } else if (binding.kind == ir::Binding::Kind::Number) {
      arguments_.push_back(number_for(binding));
    } else {
      supply_pointer(binding);
    }
    ++next_input_;
  }

  Expr number_for(const ir::Binding& binding) const {
    const ir::Parameter& parameter = code_.parameters[binding.index];
    const Expr& given = passed_[binding.index].number;
    if (given && parameter.bytes == size_of(binding.type)) {
      const auto fits_word = [](Scalar type) { return !is_float(type) && size_of(type) <= 4; };
      if (given->type == Scalar::Float16 && parameter.bytes == 2) return ir::bitcast(given, binding.type);
      if (are_alike(given->type, binding.type) || (fits_word(given->type) && fits_word(binding.type)))
        return ir::convert(given, binding.type);
    }
    mismatch(cat("'", parameter.name, "' is given ", given ? name_of(given->type) : "a pointer"));
  }

  void supply_pointer(const ir::Binding& binding) {
    const Passed& given = passed_[binding.index];
    const ir::Parameter& parameter = code_.parameters[binding.index];
    if (given.number || parameter.bytes != sizeof(void*))
      mismatch(cat("'", parameter.name, "' is given ", given.number ? name_of(given.number->type) : "a pointer"));
    const Expr shift = ir::int64(std::countr_zero(static_cast<unsigned>(binding.unit)));
    if (!given.buffer) {
      arguments_.insert(arguments_.end(),
                        {spare_, ir::int64(-ir::kInvalidOffset), ir::int64(ir::kInvalidOffset / binding.unit)});
      next_input_ += 4;
      return;
    }
    if (given.unit < binding.unit) {
      builder_.raise_if(negation(is_zero(given.offset & ir::int64(binding.unit - 1))), "RuntimeError",
                        cat("the pointer for '", parameter.name, "' is not a multiple of ", binding.unit));
    }
    supply_memory(given.buffer, ir::int64(0));
    arguments_.push_back(divided(given.offset, binding.unit, shift));
  }

  /// `bytes / unit`, where the division is exact. It cancels in the terms of a sum if it can.
  static Expr divided(const Expr& bytes, int unit, const Expr& shift) {
    const auto is_multiple = [&](const Expr& term) {
      const std::optional<ir::Wide> factor = ir::integer_value(term->op == Op::Mul ? term->operands[1] : term);
      return factor && *factor % unit == 0;
    };
    const std::vector<Expr>& terms = bytes->operands;
    if (bytes->op == Op::Mul && is_multiple(bytes)) return terms[0] * compute(Op::Shr, terms[1], shift);
    if (bytes->op == Op::Add && is_multiple(terms[1]))
      return divided(terms[0], unit, shift) + divided(terms[1], unit, shift);
    return compute(Op::Shr, bytes, shift);
  }

  Expr memory_of(uint32_t index) {
    const ir::StaticObject& object = linked_.objects[index];
    if (!object.relocations.empty())
      builder_.fail(cat("the linked variable '", object.name, "' holds an address, which is not supported"));
    const ir::BufferId own = code_.module.inputs[next_input_].id;
    if (object.kind != ir::StaticObject::Kind::Constant || object.bytes > kMostConstantBytes ||
        analysis::usage_of(code_.module).buffers[own].written)
      return view_of(capture_(builder_.program.host.linked_variable(object))).buffer;
    ir::Buffer buffer = {.name = object.name,
                         .space = Space::Constant,
                         .element = code_.module.buffers[own].element,
                         .bytes = object.bytes,
                         .contents = object.contents};
    buffer.contents.resize(object.bytes);
    return ir::buffer(builder_.program.buffer(std::move(buffer)));
  }

  Builder& builder_;
  const LinkedFunction& linked_;
  const ir::ImageKernel& code_;
  Capture capture_;
  std::set<ir::VariableId> read_;
  std::vector<Passed> passed_;
  std::vector<Expr> arguments_;
  size_t next_input_ = 0;
  Expr spare_;  ///< Stands in for the buffer of a null pointer.
};

}  // namespace

Value FunctionLowering::call_linked(const LinkedFunction& linked, const std::vector<Argument>& arguments) {
  std::vector<Value> values;
  for (const Argument& argument : arguments) {
    if (!argument.keyword.empty()) builder_.fail(cat(linked.code.name, "() takes no keyword arguments"));
    values.push_back(argument.value);
  }
  Definition declared = {{}, {linked.signature}};
  declared.syntax.name = linked.code.name;
  for (size_t k = 0; k < values.size(); ++k) declared.syntax.parameters.push_back({.name = cat("argument ", k + 1)});
  apply_signature(builder_, declared, values);
  const auto capture_array = [&](const Object& array) { return capture({array}, array.name); };
  return LinkedCall(builder_, linked, capture_array).emit(values);
}

}  // namespace lanewise::frontend
