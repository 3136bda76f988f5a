// Matches a call's arguments to a function's parameters, as Python does.
#pragma once

#include <optional>
#include <span>

#include "frontend/python/builder.h"

namespace lanewise::frontend {

/// One argument for each parameter: a tuple for `*rest`, and nothing where the default applies.
std::vector<std::optional<Argument>> match_arguments(Builder& builder, const std::string& function,
                                                     std::span<const syntax::Parameter> parameters,
                                                     std::vector<Argument> arguments);

}  // namespace lanewise::frontend
