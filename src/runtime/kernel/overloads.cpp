#include "runtime/kernel/overloads.h"

#include <utility>

#include "runtime/kernel/kernel_state.h"
#include "support/text.h"

namespace lanewise::runtime {

Type type_of(const Argument& argument) {
  const auto* array = std::get_if<Array>(&argument);
  return array != nullptr ? Type(array->type()) : Type(std::get<Number>(argument).type);
}

std::string describe(std::span<const Type> signature) {
  return cat('(', join(signature, ", ", [](const Type& type) { return to_string(type); }), ')');
}

Overloads::Overloads(std::string name, std::vector<Kernel> typed, Typer typer)
    : name_(std::move(name)), typer_(std::move(typer)), typed_(std::move(typed)) {}

std::vector<Kernel> Overloads::typed() const {
  const std::lock_guard lock(mutex_);
  return typed_;
}

std::optional<Kernel> Overloads::best_for(std::span<const Argument> arguments) const {
  const std::lock_guard lock(mutex_);
  const Kernel* best = ir::nearest(typed_, [&](const Kernel& kernel) {
    const std::optional<ir::Fit> fit = kernel.state().fit_of(arguments);
    return typer_ && fit && !fit->is_exact() ? std::nullopt : fit;
  });
  return best != nullptr ? std::optional(*best) : std::nullopt;
}

Kernel Overloads::choose(std::span<const Argument> arguments) {
  if (std::optional<Kernel> best = best_for(arguments)) return std::move(*best);
  std::vector<Type> given;
  for (const Argument& argument : arguments) given.push_back(type_of(argument));
  if (!typer_) {
    const auto show = [](const Kernel& kernel) { return describe(kernel.argument_types()); };
    throw LaunchError(cat("kernel ", name_, " takes ", join(typed(), " or ", show), ", but got ", describe(given)));
  }
  // Without the lock, because typing takes an interpreter's.
  Kernel kernel = typer_(given);
  const std::lock_guard lock(mutex_);
  for (const Kernel& known : typed_) {
    if (&known.state() == &kernel.state()) return kernel;
  }
  return typed_.emplace_back(std::move(kernel));
}

}  // namespace lanewise::runtime
