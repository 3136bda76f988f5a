// Clang, run inside this process.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/cuda/lower.h"
#include "nvcc/request.h"

namespace lanewise::nvcc {

bool clang_knows(const std::string& option);

/// What Clang's driver would hand to its compiler for `command`, which must need one run of it.
Words compiler_arguments(const Words& command);

struct Outcome {
  bool succeeded;
  std::string messages;
};

/// Compiles or preprocesses. `unit_name` tells apart relocatable objects whose sources have one name.
Outcome run_clang(const Words& arguments, const std::string& unit_name = {});

/// All that it takes to parse a source's device code again, anywhere.
struct Snapshot {
  struct File {
    std::string path, contents;
    std::string same_as;  ///< An earlier path of the same file, which has the contents.
  };

  Words arguments;
  std::string folder;
  std::vector<File> files;
};

// These print their errors and throw `Failed`. A syntax tree lives until the process ends.
clang::ASTContext* parse_device_code(const Words& arguments);
clang::ASTContext* parse_device_code(const Snapshot& snapshot);
Snapshot take_snapshot(const Words& arguments);

}  // namespace lanewise::nvcc
