// The errors that lanewise raises.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace lanewise {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A kernel is not valid in the language. `what()` is the whole diagnostic, with the source excerpt.
class CompileError : public Error {
 public:
  CompileError(const std::string& message, std::string file, int line)
      : Error(message), file_(std::move(file)), line_(line) {}

  const std::string& file() const { return file_; }
  int line() const { return line_; }

 private:
  std::string file_;
  int line_;
};

/// A launch was refused before it changed any data.
class LaunchError : public Error {
 public:
  using Error::Error;
};

/// A device is missing, or failed while it worked.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace lanewise
