#include "bindings/launch/sycl_dispatch.h"

#include <nanobind/stl/string.h>

#include <algorithm>

#include "bindings/launch/dispatcher.h"
#include "bindings/launch/sycl.h"
#include "runtime/kernel/kernel_state.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using frontend::SyclLaunch;
using Item = ir::IndexSpace::Item;

/// Of each dimension, where code is wanted without a launch.
constexpr int64_t kTypicalSize = 1024;

Item item_for(const Dispatcher::Declaration& declared, size_t arguments) {
  return declared.item.value_or(arguments < declared.parameters.size() ? Item::NdItem : Item::None);
}

ir::IndexSpace usual_space(int dimensions, Item item) { return {dimensions, item, item == Item::Item}; }

}  // namespace

Item item_named(nb::handle name) {
  const auto text = nb::cast<std::string>(name);
  return text.empty() ? Item::None : text == "Item" ? Item::Item : Item::NdItem;
}

std::optional<SyclLaunch> sycl_launch_of(std::span<const TypeCode> codes, const std::optional<ir::IndexSpace>& space) {
  std::vector<frontend::LocalAccessor> accessors = accessors_of(codes);
  if (!accessors.empty() && !space) {
    throw LaunchError("only a SYCL kernel takes a LocalAccessor\nhelp: declare a cuda.shared.array in the kernel");
  }
  if (!accessors.empty() && space->item == Item::Item) {
    throw LaunchError("a LocalAccessor belongs to a work-group, and a Range has none\nhelp: launch over an NdRange");
  }
  return space ? std::optional(SyclLaunch{*space, std::move(accessors)}) : std::nullopt;
}

std::optional<SyclLaunch> declared_launch(nb::handle signature) {
  if (!nb::hasattr(signature, "accessors")) return std::nullopt;
  std::vector<TypeCode> codes;
  for (const nb::handle accessor : signature.attr("accessors")) {
    const TypeCode* code = accessor_code(accessor);
    codes.push_back(code != nullptr ? *code : TypeCode());
  }
  return sycl_launch_of(codes,
                        usual_space(nb::cast<int>(signature.attr("dimensions")), item_named(signature.attr("item"))));
}

SyclLaunch implied_launch(nb::handle kernel, std::span<const Type> types, std::optional<SyclLaunch> known,
                          const Enumerations& enumerations) {
  Dispatcher& dispatcher = *Dispatcher::of(kernel);
  const Dispatcher::Declaration& declared = dispatcher.declaration(kernel);
  SyclLaunch launch = known ? std::move(*known) : SyclLaunch{usual_space(0, item_for(declared, types.size()))};
  if (declared.is_saved) {
    launch.space = dispatcher.overloads().front()->sycl.value_or(launch).space;
  } else {
    launch.space.dimensions = 3;
    launch.space.dimensions = lower_kernel(kernel, types, false, launch, enumerations).sycl_use.dimensions;
  }
  return launch;
}

std::vector<std::string> signature_words(std::span<const Type> types, const std::optional<SyclLaunch>& sycl) {
  std::vector<std::string> words;
  for (const Type& type : types) words.push_back(to_string(type));
  if (!sycl) return words;
  for (const frontend::LocalAccessor& accessor : sycl->accessors) {
    words.at(accessor.position) = cat("local ", to_string(accessor.element), ' ', to_string(accessor.shape));
  }
  words.insert(words.begin(), to_string(sycl->space));
  return words;
}

const Dispatcher::Route& Dispatcher::route_over_range(nb::handle self, std::span<PyObject* const> values, Call& call) {
  const Declaration& declared = declaration(self);
  if (!declared.is_sycl) {
    throw LaunchError(cat("kernel ", declared.name,
                          " is launched in blocks and threads, not over a range\nhelp: write ", declared.name,
                          "[blocks, threads](...), or declare it with sycl.kernel"));
  }
  Item item = item_for(declared, values.size());
  read(declared, values, call, item != Item::None);

  runtime::Range range;
  if (call.range != nullptr) {
    range = *call.range;
    if (item != Item::None) item = range.local ? Item::NdItem : Item::Item;
  } else {
    const ir::IndexSpace space =
        implied_launch(self, types_of(call.codes()), sycl_launch_of(call.codes(), usual_space(0, item)),
                       enumerations_of(call.codes()))
            .space;
    range.dimensions = space.dimensions;
    std::fill_n(range.global.begin(), range.dimensions, kTypicalSize);
    if (!space.is_guarded) range.local = runtime::Sizes{1, 1, 1};
  }
  const auto route = [&]() -> const Route& {
    return route_for(self, call.codes(), call.tiling.emplace(runtime::tile(range, item)).space);
  };
  if (range.local) return route();

  // Whether groups matter shows only once the kernel is typed. A saved kernel takes them if it has a form for them.
  const auto has_groups = [&](const auto& overload) {
    return overload->sycl && !overload->sycl->space.is_guarded && overload->sycl->space.item == item &&
           overload->sycl->space.dimensions == range.dimensions;
  };
  bool needs_own_blocks = true;
  if (!declared.is_saved || std::none_of(overloads_.begin(), overloads_.end(), has_groups)) {
    const Route& guarded = route();
    const analysis::Usage& usage = guarded.overload->kernel.state().usage();
    needs_own_blocks = usage.static_shared_bytes > 0 || usage.block_barrier || usage.warp;
    if (!guarded.overload->sees_groups && !needs_own_blocks) return guarded;
  }
  range.local = runtime::choose_local_size(range, needs_own_blocks);
  return route();
}

}  // namespace lanewise::bindings
