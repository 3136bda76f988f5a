// A kernel with several signatures, and the choice among them.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lanewise/kernel.h"

namespace lanewise::runtime {

Type type_of(const Argument& argument);
/// "(float32[::1], int64)"
std::string describe(std::span<const Type> signature);

class Overloads {
 public:
  /// Types a kernel that declares no signatures.
  using Typer = std::function<Kernel(const std::vector<Type>&)>;

  /// Each of `typed` has one signature. With a `typer`, arguments are never converted: new types get a new signature.
  Overloads(std::string name, std::vector<Kernel> typed, Typer typer = {});

  const std::string& name() const { return name_; }
  std::vector<Kernel> typed() const;
  /// Throws `LaunchError` if no signature fits. The kernel lasts as long as this does.
  Kernel choose(std::span<const Argument> arguments);

 private:
  std::optional<Kernel> best_for(std::span<const Argument> arguments) const;

  std::string name_;
  Typer typer_;
  mutable std::mutex mutex_;
  std::vector<Kernel> typed_;
};

}  // namespace lanewise::runtime
