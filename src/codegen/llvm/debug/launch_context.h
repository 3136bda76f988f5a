// What the program that made a launch can tell a debugger.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/module.h"

#pragma GCC visibility push(default)

namespace lanewise {

struct HostFrame {
  std::string function, file;
  int line;
  auto operator<=>(const HostFrame&) const = default;
};

/// A kernel whose body only gives an expression's value to `result`.
struct LoweredExpression {
  ir::Module module;
  ir::Local result;
  std::vector<size_t> variables;  ///< For each of its own arguments, which of those on offer it is.
  /// The arguments after those are captured arrays: the address, the extents and the strides in bytes of each.
  std::vector<uint64_t> captured_words;
};

class LaunchContext {
 public:
  struct Variable {
    std::string name;
    Type type;
  };

  virtual ~LaunchContext() = default;

  /// Those that led to the launch, innermost first.
  virtual const std::vector<HostFrame>& frames() const = 0;
  /// Writes out what kernels have printed, which would otherwise wait for a thread that the debugger has stopped.
  virtual void show_prints() const noexcept = 0;
  /// Types `text` as if it stood in `function` of the launch's `module`. Throws `Error`. It is called on a worker.
  virtual LoweredExpression lower(const std::string& text, const ir::Module& module, const ir::Function& function,
                                  std::span<const Variable> variables) const = 0;
};

}  // namespace lanewise

#pragma GCC visibility pop
