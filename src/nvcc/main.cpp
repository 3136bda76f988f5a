// lanewise-nvcc: takes nvcc's command line, and builds programs whose kernels run on the twin. See docs/cuda-cpp.md.
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Signals.h>

#include <csignal>
#include <iostream>

#include "nvcc/build.h"
#include "nvcc/options.h"
#include "nvcc/system.h"
#include "nvcc/toolchain.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::nvcc {
namespace {

/// Build systems know nvcc by the second line, and read the release from the third.
std::string version() {
  const std::string release = cat(kCudaMajor, '.', kCudaMinor);
  return cat("lanewise-nvcc " LANEWISE_VERSION ", which is not NVIDIA's, stands in for\n",
             "nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release ", release, ", V", release,
             ".0\n");
}

void serve_command_line(const Words& given) {
  Words words = split_words(settings::of_compilers("NVCC_PREPEND_FLAGS"));
  append(words, given);
  append(words, split_words(settings::of_compilers("NVCC_APPEND_FLAGS")));
  Request request = read_command_line(words);
  switch (request.goal) {
    case Goal::Version: std::cout << version(); break;
    case Goal::Help: std::cout << kUsage; break;
    case Goal::Home: std::cout << toolkit_folder().string() << '\n'; break;
    case Goal::Architectures:
    case Goal::GpuCodes:
      for (const int number : kListedArchitectures)
        std::cout << (request.goal == Goal::GpuCodes ? "sm_" : "compute_") << number << '\n';
      break;
    default: forget_other_toolkits(request); build(request);
  }
}

}  // namespace
}  // namespace lanewise::nvcc

int main(int count, char** words) {
  llvm::sys::PrintStackTraceOnErrorSignal(words[0]);
  // A parent that ignores this signal would hide how each child ended.
  std::signal(SIGCHLD, SIG_DFL);
  return lanewise::nvcc::reporting_errors([&] { lanewise::nvcc::serve_command_line({words + 1, words + count}); });
}
