#include "frontend/sycl.h"

#include <algorithm>
#include <span>
#include <string>

#include "ir/module.h"

namespace lanewise::frontend {

std::optional<SyclLaunch> sycl_launch_of(const ir::Module& module) {
  const std::optional<ir::IndexSpace> space = module.index_space;
  if (!space) return std::nullopt;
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
  return launch;
}

}  // namespace lanewise::frontend
