#include "backends/cuda/nvrtc.h"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "lanewise/error.h"
#include "support/settings.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace lanewise::cuda {
namespace {

constexpr int kMajors[] = {13, 12};
constexpr int kOldestNvrtc = 1200;
constexpr int kOutOfMemory = 1, kCompilationFailed = 6, kBuiltinsFailed = 7;

/// For a program with no Python in it: where pip put this library's package, and so NVIDIA's too.
std::vector<std::string> own_package_folders() {
  Dl_info self = {};
  if (dladdr(kMajors, &self) == 0 || self.dli_fname == nullptr) return {};
  const std::string_view library = self.dli_fname;
  return {cat(library.substr(0, library.rfind('/') + 1), "..")};
}

struct Search {
  std::mutex mutex;
  std::vector<std::string> package_folders = own_package_folders();
  std::map<std::string, std::unique_ptr<Nvrtc>> opened;
};

/// Never destroyed, since other threads may compile while the process exits.
Search& search() {
  static auto* const instance = new Search;
  return *instance;
}

std::vector<std::string> candidates(int major, const std::vector<std::string>& package_folders) {
  const std::string file = cat("libnvrtc.so.", major);
  std::vector<std::string> paths;
  for (const std::string& folder : package_folders) {
    paths.push_back(cat(folder, "/nvidia/", major == 12 ? "cuda_nvrtc" : cat("cu", major), "/lib/", file));
  }
  for (const std::string& root : settings::cuda_roots()) {
    paths.insert(paths.end(), {cat(root, "/lib64/", file), cat(root, "/lib/", file)});
  }
  paths.insert(paths.end(), {file, cat("/usr/local/cuda/lib64/", file), cat("/opt/cuda/lib64/", file)});
  return paths;
}

/// CUDA 13 dropped the GPUs before Turing.
std::string how_to_install(int architecture, int driver_major) {
  return driver_major == 12 || architecture < 75 ? "pip install nvidia-cuda-nvrtc-cu12"
                                                 : "pip install 'lanewise[cuda]'";
}

}  // namespace

void set_package_folders(std::vector<std::string> folders) {
  const std::scoped_lock lock(search().mutex);
  search().package_folders = std::move(folders);
}

const Nvrtc* Nvrtc::open(const std::string& path) {
  std::unique_ptr<Nvrtc>& kept = search().opened[path];
  if (kept) return kept.get();
  const SharedLibrary library(path);
  Nvrtc nvrtc;
  int (*get_version)(int*, int*) = nullptr;
  int (*count_architectures)(int*) = nullptr;
  int (*list_architectures)(int*) = nullptr;
  const bool is_complete =
      library && library.bind(get_version, "nvrtcVersion") &&
      library.bind(nvrtc.error_string_, "nvrtcGetErrorString") &&
      library.bind(count_architectures, "nvrtcGetNumSupportedArchs") &&
      library.bind(list_architectures, "nvrtcGetSupportedArchs") && library.bind(nvrtc.create_, "nvrtcCreateProgram") &&
      library.bind(nvrtc.destroy_, "nvrtcDestroyProgram") && library.bind(nvrtc.compile_, "nvrtcCompileProgram") &&
      library.bind(nvrtc.log_.size, "nvrtcGetProgramLogSize") && library.bind(nvrtc.log_.get, "nvrtcGetProgramLog") &&
      library.bind(nvrtc.ptx_.size, "nvrtcGetPTXSize") && library.bind(nvrtc.ptx_.get, "nvrtcGetPTX") &&
      library.bind(nvrtc.cubin_.size, "nvrtcGetCUBINSize") && library.bind(nvrtc.cubin_.get, "nvrtcGetCUBIN");
  if (!is_complete) return nullptr;

  int major = 0;
  int minor = 0;
  int count = 0;
  nvrtc.check(get_version(&major, &minor));
  nvrtc.version_ = 100 * major + minor;
  nvrtc.check(count_architectures(&count));
  nvrtc.architectures_.resize(count);
  nvrtc.check(list_architectures(nvrtc.architectures_.data()));
  std::ranges::sort(nvrtc.architectures_);
  // NVRTC opens this by its bare name, which the loader finds only if it is on its path or open already.
  const SharedLibrary builtins(cat(path.substr(0, path.rfind('/') + 1), "libnvrtc-builtins.so.", major, '.', minor));
  kept = std::make_unique<Nvrtc>(std::move(nvrtc));
  return kept.get();
}

std::string Nvrtc::unfitness(int architecture, int driver_major) const {
  const std::string name = cat("NVRTC ", version_ / 100, '.', version_ % 100);
  if (version_ < kOldestNvrtc) return name + " is too old";
  if (version_ / 100 > driver_major) return cat(name, " is too new for a driver of CUDA ", driver_major);
  if (architectures_.empty() || architectures_.front() > architecture) {
    return cat(name, " cannot compile for a GPU of compute capability ", architecture / 10, '.', architecture % 10);
  }
  return "";
}

const Nvrtc& Nvrtc::find(int architecture, int driver_major) {
  const std::scoped_lock lock(search().mutex);
  const std::string install = how_to_install(architecture, driver_major);
  if (const std::string path = settings::nvrtc(); !path.empty()) {
    const Nvrtc* nvrtc = open(path);
    const std::string problem = nvrtc != nullptr ? nvrtc->unfitness(architecture, driver_major) : "";
    if (nvrtc != nullptr && problem.empty()) return *nvrtc;
    throw DeviceError(cat("LANEWISE_NVRTC is '", path, nvrtc != nullptr ? "', but " + problem : "', which is not NVRTC",
                          "\nhelp: name another libnvrtc.so, or unset it and ", install));
  }
  for (const int major : kMajors) {
    if (major > driver_major) continue;
    for (const std::string& path : candidates(major, search().package_folders)) {
      const Nvrtc* nvrtc = open(path);
      if (nvrtc != nullptr && nvrtc->unfitness(architecture, driver_major).empty()) return *nvrtc;
    }
  }
  throw DeviceError(
      cat("NVRTC, the compiler for CUDA kernels, was not found in a version that suits this GPU and its "
          "driver\nhelp: ",
          install, ", set CUDA_HOME to a toolkit, or set LANEWISE_DEVICE=cpu"));
}

Nvrtc::Compiled Nvrtc::compile(const std::string& source, const std::string& name, int architecture,
                               std::vector<std::string> options, Output output) const {
  const auto newer = std::upper_bound(architectures_.begin(), architectures_.end(), architecture);
  const int known = newer == architectures_.begin() ? architecture : *std::prev(newer);
  const bool to_cubin = output == Output::Loadable && known == architecture;
  options.push_back(cat("--gpu-architecture=", to_cubin ? "sm_" : "compute_", known));
  if (version_ >= 1204) options.emplace_back("--minimal");
  if (version_ >= 1209) options.emplace_back("--no-cache");  // We have our own, and NVRTC's would start the driver.
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());

  Handle program = nullptr;
  check(create_(&program, source.c_str(), name.c_str(), 0, nullptr, nullptr));
  const std::unique_ptr<Handle, int (*)(Handle*)> owner(&program, destroy_);
  const int result = compile_(program, static_cast<int>(arguments.size()), arguments.data());
  if (result == kCompilationFailed) return {false, "", read(program, log_)};
  if (result != 0) check(result, read(program, log_));
  return {true, read(program, to_cubin ? cubin_ : ptx_), read(program, log_)};
}

std::string Nvrtc::read(Handle program, const Text& text) const {
  size_t size = 0;
  check(text.size(program, &size));
  std::string bytes(size, '\0');
  check(text.get(program, bytes.data()));
  if (&text != &cubin_) bytes.erase(std::min(bytes.find('\0'), size));
  return bytes;
}

void Nvrtc::check(int result, const std::string& log) const {
  if (result == 0) return;
  const char* help = result == kOutOfMemory      ? "delete host arrays that are no longer needed"
                     : result == kBuiltinsFailed ? "libnvrtc-builtins must lie beside libnvrtc; install NVRTC again"
                                                 : "try another version of NVRTC, or set LANEWISE_DEVICE=cpu";
  throw DeviceError(cat("NVRTC failed: ", error_string_(result), log.empty() ? "" : "\n", log, "\nhelp: ", help));
}

}  // namespace lanewise::cuda
