// What the file holds of each structure, and under which names. Reading and writing share these lists.
//
// They are version 1 of the format, and must not change. Each takes its structure apart, so a new member stops the
// build here: to store it, raise the version, and go on reading files without it.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "saved/file.h"

namespace lanewise::saved {

template <class Choice, size_t kCount>
using Names = std::array<std::pair<Choice, std::string_view>, kCount>;

inline constexpr Names<Order, 3> kOrders = {{{Order::C, "C"}, {Order::Fortran, "F"}, {Order::Any, "A"}}};
inline constexpr Names<Space, 5> kSpaces = {{{Space::Global, "global"},
                                             {Space::Shared, "shared"},
                                             {Space::Local, "local"},
                                             {Space::Constant, "constant"},
                                             {Space::Generic, "generic"}}};

/// The name of an alternative of a variant.
template <class Alternative>
inline constexpr std::string_view kTag = Alternative::has_no_tag;

#define TAG(Alternative, name) \
  template <>                  \
  inline constexpr std::string_view kTag<Alternative> = name

TAG(NoneType, "none");
TAG(Scalar, "number");
TAG(ArrayType, "array");
TAG(TupleType, "tuple");
TAG(ir::Assign, "assign");
TAG(ir::Perform, "perform");
TAG(ir::Call, "call");
TAG(ir::If, "if");
TAG(ir::While, "while");
TAG(ir::For, "for");
TAG(ir::Scope, "scope");
TAG(ir::Break, "break");
TAG(ir::Continue, "continue");
TAG(ir::Return, "return");
#undef TAG

#define FIELDS(Structure, ...)                   \
  void fields(auto& archive, Structure& value) { \
    auto& [__VA_ARGS__] = value;                 \
    archive(__VA_ARGS__);                        \
  }

FIELDS(Entry, name, options, module, for_debugger)
FIELDS(KernelOptions, max_shared_bytes, use_disk_cache)

FIELDS(Field, name, type, offset, shape)
FIELDS(Record, members, size)
FIELDS(ArrayType, element, ndim, order, unit, space)
FIELDS(TupleType, items, names)

FIELDS(ir::Module, functions, argument_types, argument_names, inputs, buffers, sites, sources, options)
FIELDS(ir::Options, debug, debuggable, lineinfo, max_registers, max_threads, min_blocks)
FIELDS(ir::Input, type, id)
FIELDS(ir::Buffer, name, space, element, bytes, alignment, is_dynamic, owner, contents, span)
FIELDS(ir::Site, span, name, pieces, exception)
FIELDS(ir::Source, path, function, first_line, lines, module)
FIELDS(ir::Span, source, line, column, end_line, end_column)
FIELDS(ir::Function, name, docstring, span, variables, parameters, results, locals, body, fastmath, always_inline)
FIELDS(ir::Variable, name, type, pointee, space)
FIELDS(ir::Local, name, type, parts, is_parameter)

FIELDS(ir::Statement, node, span)
FIELDS(ir::Assign, target, assigned)
FIELDS(ir::Perform, op, operands, result, site, unit)
FIELDS(ir::Call, callee, arguments, results)
FIELDS(ir::If, condition, then_body, else_body)
FIELDS(ir::While, condition, body)
FIELDS(ir::For, counter, start, stop, step, body)
FIELDS(ir::Scope, function, body)
FIELDS(ir::Return, values, outward)
#undef FIELDS

void fields(auto& archive, Type& type) { archive(static_cast<Type::variant&>(type)); }

}  // namespace lanewise::saved
