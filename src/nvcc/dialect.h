// Makes Clang take what nvcc takes.
#pragma once

namespace clang {
class DiagnosticsEngine;
}

namespace lanewise::nvcc {

/// Lifts the errors after which Clang goes on to do what nvcc does.
void tolerate_nvccs_dialect(clang::DiagnosticsEngine& diagnostics);

}  // namespace lanewise::nvcc
