// Errors in a kernel, on their way to becoming a `CompileError`.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "ir/source.h"

namespace lanewise::frontend {

/// Kept as a diagnostic until the end, because better types may yet make it go away.
struct Failure : std::exception {
  explicit Failure(ir::Diagnostic cause, bool lacks_type = false)
      : diagnostic(std::move(cause)), lacks_type(lacks_type) {}
  const char* what() const noexcept override { return diagnostic.message.c_str(); }

  ir::Diagnostic diagnostic;
  bool lacks_type;  ///< Something has no type yet, which another failure may be the cause of.
};

/// "did you mean 'x'?" for the candidate nearest to `name`, or nothing if none is near.
std::string suggest(const std::string& name, const std::vector<std::string>& candidates);

/// "1 argument", "2 arguments".
std::string counted(size_t count, const std::string& singular, const std::string& plural = {});

}  // namespace lanewise::frontend
