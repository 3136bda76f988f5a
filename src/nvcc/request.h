// What one command line of nvcc asks for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lanewise::nvcc {

using Words = std::vector<std::string>;

inline void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

/// Where the work stops.
enum class Goal : uint8_t {
  Program,
  Archive,
  DeviceLink,
  Objects,
  Image,  ///< The device code alone, as `cuModuleLoad` and Python read it.
  Ir,
  Preprocessed,
  Dependencies,
  Version,
  Help,
  Home,
  Architectures,
  GpuCodes,
};

/// A GPU's compute capability, as in `sm_90a`.
struct Architecture {
  int number;
  std::string suffix = {};
};

struct Request {
  Goal goal = Goal::Program;
  /// Files, and among them in their order the `-l` options and the linker's own.
  struct Input {
    std::string word;
    bool is_file;
  };
  std::vector<Input> inputs;
  std::string output, output_folder, image_suffix = ".fatbin";
  std::string language;  ///< Of every source, whatever its name ends in.

  std::string host_compiler;
  Words preprocessor_options;  ///< In GCC's spelling, as are the next three.
  Words dependency_options;
  Words host_options;
  Words code_options;  ///< Those that are for compiling only.
  std::string standard;
  Words library_folders;
  std::string runtime = "static";
  bool is_shared = false;

  std::vector<Architecture> architectures;
  bool is_relocatable = false, links_device_code = true;
  std::string exported;               ///< The one device function that the image is for, which Python links.
  bool has_device_debugging = false;  ///< Even `Goal::Image` gets the builds for the debugger.
  bool fast_math = false, fuses_products = true;
  Words cuda_macros;  ///< The `-D` options that only CUDA sources get.

  bool is_verbose = false, is_dry_run = false;
  bool keeps_files = false;
  std::string kept_folder;
  bool runs = false;
  Words run_arguments;

  /// The value of `__CUDA_ARCH__` is the one that a GPU like the twin would pick from those that were asked for.
  Architecture architecture() const;
};

/// Throws `Error` at an option that nvcc does not have, or that means nothing here.
Request read_command_line(const Words& given);

/// As a shell would split it.
Words split_words(const std::string& text);

extern const char* const kUsage;

}  // namespace lanewise::nvcc
