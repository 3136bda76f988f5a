#include "frontend/python/lower.h"

#include "analysis/constant_memory.h"
#include "frontend/python/cleanup.h"
#include "frontend/python/lent_arrays.h"
#include "frontend/python/program.h"
#include "frontend/python/warnings.h"
#include "ir/spelling.h"
#include "ir/verifier.h"
#include "ir/walk.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

/// The functions that `caller` can reach through one call or more.
std::vector<bool> callees_of(const ir::Module& module, ir::FunctionId caller) {
  std::vector<bool> reached(module.functions.size());
  for (std::vector<ir::FunctionId> pending = {caller}; !pending.empty();) {
    const ir::Block& body = module.functions[pending.back()].body;
    pending.pop_back();
    ir::for_each_statement(body, [&](const ir::Statement& statement) {
      const auto* call = statement.as<ir::Call>();
      if (!call || reached[call->callee]) return;
      reached[call->callee] = true;
      pending.push_back(call->callee);
    });
  }
  return reached;
}

/// A barrier splits a kernel at one place, and a local array has one address: neither can follow a recursion.
void check_recursion(const ir::Module& module) {
  for (ir::FunctionId id = 1; id < module.functions.size(); ++id) {
    const std::vector<bool> callees = callees_of(module, id);
    if (!callees[id]) continue;
    const std::string& name = module.functions[id].name;
    for (const ir::Buffer& buffer : module.buffers) {
      if (buffer.space != Space::Local || buffer.owner != id) continue;
      ir::fail(
          {cat("the recursive function '", name, "' cannot declare a local array, or keep one that a call returns"),
           buffer.span,
           {},
           "declare it in the kernel with room for every level, and pass it in"},
          module.sources);
    }
    for (ir::FunctionId callee = 1; callee < callees.size(); ++callee) {
      if (!callees[callee]) continue;
      ir::for_each_statement(module.functions[callee].body, [&](const ir::Statement& statement) {
        const auto* perform = statement.as<ir::Perform>();
        if (!perform || (effect_of(perform->op) != ir::Effect::Block && effect_of(perform->op) != ir::Effect::Grid))
          return;
        ir::fail({cat("a barrier cannot be reached from the recursive function '", name, '\''),
                  module.sites[perform->site].span,
                  {},
                  "turn the recursion into a loop"},
                 module.sources);
      });
    }
  }
}

std::string argument_name(const syntax::Function& kernel, size_t position) {
  for (size_t k = 0; k < kernel.parameters.size() && k <= position; ++k) {
    const syntax::Parameter& parameter = kernel.parameters[k];
    if (parameter.kind == syntax::Parameter::Kind::Rest) return cat(parameter.name, '_', position - k);
    if (k == position) return parameter.name;
  }
  return "extra";
}

using Enumerations = std::span<const std::optional<Object>>;

/// Takes the entries of `type` and of its items from the front of `enumerations`.
ValueType with_members(ValueType type, Enumerations& enumerations) {
  if (enumerations.empty()) return type;
  const std::optional<Object>& enumeration = enumerations.front();
  enumerations = enumerations.subspan(1);
  if (type.as(Form::Encoded)) {  // It was passed as a tuple of one number.
    enumerations = enumerations.subspan(1);
  } else if (auto* whole = std::get_if<Compound>(&type)) {
    for (ValueType& item : whole->items) item = with_members(std::move(item), enumerations);
  }
  return enumeration ? Compound{Form::Member, {std::move(type), *enumeration}, {}} : type;
}

const Specialization& specialize(Program& program, const Object& function, std::span<const Type> arguments,
                                 Enumerations enumerations = {}) {
  const std::optional<ir::IndexSpace> space = program.sycl ? std::optional(program.sycl->space) : std::nullopt;
  try {
    Specialization wanted{{&program.host.definition(function).syntax, function}, {}, {}};
    const size_t items = space && space->item != ir::IndexSpace::Item::None ? 1 : 0;
    for (const Type& argument : arguments) {
      wanted.names.push_back(argument_name(*wanted.code.syntax, items + wanted.names.size()));
      if (count_items(wanted.types.emplace_back(with_members(value_type(argument), enumerations))) >
          kMaxTupleItems + 1) {
        throw Failure(
            {cat("a tuple may hold at most ", kMaxTupleItems, " items, but '", wanted.names.back(), "' has more"),
             wanted.code.syntax->span,
             {},
             "pass an array"});
      }
    }
    if (space) {
      wanted.names.push_back(ir::hidden_name(*space));
      wanted.types.push_back(value_type(ir::hidden_type(*space)));
    }
    const Specialization& lowered = program.specialize(std::move(wanted));
    if (lowered.failure) throw Failure(*lowered.failure);
    return lowered;
  } catch (Failure& failure) {
    if (space) failure.diagnostic.help = ir::respell(failure.diagnostic.help, vocabulary_for(*space));
    ir::fail(failure.diagnostic, program.host.sources());
  } catch (const LimitReached& limit) {
    ir::fail(limit.diagnostic, program.host.sources());
  }
}

}  // namespace

std::optional<Type> result_type(Host& host, const Object& function, std::span<const Type> arguments) {
  Program program(host, {});
  program.omit_kernel();
  return argument_type(specialize(program, function, arguments).result.value_or(NoneType{}));
}

LoweredKernel lower(Host& host, const Object& kernel, std::span<const Type> arguments, const ir::Options& options,
                    std::optional<SyclLaunch> sycl, Enumerations enumerations) {
  Program program(host, options);
  program.sycl = std::move(sycl);
  const Specialization& lowered = specialize(program, kernel, arguments, enumerations);
  ir::Module& module = program.module;
  module.sources = host.sources();
  module.argument_types.assign(arguments.begin(), arguments.end());
  if (program.sycl) {
    module.argument_types.push_back(ir::hidden_type(program.sycl->space));
    describe_launch(module, *program.sycl);
  }
  module.argument_names = lowered.names;
  for (const Object& array : lowered.captured_arrays) {
    module.argument_types.emplace_back(program.captured_array(array).type);
    module.argument_names.push_back(program.captured_name(array));
  }
  for (ir::Buffer& buffer : module.buffers) {
    if (buffer.name.empty()) buffer.name = "array";
  }
  check_code_size(module);
  reuse_lent_arrays(program);
  remove_unused(module);
  check_memory_size(module);
  check_recursion(module);
  ir::verify(module);
  analysis::check_constant_memory(module);
  return {std::move(module), lowered.captured_arrays, program.sycl_use, find_warnings(program)};
}

}  // namespace lanewise::frontend
