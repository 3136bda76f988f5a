// What the host's launchers have in common: their parameters, which follow from a kernel's signature alone, and the
// limits within which the kernel's 32-bit indices hold.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/c/file.h"
#include "codegen/c/writer.h"
#include "emit/emit.h"

namespace lanewise::emit {

/// One word of a kernel's arguments.
struct Word {
  std::string name;
  Scalar type;  ///< Of the launcher's parameter; of what it points to, for an array.
  bool is_array = false, is_written = false;
  bool is_parameter = true;  ///< The strides of a contiguous array are not.
  std::string value = name;  ///< What the kernel is given.
};

/// A printed kernel, and what its launcher must know.
struct Launcher {
  std::string name, kernel_name;
  ir::Module module;  ///< As printed.
  c::Signature signature;
  std::vector<Word> words;
  std::vector<std::string> spans;  ///< For each array that could be too large, its size as a double.
  bool has_dynamic_shared = false;

  /// The docstring, and the types that the parameters stand for.
  void describe(c::Writer& writer) const;
  /// `launch_name(before..., parameters..., after...)`. `type_of` spells a word's type.
  std::string declarator(std::vector<std::string> before, const std::function<std::string(const Word&)>& type_of,
                         const std::vector<std::string>& after) const;
  /// Returns `refusal` from the launcher if the launch is too large. `excesses` are the language's own conditions.
  void check_limits(c::Writer& writer, std::vector<std::string> excesses, std::string_view refusal) const;
  /// Keeps compilers quiet about the parameters that neither the kernel nor the limits need.
  void mention_unused(c::Writer& writer) const;
};

using Prepare = std::function<ir::Module(ir::Module, const ir::Assumptions&)>;

/// Prints each kernel of the script into `file`, once for each of its signatures.
std::vector<Launcher> print_kernels(const Script& script, c::File& file, const Prepare& prepare);

/// The comment that starts each file.
void introduce(const Script& script, c::Writer& writer);

}  // namespace lanewise::emit
