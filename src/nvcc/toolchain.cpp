#include "nvcc/toolchain.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "lanewise/error.h"
#include "nvcc/clang.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::nvcc {

namespace fs = std::filesystem;

namespace {

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool holds_other_headers(const fs::path& folder) {
  const auto is_root = [](const fs::path& root) {
    return is_there(root / "cuda_runtime_api.h") && !is_there(root / "lanewise_device");
  };
  return is_root(folder) || (fs::path(folder / "").parent_path().filename() == "cccl" && is_root(folder / ".."));
}

bool holds_other_libraries(const fs::path& folder) {
  // Where a distribution or conda has put a toolkit among other libraries, ours come first in the search.
  const auto is_root = [](const fs::path& root) {
    return is_there(root / "libcudart_static.a") && is_there(root / "stubs") && !is_there(root / "libz.so.1");
  };
  return is_root(folder) || (is_there(folder / "libcuda.so") && is_root(folder / ".."));
}

void filter_variable(const char* name, bool (*is_other)(const fs::path&)) {
  std::istringstream given(settings::of_compilers(name));
  Words kept;
  bool has_other = false;
  for (std::string folder; std::getline(given, folder, ':');) {
    if (is_other(folder)) {
      has_other = true;
    } else {
      kept.push_back(folder);
    }
  }
  if (has_other) kept.empty() ? unsetenv(name) : setenv(name, join(kept, ":").c_str(), 1);
}

void filter_includes(Words& options) {
  Words kept;
  for (size_t at = 0; at < options.size(); ++at) {
    const std::string& option = options[at];
    if ((option == "-I" || option == "-isystem") && at + 1 < options.size()) {
      if (!holds_other_headers(options[++at])) append(kept, {option, options[at]});
    } else if (!option.starts_with("-I") || !holds_other_headers(option.substr(2))) {
      kept.push_back(option);
    }
  }
  options = kept;
}

/// Thrust, CUB and libcu++. Their package lies beside the toolkit, which in a checkout has a link to the packages.
fs::path cccl_folder() {
  const fs::path link = toolkit_folder() / "packages";
  return (is_there(link) ? link : toolkit_folder().parent_path()) / "nvidia/cu13/include/cccl";
}

Words version_macros() {
  return {"-D__NVCC__",
          cat("-D__CUDACC_VER_MAJOR__=", kCudaMajor),
          cat("-D__CUDACC_VER_MINOR__=", kCudaMinor),
          "-D__CUDACC_VER_BUILD__=0",
          cat("-D__CUDA_API_VER_MAJOR__=", kCudaMajor),
          cat("-D__CUDA_API_VER_MINOR__=", kCudaMinor),
          "-D__LANEWISE__"};
}

Words architecture_macros(const Request& request, Side side) {
  const auto [number, suffix] = request.architecture();
  std::set<int> all = {number * 10};
  for (const Architecture& each : request.architectures) all.insert(each.number * 10);
  Words macros = {"-D__CUDA_ARCH_LIST__=" + join(all, ",")};
  if (side == Side::Host) return macros;
  append(macros, {"-U__CUDA_ARCH__", cat("-D__CUDA_ARCH__=", number * 10)});
  if (!suffix.empty()) macros.push_back(cat("-D__CUDA_ARCH_FAMILY_SPECIFIC__=", number * 10));
  if (suffix == "a")
    append(macros, {cat("-D__CUDA_ARCH_SPECIFIC__=", number * 10), cat("-D__CUDA_ARCH_FEAT_SM", number, "_ALL")});
  return macros;
}

/// Clang refuses these, or warns of them, where nvcc and g++ are silent or only warn.
const Words kTolerated = {"-Wno-c++11-narrowing",
                          "-Wno-register",
                          "-Wno-deprecated-register",
                          "-Wno-reserved-user-defined-literal",
                          "-Wno-vla-cxx-extension",
                          "-Wno-enum-constexpr-conversion",
                          "-Wno-missing-template-arg-list-after-template-kw",
                          "-Wno-error=non-pod-varargs",
                          "-Wno-error=return-mismatch",
                          "-Wno-c99-designator",
                          "-Wno-unknown-pragmas",
                          "-Wno-unknown-attributes",
                          "-Wno-unknown-warning-option",
                          "-Wno-ignored-optimization-argument",
                          "-Wno-pass-failed",
                          "-Wno-cuda-compat",
                          "-Wno-unused-value",
                          "-Wno-parentheses",
                          "-Wno-dangling-else",
                          "-Wno-switch",
                          "-Wno-implicit-const-int-float-conversion",
                          "-Wno-literal-conversion",
                          "-Wno-absolute-value",
                          "-Xclang",
                          "-fcuda-allow-variadic-functions"};

}  // namespace

fs::path toolkit_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

void forget_other_toolkits(Request& request) {
  filter_includes(request.preprocessor_options);
  filter_includes(request.host_options);
  std::erase_if(request.library_folders, holds_other_libraries);
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) filter_variable(name, holds_other_headers);
  filter_variable("LIBRARY_PATH", holds_other_libraries);
}

Toolchain::Toolchain(const Request& request, Scratch& scratch) : request_(request), scratch_(scratch) {
  compiler_ = request.host_compiler.empty() ? settings::of_compilers("NVCC_CCBIN") : request.host_compiler;
  if (compiler_.empty() || is_there(compiler_ + "/.")) compiler_ = fs::path(compiler_) / "g++";
}

const Words& Toolchain::system_headers() {
  if (system_headers_) return *system_headers_;
  const std::string log = scratch_.file("folders.txt");
  const int status = status_of({compiler_, "-E", "-v", "-x", "c++", "/dev/null"}, log);
  const std::string said = read_file(log);
  if (status != 0) throw Error(cat(compiler_, " cannot compile C++:\n", said));
  // The words around the list are in the user's language. Its own lines are a space and a folder.
  Words library, system, compilers;
  std::istringstream lines(said);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(" /") || !is_there(line.substr(1) + "/.")) continue;
    const fs::path folder = fs::canonical(line.substr(1));
    const bool is_compilers = is_there(folder / "stdarg.h");
    (is_compilers ? compilers : compilers.empty() ? library : system).push_back(folder);
  }
  // Clang's own headers take the place of the compiler's.
  Words options;
  const Words ours = {toolkit_ / "include", toolkit_ / "include/lanewise_clang", cccl_folder(),
                      toolkit_ / "clang/include/cuda_wrappers"};
  for (const Words& part : {ours, library, {toolkit_ / "clang/include"}, system}) {
    for (const std::string& folder : part) append(options, {"-isystem", folder});
  }
  for (const std::string& folder : compilers) {
    if (is_there(folder + "/omp.h")) options.push_back(cat("-D__LANEWISE_OMP_H=\"", folder, "/omp.h\""));
  }
  return system_headers_.emplace(options);
}

Words Toolchain::host_options_for_clang() {
  Words options;
  for (const std::string& option : request_.host_options) {
    // Code that is clean for nvcc and g++ need not be for Clang.
    if (option.starts_with("-Werror") || option.starts_with("-pedantic")) continue;
    // These would leave the object in a form that only Clang's linker reads.
    if (option.starts_with("-flto") || option == "-ffat-lto-objects") continue;
    if (clang_knows(option)) {
      options.push_back(option);
    } else if (const int status = status_of({compiler_, option, "-fsyntax-only", "-x", "c++", "/dev/null"})) {
      throw Failed{status};
    }
  }
  return options;
}

Words Toolchain::clang_command(Side side) {
  Words command = {"-x",
                   "cuda",
                   "-nocudainc",
                   "-nocudalib",
                   "--cuda-path=/dev/null",
                   "--cuda-gpu-arch=sm_90",
                   "--no-offload-new-driver",
                   "-Xclang",
                   "-target-sdk-version=12.5",
                   "-nostdinc",
                   "-nobuiltininc",
                   "-Qunused-arguments",
                   "-D__CUDACC__",
                   "-D__NVCC_DIAG_PRAGMA_SUPPORT__",
                   "-include",
                   "cuda_runtime.h"};
  command.push_back("-std=" + (request_.standard.empty() ? "gnu++17" : request_.standard));
  if (request_.is_relocatable) append(command, {"-fgpu-rdc", "-D__CUDACC_RDC__"});
  if (request_.fast_math) command.emplace_back("-D__USE_FAST_MATH__");
  // Host code was written for g++, which makes less of an overflow or a missing `return` than Clang would.
  if (side == Side::Host) append(command, {"-fwrapv", "-fno-strict-return"});
  // The tools name the line of each call that host code makes.
  append(command, side == Side::Host ? Words{"--cuda-host-only", "-gline-tables-only", "-fno-optimize-sibling-calls"}
                                     : Words{"--cuda-device-only", "-w"});
  for (const Words& part : {version_macros(), architecture_macros(request_, side), request_.cuda_macros,
                            request_.preprocessor_options, request_.code_options, host_options_for_clang(), kTolerated})
    append(command, part);
  append(command, system_headers());
  // Both sides must see the same declarations, and Clang leaves OpenMP out of the device's.
  if (std::ranges::count(command, "-fopenmp") > 0) append(command, {"-U_OPENMP", "-D_OPENMP=201511"});
  return command;
}

Words Toolchain::host_command(const std::string& language) const {
  Words command = {compiler_, "-x", language};
  if (language == "c++" && !request_.standard.empty()) command.push_back("-std=" + request_.standard);
  for (const Words& part :
       {version_macros(), request_.preprocessor_options, request_.code_options, request_.host_options})
    append(command, part);
  append(command, {"-isystem", toolkit_ / "include", "-isystem", cccl_folder()});
  return command;
}

Words Toolchain::link_command(const Words& inputs, const std::string& output) const {
  Words command = {compiler_, "-o", output, cat("-L", (toolkit_ / "lib64").string())};
  if (request_.is_shared) command.emplace_back("-shared");
  for (const std::string& folder : request_.library_folders) command.push_back("-L" + folder);
  append(command, inputs);
  append(command, request_.host_options);
  if (request_.runtime != "none")
    append(command,
           {"-lcudadevrt", request_.runtime == "static" ? "-lcudart_static" : "-lcudart", "-lrt", "-lpthread", "-ldl"});
  if (compiler_.find("++") == std::string::npos) append(command, {"-lstdc++", "-lm"});
  return command;
}

std::string Toolchain::settings() const {
  const std::string top = toolkit_;
  return cat("#$ TOP=", top, "\n#$ NVVMIR_LIBRARY_DIR=", top,
             "/nvvm/libdevice\n#$ INCLUDES=", shown({cat("-I", top, "/include")}),
             "\n#$ LIBRARIES=", shown({cat("-L", top, "/lib64")}), '\n');
}

}  // namespace lanewise::nvcc
