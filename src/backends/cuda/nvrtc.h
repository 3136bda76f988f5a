// NVIDIA's run-time compiler, found in its wheels or in a toolkit.
#pragma once

#include <string>
#include <vector>

namespace lanewise::cuda {

/// Folders that may hold NVIDIA's wheels, such as Python's `sys.path`. They are searched first.
void set_package_folders(std::vector<std::string> folders);

class Nvrtc {
 public:
  enum class Output { Ptx, Loadable };

  struct Compiled {
    bool succeeded;
    std::string code, log;
  };

  /// The newest that can compile for `architecture` (90 for sm_90) and a driver for CUDA `driver_major`. LANEWISE_NVRTC
  /// may name its file. Throws `DeviceError` if there is none.
  static const Nvrtc& find(int architecture, int driver_major);

  /// Such as 1209 for 12.9.
  int version() const { return version_; }

  /// What is `Loadable` is a cubin, or PTX if the GPU is newer than this compiler.
  Compiled compile(const std::string& source, const std::string& name, int architecture,
                   std::vector<std::string> options, Output output) const;

 private:
  using Handle = struct Opaque*;

  /// One of the compiler's results.
  struct Text {
    int (*size)(Handle, size_t*) = nullptr;
    int (*get)(Handle, char*) = nullptr;
  };

  /// Null if `path` is no NVRTC.
  static const Nvrtc* open(const std::string& path);
  std::string read(Handle program, const Text& text) const;
  void check(int result, const std::string& log = "") const;
  /// Why it will not do, or nothing.
  std::string unfitness(int architecture, int driver_major) const;

  int version_ = 0;
  std::vector<int> architectures_;  ///< Ascending.
  int (*create_)(Handle*, const char*, const char*, int, const char* const*, const char* const*) = nullptr;
  int (*destroy_)(Handle*) = nullptr;
  int (*compile_)(Handle, int, const char* const*) = nullptr;
  const char* (*error_string_)(int) = nullptr;
  Text log_, ptx_, cubin_;
};

}  // namespace lanewise::cuda
