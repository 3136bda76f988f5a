#include "bindings/launch/saved_kernels.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include <memory>
#include <utility>
#include <vector>

#include "bindings/bindings.h"
#include "bindings/errors.h"
#include "bindings/hooks.h"
#include "bindings/host.h"
#include "bindings/launch/dispatcher.h"
#include "bindings/objects.h"
#include "ir/walk.h"
#include "runtime/kernel/kernel_state.h"
#include "runtime/kernel/overloads.h"
#include "saved/file.h"
#include "saved/stripping.h"
#include "support/large_stack.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

const Kernel& self_contained(const Overload& overload) {
  if (overload.captured_arrays.empty()) return overload.kernel;
  throw Error(cat("kernel ", overload.kernel.name(), " captures the device array `",
                  overload.kernel.module().argument_names.back(),
                  "`, which only Python can pass to it\nhelp: make that array a parameter"));
}

Dispatcher& dispatcher_of(nb::handle kernel) {
  if (!is_kernel(kernel)) throw nb::type_error(cat("expected a kernel, but got ", brief_repr(kernel)).c_str());
  Dispatcher& dispatcher = *Dispatcher::of(kernel);
  if (dispatcher.binder)
    throw Error(cat(
        "kernel ", dispatcher.declaration(kernel).name,
        " is CUDA C++, which only Python can launch from here\nhelp: keep its source, or build it with lanewise nvcc"));
  // Pyccel's kernels are not typed for their signatures until a launch needs one.
  if (const size_t declared = dispatcher.declaration(kernel).signatures.size();
      dispatcher.overloads().size() < declared) {
    for (const nb::handle signature : kernel.attr("declared_signatures")) kernel.attr("compile")(signature);
  }
  return dispatcher;
}

/// The same overload, built for a debugger or not. Absent if the kernel's Python is gone or no longer compiles.
std::optional<ir::Module> other_build(nb::handle kernel, const Overload& overload) {
  const ir::Options& options = overload.kernel.module().options;
  if (options.debug || Dispatcher::of(kernel)->declaration(kernel).is_saved) return std::nullopt;
  try {
    Lowered lowered = lower_kernel(kernel, overload.types, !options.debuggable, overload.sycl, overload.enumerations);
    if (!lowered.captured_arrays.empty()) return std::nullopt;
    lowered.module.options = options;
    lowered.module.options.debuggable = !options.debuggable;
    return std::move(lowered.module);
  } catch (const CompileError&) {
    return std::nullopt;
  }
}

/// A file has no classes, so it cannot tell apart overloads for the members of two enumerations.
bool repeats_an_earlier_one(const std::vector<std::unique_ptr<Overload>>& overloads, size_t index) {
  const Overload& overload = *overloads[index];
  for (size_t i = 0; i < index; ++i) {
    if (overloads[i]->types != overload.types || overloads[i]->sycl != overload.sycl) continue;
    if (overloads[i]->kernel.source("ir") == overload.kernel.source("ir")) return true;
    throw Error(cat("kernel ", overload.kernel.name(),
                    " was launched with arguments that differ only in their enumerations, ",
                    "which a file cannot hold\nhelp: pass the members' values"));
  }
  return false;
}

nb::bytes encode(nb::iterable named_kernels, bool keeps_folders, bool keeps_source) {
  const auto strip = [&](ir::Module& module) {
    if (!keeps_folders) saved::strip_folders(module);
    if (!keeps_source) saved::strip_source(module);
  };
  KernelSet distinct;
  std::vector<saved::Entry> entries;
  for (const nb::handle pair : named_kernels) {
    const auto name = nb::cast<std::string>(pair[0]);
    const nb::object kernel = pair[1];
    const auto& overloads = dispatcher_of(kernel).overloads();
    if (overloads.empty()) {
      throw Error(cat("kernel ", name, " has no types to be saved for\nhelp: give it a signature, as in ",
                      "@cuda.jit(\"void(float32[:], int64)\"), or launch it first"));
    }
    // Lowering runs Python, in which another thread may add an overload.
    for (size_t i = 0, count = overloads.size(); i < count; ++i) {
      const Overload& overload = *overloads[i];
      if (repeats_an_earlier_one(overloads, i)) continue;
      distinct.add(name, self_contained(overload));
      saved::Entry entry{name, overload.kernel.state().options(), overload.kernel.module(),
                         other_build(kernel, overload)};
      if (entry.for_debugger && entry.module.options.debuggable) std::swap(entry.module, *entry.for_debugger);
      strip(entry.module);
      if (entry.for_debugger) strip(*entry.for_debugger);
      entries.push_back(std::move(entry));
    }
  }
  const std::string contents = saved::encode(entries);
  return nb::bytes(contents.data(), contents.size());
}

/// A file names the classes that a kernel raises. Only the built-in ones can be found again.
std::vector<nb::object> exceptions_of(const ir::Module& module) {
  const nb::module_ builtins = nb::module_::import_("builtins");
  const nb::object unknown = nb::make_tuple(device_error(), nb::tuple());
  std::vector<nb::object> exceptions(module.sites.size(), unknown);
  for (const ir::Function& function : module.functions) {
    ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
      const auto* raise = statement.as<ir::Perform>();
      if (raise == nullptr || raise->op != ir::Op::Raise) return;
      const ir::Site& site = module.sites[raise->site];
      const nb::object type = nb::getattr(builtins, decode(site.name), nb::none());
      if (site.exception < exceptions.size() && PyExceptionClass_Check(type.ptr())) {
        exceptions[site.exception] = nb::make_tuple(type, nb::tuple());
      }
    });
  }
  return exceptions;
}

}  // namespace

bool is_kernel(nb::handle value) { return nb::isinstance<Dispatcher>(value) && Dispatcher::of(value) != nullptr; }

Kernel kernel_of(nb::handle kernel) {
  Dispatcher& dispatcher = dispatcher_of(kernel);
  const Dispatcher::Declaration& declared = dispatcher.declaration(kernel);
  std::vector<Kernel> typed;
  for (const auto& overload : dispatcher.overloads()) typed.push_back(self_contained(*overload));
  if (!declared.signatures.empty() && typed.size() == 1) return typed.front();

  runtime::Overloads::Typer typer;
  if (declared.signatures.empty()) {
    typer = [owner = share_object(kernel)](const std::vector<Type>& types) {
      const nb::gil_scoped_acquire gil;
      const nb::handle self = static_cast<PyObject*>(owner.get());
      Dispatcher::of(self)->declaration(self).check_count(types.size(), false);
      return self_contained(Dispatcher::of(self)->overload_for(self, types));
    };
  }
  return Kernel(std::make_shared<runtime::Overloads>(declared.name, std::move(typed), std::move(typer)));
}

nb::object to_python(const std::string& name, const Kernel& kernel) {
  Dispatcher::Declaration declared{.name = name, .is_saved = true};
  std::vector<std::unique_ptr<Overload>> overloads;
  nb::dict options;
  for (const Kernel& typed : kernel.overloads()) {
    const ir::Module& module = typed.module();
    auto overload = std::make_unique<Overload>(typed, on_large_stack([&] { return exceptions_of(module); }));
    std::vector<std::string> names = module.argument_names;
    if (overload->sycl) {
      // The hidden argument is last, and is named for the item, which comes first.
      declared.is_sycl = true;
      declared.item = overload->sycl->space.item;
      if (declared.item != ir::IndexSpace::Item::None) names.insert(names.begin(), names.back());
      names.pop_back();
    }
    declared.takes_any_number |= !overloads.empty() && names.size() != declared.parameters.size();
    if (overloads.empty() || names.size() < declared.parameters.size()) declared.parameters = names;
    declared.signatures.push_back({overload->types});
    overloads.push_back(std::move(overload));
    if (module.options.max_threads > 0) options["launch_bounds"] = nb::make_tuple(module.options.max_threads);
  }
  nb::object result = hook("saved_kernel")(decode(name), options, declared.is_sycl);
  Dispatcher::of(result)->adopt(std::move(declared), std::move(overloads));
  return result;
}

nb::dict to_python(const KernelSet& kernels) {
  nb::dict all;
  for (const std::string& name : kernels.names()) all[decode(name)] = to_python(name, kernels[name]);
  return all;
}

void bind_saved_kernels(nb::module_& module) {
  module.def(
      "encode_kernels",
      [](nb::iterable named, bool folders, bool source) {
        return on_large_stack([&] { return encode(named, folders, source); });
      },
      "named_kernels"_a, "folders"_a = true, "source"_a = true,
      "The contents of a file of these `(name, kernel)` pairs.");
  module.def(
      "decode_kernels",
      [](const nb::bytes& contents) {
        return to_python(load_kernels(std::span(static_cast<const std::byte*>(contents.data()), contents.size())));
      },
      "contents"_a);
  module.def("load_kernels", [](const std::filesystem::path& file) { return to_python(load_kernels(file)); }, "file"_a);
}

}  // namespace lanewise::bindings
