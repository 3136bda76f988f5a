// What the front end guarantees of a module, checked for one that came from a file.
#pragma once

#include <stdexcept>

#include "ir/module.h"

namespace lanewise::saved {

/// What is wrong with a file's contents, without the file's name.
class Invalid : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws `Invalid` unless every pass and code generator can take `module`. `ir::verify` looks for the mistakes that a
/// pass might make, and trusts the rest; this trusts nothing.
void validate(const ir::Module& module);

}  // namespace lanewise::saved
