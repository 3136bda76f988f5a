// What a tool has found in a CUDA C++ program, on its way to the command that started it.
//
// The command names a folder in the environment, and each process leaves a file there.
#pragma once

#include <string>
#include <string_view>

#include "checker/checker.h"
#include "inspector/profile.h"

namespace lanewise::relay {

struct Inspection {
  inspector::Counts counts;
  inspector::Verdict verdict;
};

std::string pack(const checker::Checker::Results& results);
std::string pack(const Inspection& inspection);

/// These throw `Error` if another release has packed the bytes.
checker::Checker::Results unpack_check(std::string_view bytes);
/// Adds them to those of other processes.
void unpack_inspection(std::string_view bytes, Inspection& all);

/// What every such file starts with, and the rest of one.
std::string heading();
std::string_view without_heading(std::string_view bytes);

}  // namespace lanewise::relay
