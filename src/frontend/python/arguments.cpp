#include "frontend/python/arguments.h"

#include <algorithm>

#include "support/text.h"

namespace lanewise::frontend {

using syntax::Parameter;

std::vector<std::optional<Argument>> match_arguments(Builder& builder, const std::string& function,
                                                     std::span<const Parameter> parameters,
                                                     std::vector<Argument> arguments) {
  const std::string usage = cat("it is called as ", function, '(',
                                join(parameters, ", ",
                                     [](const Parameter& parameter) {
                                       return cat(parameter.kind == Parameter::Kind::Rest ? "*" : "", parameter.name,
                                                  parameter.has_default ? "=..." : "");
                                     }),
                                ')');
  const auto positional = static_cast<size_t>(std::count_if(
      parameters.begin(), parameters.end(), [](const Parameter& p) { return p.kind == Parameter::Kind::Positional; }));
  const auto keywords =
      std::find_if(arguments.begin(), arguments.end(), [](const Argument& a) { return !a.keyword.empty(); });
  const auto given = static_cast<size_t>(keywords - arguments.begin());

  std::vector<std::optional<Argument>> matched(parameters.size());
  std::vector<Value> rest;
  for (size_t k = 0; k < given; ++k) {
    if (k < positional) {
      matched[k] = std::move(arguments[k]);
    } else {
      rest.push_back(std::move(arguments[k].value));
    }
  }
  if (positional < parameters.size() && parameters[positional].kind == Parameter::Kind::Rest) {
    matched[positional] = Argument{tuple(std::move(rest)), builder.focus.span};
  } else if (!rest.empty()) {
    builder.fail(cat(function, "() takes ", counted(positional, "argument"), ", but ", given,
                     given == 1 ? " was" : " were", " given"),
                 usage);
  }

  std::vector<std::string> names;
  for (const Parameter& parameter : parameters)
    names.push_back(parameter.kind == Parameter::Kind::Rest ? "" : parameter.name);
  for (auto argument = keywords; argument != arguments.end(); ++argument) {
    const auto k = static_cast<size_t>(std::find(names.begin(), names.end(), argument->keyword) - names.begin());
    if (k == names.size()) {
      const std::string help = suggest(argument->keyword, names);
      throw Failure({cat(function, "() has no parameter '", argument->keyword, '\''),
                     argument->span,
                     {},
                     help.empty() ? usage : help});
    }
    if (matched[k])
      throw Failure({cat(function, "() got two values for '", names[k], '\''), argument->span, {}, usage});
    matched[k] = std::move(*argument);
  }
  for (size_t k = 0; k < parameters.size(); ++k) {
    if (!matched[k] && !parameters[k].has_default)
      builder.fail(cat(function, "() is missing its argument '", names[k], '\''), usage);
  }
  return matched;
}

}  // namespace lanewise::frontend
