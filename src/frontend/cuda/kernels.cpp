#include "frontend/cuda/kernels.h"

#include <set>

#include "analysis/call_graph.h"
#include "analysis/usage.h"
#include "frontend/cuda/inlining.h"
#include "frontend/cuda/large_parameters.h"
#include "frontend/limits.h"
#include "frontend/renumbering.h"
#include "ir/exports.h"
#include "ir/verifier.h"
#include "lanewise/error.h"
#include "passes/pointers/addressing.h"
#include "passes/pointers/promote_objects.h"
#include "passes/pointers/resolve_addresses.h"
#include "passes/pointers/show_objects.h"
#include "passes/simplify/count_loops.h"
#include "passes/simplify/remove_dead_code.h"
#include "passes/simplify/split_variables.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;

namespace {

/// Copies into a module of their own the functions that `root` reaches, with the buffers, sites and sources that they
/// name.
class Extract {
 public:
  Extract(const Module& from, FunctionId root) : from_(from) {
    module.options = from.options;
    module.sources.push_back(from.sources.front());
    sources_[0] = 0;
    function(root);
    for (size_t done = 0; done < module.functions.size(); ++done) {
      Function copy = std::move(module.functions[done]);
      renumber(copy.body, [&](BufferId id) { return buffer(id); }, [&](SiteId id) { return site(id); });
      move(copy.span);
      for_each_statement(copy.body, [&](Statement& statement) {
        move(statement.span);
        if (auto* call = statement.as<Call>()) call->callee = function(call->callee);
      });
      module.functions[done] = std::move(copy);
    }
  }

  Module module;
  /// What each of its buffers was. The first stays the first, whether it is used or not.
  std::vector<BufferId> old_buffers;

  BufferId buffer(BufferId id) {
    return take(buffers_, id, from_.buffers, module.buffers, [&](Buffer& copy) {
      old_buffers.push_back(id);
      move(copy.span);
    });
  }

 private:
  template <class Item>
  static uint32_t take(std::map<uint32_t, uint32_t>& numbers, uint32_t id, const std::vector<Item>& from,
                       std::vector<Item>& to, auto&& adapt) {
    const auto [entry, is_new] = numbers.try_emplace(id, static_cast<uint32_t>(to.size()));
    if (!is_new) return entry->second;
    Item item = from[id];
    to.emplace_back();
    adapt(item);
    to[entry->second] = std::move(item);
    return entry->second;
  }

  void move(Span& span) {
    span.source = take(sources_, span.source, from_.sources, module.sources, [](Source&) {});
  }
  FunctionId function(FunctionId id) {
    return take(functions_, id, from_.functions, module.functions, [](Function&) {});
  }

  SiteId site(SiteId id) {
    return take(sites_, id, from_.sites, module.sites, [&](Site& copy) {
      move(copy.span);
      // A call in a library is of no use to the reader.
      while (copy.caller != 0 && from_.sites[copy.caller - 1].span.line == 0)
        copy.caller = from_.sites[copy.caller - 1].caller;
      if (copy.caller != 0) copy.caller = site(copy.caller - 1) + 1;
    });
  }

  const Module& from_;
  std::map<uint32_t, uint32_t> functions_, buffers_, sites_, sources_;
};

void refuse_what_is_unsupported(const Module& module) {
  const analysis::CallGraph graph = analysis::call_graph(module);
  for (const FunctionId id : graph.callees_first) {
    for_each_statement(module.functions[id].body, [&](const Statement& statement) {
      if (graph.recursive[id] && is_barrier(statement))
        fail(
            {"a barrier in a recursive function is not supported", statement.span, {}, "write the recursion as a loop"},
            module.sources);
      if (!performs(statement, Op::Raise)) return;
      const Site* site = &module.sites[statement.as<Perform>()->site];
      if (site->exception != kUnsupported && (site->exception != kExit || !graph.recursive[id])) return;
      Diagnostic problem = {site->pieces.front(), site->span.line != 0 ? site->span : module.kernel().span};
      while (site->caller != 0) problem.callers.push_back((site = &module.sites[site->caller - 1])->span);
      fail(problem, module.sources);
    });
  }
}

/// Gives the objects that the image needs their places in it.
class ObjectTable {
 public:
  ObjectTable(const Lowered& program, Image& image) : program_(program), image_(image) {}

  uint32_t index_of(BufferId id) {
    const auto [entry, is_new] = indices_.try_emplace(id, static_cast<uint32_t>(image_.objects.size()));
    if (!is_new) return entry->second;
    StaticObject object = program_.objects.at(id).object;
    image_.objects.emplace_back();
    for (StaticObject::Relocation& relocation : object.relocations) relocation.target = index_of(relocation.target);
    image_.objects[entry->second] = std::move(object);
    return entry->second;
  }

 private:
  const Lowered& program_;
  Image& image_;
  std::map<BufferId, uint32_t> indices_;
};

/// Turns the kernel's parameters and global buffers into the module's arguments.
class Arguments {
 public:
  explicit Arguments(ImageKernel& kernel) : module_(kernel.module) {}

  void add_number(const std::string& name, VariableId variable) {
    const Scalar type = module_.kernel().variables[variable].type;
    module_.argument_types.emplace_back(type);
    module_.argument_names.push_back(name);
    module_.inputs.push_back({type, variable});
  }

  void add_array(BufferId id) {
    Buffer& buffer = module_.buffers[id];
    buffer = {.name = buffer.name,
              .space = Space::Global,
              .element = buffer.element,
              .alignment = buffer.alignment,
              .span = buffer.span};
    module_.argument_types.emplace_back(ArrayType{Scalar::UInt8});
    module_.argument_names.push_back(buffer.name);
    module_.inputs.push_back({Scalar::Buffer, id});
    for (const char* part : {"_bytes", "_stride"})
      module_.inputs.push_back({Scalar::Int64, module_.kernel().add_variable({buffer.name + part, Scalar::Int64})});
  }

  void add_address(BufferId id) {
    const std::string name = module_.buffers[id].name + "_address";
    add_number(name, addresses_[id] = module_.kernel().add_variable({name, Scalar::Int64}));
  }

  /// A recursive function gets all the addresses from its caller.
  void supply_addresses() {
    for (Function& function : module_.functions) {
      std::map<BufferId, VariableId> own = addresses_;
      if (&function != &module_.kernel()) {
        for (auto& [id, variable] : own)
          function.parameters.push_back(variable = function.add_variable({"", Scalar::Int64}));
      }
      rewrite_nodes(function.body, [&](const Expr& node) {
        const auto found = node->op == Op::Address ? own.find(node->operands[0]->id) : own.end();
        return found != own.end() ? function.read(found->second) : node;
      });
      for_each_statement(function.body, [&](Statement& statement) {
        if (!statement.as<Call>()) return;
        for (const auto& [id, variable] : own) statement.as<Call>()->arguments.push_back(function.read(variable));
      });
    }
  }

 private:
  Module& module_;
  std::map<BufferId, VariableId> addresses_;
};

/// The size of each object of `part` that kernels may only read.
std::map<BufferId, int64_t> constants_in(const Lowered& program, const Extract& part) {
  std::map<BufferId, int64_t> constants;
  for (BufferId id = 0; id < part.old_buffers.size(); ++id) {
    const auto found = program.objects.find(part.old_buffers[id]);
    if (found != program.objects.end() &&
        (found->second.object.kind == StaticObject::Kind::Constant || part.module.buffers[id].space == Space::Constant))
      constants[id] = found->second.object.bytes;
  }
  return constants;
}

/// Where each buffer that an export can reach ends. Adds those of the ends to `part`.
std::map<BufferId, Expr> ends_of_memory(const Lowered& program, const LoweredKernel& entry, Extract& part) {
  std::map<BufferId, Expr> ends;
  const std::vector<Binding>& bindings = entry.description.bindings;
  for (BufferId id = 1, count = part.old_buffers.size(); id < count; ++id) {
    const BufferId old = part.old_buffers[id];
    if (const auto object = program.objects.find(old); object != program.objects.end())
      ends[id] = passes::displace(passes::address_of(id), object->second.object.bytes);
    const auto own = std::ranges::find(entry.buffers, old);
    if (own == entry.buffers.end()) continue;
    const uint32_t index = end_parameter(entry.description, bindings[own - entry.buffers.begin()].index);
    const BufferId end = entry.buffers[std::ranges::find(bindings, index, &Binding::index) - bindings.begin()];
    ends[id] = passes::address_of(part.buffer(end));
  }
  return ends;
}

void optimize(Module& module, const passes::AddressOptions& options) {
  passes::resolve_addresses(module, options);
  for (Function& function : module.functions) {
    tidy(module, function);
    passes::split_variables(function);
    passes::count_loops(function, passes::SignedOverflow::Never);
    tidy(module, function);
    drop_unused_variables(function);
  }
}

/// `old` tells what each buffer of the kernel's module is in the program.
void bind_arguments(const Lowered& program, const LoweredKernel& lowered, const std::vector<BufferId>& old,
                    ObjectTable& objects, ImageKernel& kernel) {
  Module& module = kernel.module;
  std::set<VariableId> read;
  std::set<BufferId> addressed;
  for (const Function& function : module.functions) {
    for_each_node(function.body, [&](const Expr& node) {
      if (node->op == Op::Variable && &function == &module.kernel()) read.insert(node->id);
      if (node->op == Op::Address) addressed.insert(node->operands[0]->id);
    });
  }
  Arguments arguments(kernel);
  const std::vector<VariableId> parameters = std::exchange(module.kernel().parameters, {});
  const std::vector<Binding> offered = std::exchange(kernel.bindings, {});
  for (size_t k = 0; k < offered.size(); ++k) {
    const bool is_pointer = offered[k].kind != Binding::Kind::Number;
    const auto id = static_cast<BufferId>(std::ranges::find(old, lowered.buffers[k]) - old.begin());
    if (is_pointer && id == old.size() && read.contains(parameters[k])) {
      module.buffers.push_back(program.module.buffers[lowered.buffers[k]]);
      module.buffers.back().span = {};
    } else if (is_pointer ? id == old.size() : !read.contains(parameters[k])) {
      continue;
    }
    kernel.bindings.push_back(offered[k]);
    if (is_pointer) {
      const auto own = id == old.size() ? static_cast<BufferId>(module.buffers.size() - 1) : id;
      arguments.add_array(own);
      arguments.add_address(own);
    }
    if (offered[k].kind != Binding::Kind::Copy)
      arguments.add_number(std::string(module.kernel().variables[parameters[k]].name), parameters[k]);
  }
  const analysis::Usage usage = analysis::usage_of(module);
  for (BufferId id = 0; id < old.size(); ++id) {
    if (old[id] == passes::kMemory) {
      kernel.bindings.push_back({Binding::Kind::Memory});
      arguments.add_array(id);
    } else if (program.objects.contains(old[id]) &&
               (module.buffers[id].space == Space::Global || addressed.contains(id) || usage.buffers[id].written)) {
      kernel.bindings.push_back({Binding::Kind::Object, objects.index_of(old[id])});
      arguments.add_array(id);
      arguments.add_address(id);
    }
  }
  arguments.supply_addresses();
}

ImageKernel finish_kernel(Lowered& program, const LoweredKernel& lowered, bool uses_windows, ObjectTable& objects) {
  settle_large_parameters(program.module, lowered);
  // Naming the memory first keeps it the first buffer.
  Block& body = program.module.functions[lowered.function].body;
  const VariableId unused = program.module.functions[lowered.function].add_variable({"", Scalar::Int64});
  body.insert(body.begin(), {Assign{unused, passes::address_of(passes::kMemory)}});
  Extract part(program.module, lowered.function);
  refuse_what_is_unsupported(part.module);
  for_each_statement(part.module.kernel().body, [&](Statement& statement) {
    if (!performs(statement, Op::Raise) || part.module.sites[statement.as<Perform>()->site].exception != kExit) return;
    if (lowered.is_export) fail({"a linked function cannot end its thread", statement.span}, part.module.sources);
    statement.node = Return{};
  });
  if (lowered.is_export && uses_windows) {
    fail({"a linked function cannot ask for an address's space, or name one in PTX", part.module.kernel().span},
         part.module.sources);
  }
  if (const auto carry = std::ranges::find(part.old_buffers, program.carry); carry != part.old_buffers.end()) {
    part.module.buffers[carry - part.old_buffers.begin()].space = Space::Local;
    for (Function& function : part.module.functions) passes::promote_objects(part.module, function);
  }
  passes::AddressOptions addresses = {constants_in(program, part),
                                      (lowered.is_export || part.module.options.debuggable) && !uses_windows};
  if (lowered.is_export) addresses.only_memory = ends_of_memory(program, lowered, part);
  optimize(part.module, addresses);
  if (part.module.options.debuggable) passes::show_objects(part.module);

  Extract used(part.module, 0);
  for (BufferId& id : used.old_buffers) id = id < part.old_buffers.size() ? part.old_buffers[id] : UINT32_MAX;
  ImageKernel kernel = lowered.description;
  used.module.options.max_threads = kernel.module.options.max_threads;
  kernel.module = std::move(used.module);
  if (kernel.module.sites.empty()) kernel.module.sites.emplace_back();
  bind_arguments(program, lowered, used.old_buffers, objects, kernel);
  verify_front_end_output(kernel.module);
  check_code_size(kernel.module);
  check_memory_size(kernel.module);
  return kernel;
}

/// `marked`, and every function that may call one of them.
std::vector<bool> with_callers(const Module& module, std::vector<FunctionId> marked) {
  std::vector<std::vector<FunctionId>> callers(module.functions.size());
  for (FunctionId id = 0; id < callers.size(); ++id) {
    for_each_statement(module.functions[id].body, [&](const Statement& statement) {
      if (const auto* call = statement.as<Call>()) callers[call->callee].push_back(id);
    });
  }
  std::vector<bool> found(callers.size());
  while (!marked.empty()) {
    const FunctionId id = marked.back();
    marked.pop_back();
    if (found[id]) continue;
    found[id] = true;
    marked.insert(marked.end(), callers[id].begin(), callers[id].end());
  }
  return found;
}

/// A library's kernel is worth a debug build only if it calls the user's code.
void keep_debugged_kernels(Lowered& program) {
  std::vector<FunctionId> marked;
  for (FunctionId id = 0; id < program.module.functions.size(); ++id) {
    if (any_statement(program.module.functions[id].body, [](const Statement& s) { return performs(s, Op::Line); }))
      marked.push_back(id);
  }
  const std::vector<bool> is_debugged = with_callers(program.module, std::move(marked));
  std::erase_if(program.kernels, [&](const LoweredKernel& kernel) { return !is_debugged[kernel.function]; });
}

}  // namespace

Image make_image(Lowered& program) {
  if (program.module.options.debuggable) keep_debugged_kernels(program);
  const std::vector<bool> uses_windows =
      with_callers(program.module, {program.window_users.begin(), program.window_users.end()});
  for (const LoweredKernel& kernel : program.kernels)
    program.module.functions[0].body.push_back({Call{kernel.function, {}, {}}});
  inline_everything(program.module);
  Image image;
  ObjectTable objects(program, image);
  for (const auto& [id, object] : program.objects) {
    if (object.is_registered) objects.index_of(id);
  }
  for (const LoweredKernel& kernel : program.kernels) {
    try {
      image.kernels.push_back(finish_kernel(program, kernel, uses_windows[kernel.function], objects));
    } catch (const CompileError&) {
      if (!program.module.options.debuggable) throw;
    }
  }
  return image;
}

}  // namespace lanewise::frontend::cuda
