// Prints Clang's errors and warnings, with advice and without the insides of the system's headers.
#pragma once

#include <memory>

namespace clang {
class DiagnosticConsumer;
class DiagnosticOptions;
}  // namespace clang
namespace llvm {
class raw_ostream;
}

namespace lanewise::nvcc {

/// Each message waits for its notes, so the last is printed only by `finish()` or at the end of the source file.
std::unique_ptr<clang::DiagnosticConsumer> make_printer(llvm::raw_ostream& out, clang::DiagnosticOptions& options);

}  // namespace lanewise::nvcc
