#include "cudart/blas/openblas.h"

#include <filesystem>
#include <optional>

#include "lanewise/error.h"
#include "support/settings.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace lanewise::cudart::blas {
namespace {

struct OpenBlas {
  std::optional<SharedLibrary> library;
  std::string prefix, problem;
};

OpenBlas adopt_blas(const SharedLibrary& library, const std::string& prefix) {
  void (*set_threads)(int) = nullptr;
  const std::optional<int> threads = settings::threads();
  if (threads && library.bind(set_threads, (prefix + "openblas_set_num_threads").c_str())) set_threads(*threads);
  return {library, prefix};
}

/// The package scipy-openblas32 lies beside the toolkit, which in a checkout has a link to the packages instead.
const OpenBlas& open_blas() {
  static const OpenBlas& blas = *new OpenBlas([]() -> OpenBlas {
    Dl_info self;
    dladdr(reinterpret_cast<void*>(&why_no_blas), &self);
    const std::filesystem::path folder = std::filesystem::path(self.dli_fname).parent_path();
    for (const char* packages : {"../packages", "../.."}) {
      const SharedLibrary found(folder / packages / "scipy_openblas32/lib/libscipy_openblas.so");
      if (found) return adopt_blas(found, "scipy_");
    }
    if (SharedLibrary found("libopenblas.so.0"); found) return adopt_blas(found, "");
    return {.problem = "it needs OpenBLAS: run `pip install scipy-openblas32`, or install libopenblas.so.0"};
  }());
  return blas;
}

}  // namespace

const std::string& why_no_blas() { return open_blas().problem; }

void* blas_symbol(const std::string& name) {
  void* symbol = nullptr;
  if (!open_blas().library->bind(symbol, (open_blas().prefix + name).c_str())) {
    throw DeviceError(cat("this OpenBLAS lacks ", name));
  }
  return symbol;
}

}  // namespace lanewise::cudart::blas
