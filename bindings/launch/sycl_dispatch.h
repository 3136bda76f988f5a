// The dispatcher's part in a SYCL launch: the kernel is typed for its index space and its local accessors too.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bindings/launch/type_code.h"
#include "frontend/python/sycl/launch.h"

namespace lanewise::bindings {

/// From "Item", "NdItem" or "".
ir::IndexSpace::Item item_named(nanobind::handle name);

// Each of these is absent for a kernel that is launched in blocks and threads.

/// Of a call. Throws `LaunchError` if it has a local accessor but no work-groups.
std::optional<frontend::SyclLaunch> sycl_launch_of(std::span<const TypeCode> codes,
                                                   const std::optional<ir::IndexSpace>& space);
/// Of a signature. It has 0 dimensions unless that says how many.
std::optional<frontend::SyclLaunch> declared_launch(nanobind::handle signature);

/// `known`, completed by what the text of `kernel` implies: the dimensions that it names, and work-groups unless it
/// takes an `Item`.
frontend::SyclLaunch implied_launch(nanobind::handle kernel, std::span<const Type> types,
                                    std::optional<frontend::SyclLaunch> known, const Enumerations& enumerations);

/// The names of an overload's types, after that of its index space.
std::vector<std::string> signature_words(std::span<const Type> types, const std::optional<frontend::SyclLaunch>& sycl);

}  // namespace lanewise::bindings
