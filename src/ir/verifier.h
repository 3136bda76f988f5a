// The rules of the IR. Neither function trusts anything about the module, so both can take one from a file.
#pragma once

#include <string>

#include "ir/module.h"
#include "lanewise/error.h"

namespace lanewise::ir {

/// `what()` is the whole diagnostic, with the user's line.
class InvalidModule : public Error {
 public:
  InvalidModule(const std::string& message, std::string problem) : Error(message), problem_(std::move(problem)) {}
  /// The broken rule alone.
  const std::string& problem() const { return problem_; }

 private:
  std::string problem_;
};

/// Throws `InvalidModule` unless `module` keeps the rules that hold before and after every pass: whatever it names
/// exists, each operation fits its signature, and each jump has a place to go.
void verify(const Module& module);

/// Besides those, the rules for what a front end hands over, which passes may rely on and later break: the inputs are
/// the words of the arguments, offsets are int64, locals fit their types, and nothing is inlined or instrumented.
void verify_front_end_output(const Module& module);

}  // namespace lanewise::ir
