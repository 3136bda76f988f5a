// The command lines of the tools that do the work: Clang, which is inside this program, and the host's compiler.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "nvcc/request.h"
#include "nvcc/system.h"

namespace lanewise::nvcc {

/// The release of CUDA that lanewise stands in for.
inline constexpr int kCudaMajor = 12, kCudaMinor = 8;

enum class Side : uint8_t { Host, Device };

/// The folder that holds this program's `bin`, beside `include` and `lib64`.
std::filesystem::path toolkit_folder();

/// Takes the folders of any other CUDA toolkit out of the request, and out of the search paths in the environment.
void forget_other_toolkits(Request& request);

class Toolchain {
 public:
  Toolchain(const Request& request, Scratch& scratch);

  /// For Clang's driver, without the files or the action.
  Words clang_command(Side side);
  /// For a file of "c" or "c++", without the files or the action.
  Words host_command(const std::string& language) const;
  /// `inputs` are objects, libraries and the linker's options.
  Words link_command(const Words& inputs, const std::string& output) const;

  /// The variables that `nvcc -v` prints, from which build systems learn where the toolkit is.
  std::string settings() const;

 private:
  /// The options that give Clang our headers, and those of the host's compiler.
  const Words& system_headers();
  /// Those of `-Xcompiler`, as Clang can take them.
  Words host_options_for_clang();

  const Request& request_;
  Scratch& scratch_;
  std::filesystem::path toolkit_ = toolkit_folder();
  std::string compiler_;
  std::optional<Words> system_headers_;
};

}  // namespace lanewise::nvcc
