#include "bindings/launch/dispatcher.h"

#include <nanobind/stl/string.h>

#include <cstring>

#include "bindings/launch/signatures.h"
#include "bindings/launch/sycl_dispatch.h"
#include "bindings/tools/debugging.h"
#include "runtime/critical_work.h"
#include "runtime/kernel/kernel_state.h"
#include "runtime/kernel/overloads.h"
#include "runtime/tracing.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using runtime::describe;

bool same(std::span<const TypeCode> a, std::span<const TypeCode> b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size_bytes()) == 0);
}

template <class Value>
Value option(nb::handle options, const char* name, Value fallback) {
  const nb::object value = options.attr("get")(name);
  return value.is_none() ? fallback : nb::cast<Value>(value);
}

void read_options(nb::handle options, ir::Options& compiled, KernelOptions& kept) {
  compiled.lineinfo = option(options, "lineinfo", false);
  compiled.max_registers = option(options, "max_registers", 0);
  const auto bounds = option(options, "launch_bounds", nb::tuple());
  compiled.max_threads = bounds.size() > 0 ? nb::cast<int>(bounds[0]) : 0;
  compiled.min_blocks = bounds.size() > 1 ? nb::cast<int>(bounds[1]) : 0;
  kept.max_shared_bytes = std::max(option(options, "max_shared_bytes", int64_t{0}), kDefaultSharedBytes);
  kept.use_disk_cache = option(options, "cache", true);
}

}  // namespace

Overload::Overload(std::vector<Type> argument_types, Lowered lowered, KernelOptions options)
    : types(std::move(argument_types)),
      sycl(std::move(lowered.sycl)),
      sees_groups(lowered.sycl_use.sees_groups),
      kernel(std::move(lowered.module), options),
      captured_arrays(std::move(lowered.captured_arrays)) {
  register_exceptions(kernel.state().shared_module(), std::move(lowered.exceptions));
  Call call(nullptr);
  for (const nb::object& array : captured_arrays) call.add(array.ptr());
  captured_codes.assign(call.codes().begin(), call.codes().end());
}

Overload::Overload(Kernel typed, std::vector<nb::object> raised)
    : types(typed.module().argument_types), sycl(frontend::sycl_launch_of(typed.module())), kernel(std::move(typed)) {
  register_exceptions(kernel.state().shared_module(), std::move(raised));
  if (sycl) types.pop_back();
}

void Dispatcher::Declaration::check_count(size_t count, bool with_defaults, bool after_item) const {
  const size_t most = parameters.size() - (after_item ? 1 : 0);
  const size_t fewest = most - (with_defaults ? std::min(most, defaults.size()) : 0);
  if (count >= fewest && (count <= most || takes_any_number)) return;
  throw LaunchError(cat("kernel ", name, '(', join(parameters, ", "), ") takes ",
                        fewest == most ? "" : cat(fewest, " to "), most, most == 1 ? " argument" : " arguments",
                        after_item ? " after its item" : "", ", but got ", count));
}

void Dispatcher::Declaration::refuse(size_t position, const std::string& reason) const {
  const std::string parameter = position < parameters.size() ? cat('`', parameters[position], '`') : cat(position + 1);
  throw LaunchError(cat("argument ", parameter, " of kernel ", name, ": ", reason));
}

Dispatcher* Dispatcher::of(nb::handle self) { return nb::inst_ready(self) ? nb::inst_ptr<Dispatcher>(self) : nullptr; }

const Dispatcher::Declaration& Dispatcher::declaration(nb::handle self) {
  if (declaration_) [[likely]] {
    return *declaration_;
  }
  Declaration declared{nb::cast<std::string>(self.attr("__name__"))};
  if (option(self.attr("options"), "device", false)) {
    throw LaunchError(
        cat(declared.name, " is a device function, which cannot be launched\nhelp: call it from a kernel"));
  }
  const nb::object function = self.attr("py_func");
  const nb::object code = function.attr("__code__");
  for (size_t i = 0, count = nb::cast<size_t>(code.attr("co_argcount")); i < count; ++i) {
    declared.parameters.push_back(nb::cast<std::string>(code.attr("co_varnames")[i]));
  }
  if (const nb::object defaults = function.attr("__defaults__"); !defaults.is_none()) {
    for (const nb::handle value : defaults) declared.defaults.push_back(nb::borrow(value));
  }
  declared.takes_any_number = (nb::cast<int>(code.attr("co_flags")) & CO_VARARGS) != 0;
  for (const nb::handle written : self.attr("declared_signatures"))
    declared.signatures.push_back(signature_of(written));
  if (const nb::object item = nb::getattr(self, "_item", nb::bool_(false)); !item.is(nb::bool_(false))) {
    declared.is_sycl = true;
    if (!item.is_none()) declared.item = item_named(item);
  }
  // Another thread may have got here first, while this one ran Python code.
  if (!declaration_) declaration_ = std::move(declared);
  return *declaration_;
}

void Dispatcher::adopt(Declaration declared, std::vector<std::unique_ptr<Overload>> overloads) {
  declaration_ = std::move(declared);
  overloads_ = std::move(overloads);
}

void Dispatcher::read(const Declaration& declared, std::span<PyObject* const> values, Call& call, bool after_item) {
  const std::span parameters = std::span(declared.parameters).subspan(after_item ? 1 : 0);
  const size_t most = parameters.size();
  if (values.size() != most) declared.check_count(values.size(), true, after_item);
  for (size_t i = 0; i < std::max(values.size(), most); ++i) {
    try {
      call.add(i < values.size() ? values[i] : declared.defaults[declared.defaults.size() - (most - i)].ptr());
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      declared.refuse(i + (after_item ? 1 : 0), error.what());
    }
  }
}

Overload& Dispatcher::resolve(nb::handle self, std::span<PyObject* const> values, Call& call) {
  const Declaration& declared = declaration(self);
  if (binder) {
    binder(declared, *overloads_[0], values, call);
    return *overloads_[0];
  }
  const bool is_over_range = declared.is_sycl || call.range != nullptr;
  if (!is_over_range) read(declared, values, call);
  const Route& route = is_over_range ? route_over_range(self, values, call) : route_for(self, call.codes(), {});
  if (const auto misfit = route.conversions ? call.convert_numbers(*route.conversions) : std::nullopt) {
    const bool after_item = route.space && route.space->item != ir::IndexSpace::Item::None;
    declared.refuse(misfit->argument + (after_item ? 1 : 0), misfit->reason);
  }
  if (call.tiling) call.tiling->add_hidden_argument(call.arguments());

  Overload& overload = *route.overload;
  for (const nb::object& array : overload.captured_arrays) call.add(array.ptr());
  if (!same(overload.captured_codes, call.codes().subspan(route.codes.size()))) {
    throw LaunchError(
        cat("an array that kernel ", overload.kernel.name(), " captured has since changed its type or layout"));
  }
  return overload;
}

const Dispatcher::Route& Dispatcher::route_for(nb::handle self, std::span<const TypeCode> codes,
                                               std::optional<ir::IndexSpace> space) {
  const auto known = std::find_if(routes_.begin(), routes_.end(), [&](const auto& route) {
    return same(route->codes, codes) && route->space == space;
  });
  return known != routes_.end() ? **known : add_route(self, codes, space);
}

const Dispatcher::Route& Dispatcher::add_route(nb::handle self, std::span<const TypeCode> codes,
                                               std::optional<ir::IndexSpace> space) {
  const Declaration& declared = declaration(self);
  Route route{{codes.begin(), codes.end()}, space};
  const std::optional<frontend::SyclLaunch> sycl = sycl_launch_of(codes, space);
  const std::vector<Type> given = types_of(codes);
  if (declared.signatures.empty()) {
    route.overload = &overload_for(self, given, sycl, enumerations_of(codes));
  } else if (std::optional<Match> match = best_match(declared.signatures, codes)) {
    route.overload = &overload_for(self, match->types, sycl);
    route.conversions = std::move(match->numbers);
  } else {
    const auto show = [](const Signature& signature) { return describe(signature.parameters); };
    throw LaunchError(cat("No matching definition for argument types ", describe(given), ": kernel ", declared.name,
                          " is declared for ", join(declared.signatures, " and ", show),
                          "\nhelp: convert the arrays with astype, or leave the signature out"));
  }
  return *routes_.emplace_back(std::make_unique<Route>(std::move(route)));
}

Overload& Dispatcher::overload_for(nb::handle self, const std::vector<Type>& types,
                                   std::optional<frontend::SyclLaunch> sycl, const Enumerations& enumerations) {
  if (declaration(self).is_sycl && (!sycl || sycl->space.dimensions == 0))
    sycl = implied_launch(self, types, std::move(sycl), enumerations);
  const auto find = [&] {
    return std::find_if(overloads_.begin(), overloads_.end(), [&](const auto& known) {
      return known->types == types && known->sycl == sycl && known->enumerations == enumerations;
    });
  };
  if (const auto known = find(); known != overloads_.end()) return **known;
  if (declaration(self).is_saved) {
    throw LaunchError(
        cat("kernel ", declaration(self).name, " was not saved for (", join(signature_words(types, sycl), ", "), ')'));
  }

  const runtime::CriticalWork lowering;  // It runs Python code, which may import modules.
  const trace::Stage stage("lower", declaration(self).name, runtime::user_location());
  Lowered lowered = lower_kernel(self, types, settings::debugs_every_kernel(), sycl, enumerations);
  if (settings::debugs_every_kernel()) give_sources_files(lowered.module);
  KernelOptions options;
  read_options(self.attr("options"), lowered.module.options, options);
  const std::vector<nb::object> functions = std::move(lowered.functions);
  auto overload = std::make_unique<Overload>(types, std::move(lowered), options);
  overload->enumerations = enumerations;
  remember_scopes(overload->kernel.state().shared_module(), functions);
  if (const auto known = find(); known != overloads_.end()) return **known;
  return *overloads_.emplace_back(std::move(overload));
}

}  // namespace lanewise::bindings
