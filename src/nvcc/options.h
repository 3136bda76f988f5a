// The table of nvcc's options.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "nvcc/request.h"

namespace lanewise::nvcc {

struct Option {
  enum class Takes : uint8_t {
    Nothing,
    Value,
    List,  ///< Values with commas between them. Each is applied alone.
  };

  std::string_view long_name, short_name;  ///< After two dashes, and after one.
  Takes takes = Takes::Nothing;
  /// Empty for an option that only tunes code for a GPU, or nvcc's own work.
  std::function<void(Request&, const std::string& value)> apply = {};
};

std::span<const Option> all_options();

/// The compute capabilities that `--list-gpu-arch` prints, and the twin's own.
inline constexpr int kListedArchitectures[] = {75, 80, 86, 87, 89, 90, 100, 120};
inline constexpr int kTwinArchitecture = 90;

}  // namespace lanewise::nvcc
