#include "frontend/python/sycl/launch.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "ir/module.h"

namespace lanewise::frontend {
namespace {

struct Translation {
  std::string_view cuda, dppy, dpex = dppy;
};

/// Where several match, the first counts.
constexpr std::array kTranslations = {
    Translation{"cuda.syncthreads()", "barrier()", "group_barrier(group)"},
    Translation{"cuda.syncwarp()", "sub_group_barrier()"},
    Translation{"cuda.threadfence()", "mem_fence(CLK_GLOBAL_MEM_FENCE)", "atomic_fence(order, MemoryScope.DEVICE)"},
    Translation{"cuda.atomic", "atomic.add", "an AtomicRef"},
    Translation{"cuda.local.array", "private.array", "PrivateArray"},
    Translation{"cuda.shared.array", "local.array", "LocalAccessor"},
    Translation{"cuda.to_device", "dpnp.asarray"},
    Translation{"cuda.jit", "kernel"},
    Translation{"use shape 0 and give the bytes as the launch's fourth parameter", "pass a LocalAccessor"},
    Translation{"local array", "private array"},
    Translation{"shared memory", "local memory"},
    Translation{"the lanes of a warp", "the work-items of a sub-group"},
    Translation{"a grid is", "a range is"},
    Translation{"thread", "work-item"},
    Translation{"block", "work-group"},
};

std::optional<ir::IndexSpace> index_space_told_by(const std::vector<std::string>& names,
                                                  const std::vector<Type>& types) {
  using Item = ir::IndexSpace::Item;
  for (size_t k = std::min(names.size(), types.size()); k-- > 0;) {
    for (const Item item : {Item::None, Item::Item, Item::NdItem}) {
      for (int choice = 0; choice < 12; ++choice) {
        const ir::IndexSpace space = {choice / 4 + 1, item, (choice & 1) != 0, (choice & 2) != 0};
        if (names[k] == hidden_name(space) && types[k] == hidden_type(space)) return space;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<SyclLaunch> sycl_launch_of(const ir::Module& module) {
  return module.index_space ? std::optional(SyclLaunch{*module.index_space, module.shared_arguments}) : std::nullopt;
}

std::vector<ir::Phrase> vocabulary_for(const ir::IndexSpace& space) {
  std::vector<ir::Phrase> vocabulary;
  vocabulary.reserve(kTranslations.size());
  for (const auto& [cuda, dppy, dpex] : kTranslations)
    vocabulary.push_back({std::string(cuda), std::string(space.item == ir::IndexSpace::Item::None ? dppy : dpex)});
  return vocabulary;
}

void describe_launch(ir::Module& module, SyclLaunch launch) {
  module.index_space = launch.space;
  module.shared_arguments = std::move(launch.accessors);
  module.vocabulary = vocabulary_for(launch.space);
}

void recover_launch(ir::Module& module) {
  const std::optional<ir::IndexSpace> space = index_space_told_by(module.argument_names, module.argument_types);
  if (!space) return;
  SyclLaunch launch{*space};
  const std::vector<std::string>& names = module.argument_names;
  for (const ir::Local& local : module.kernel().locals) {
    const auto* array = std::get_if<ArrayType>(&local.type);
    const auto name = std::find(names.begin(), names.end(), local.name);
    if (!local.is_parameter || array == nullptr || array->space != Space::Shared || name == names.end()) continue;
    LocalAccessor accessor{array->element, {}, static_cast<size_t>(name - names.begin())};
    for (const ir::Expr& extent : std::span(local.parts).subspan(2, array->ndim)) {
      accessor.shape.push_back(static_cast<int64_t>(ir::integer_value(extent).value_or(0)));
    }
    launch.accessors.push_back(std::move(accessor));
  }
  describe_launch(module, std::move(launch));
}

}  // namespace lanewise::frontend
