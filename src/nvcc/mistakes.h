// Plain words for the mistakes that newcomers to CUDA make, where Clang's are about overloads and candidates.
#pragma once

#include <optional>
#include <string>

namespace lanewise::nvcc {

/// What Clang has said of one mistake.
struct Complaint {
  std::string message;
  std::string notes;  ///< One on each line.
  std::string line;   ///< Of the source.
};

struct Explanation {
  std::string message;  ///< Clang's own, if that is plain.
  std::string help;
};

std::optional<Explanation> explain(const Complaint& complaint);

}  // namespace lanewise::nvcc
