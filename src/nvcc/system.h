// Files and processes.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "nvcc/request.h"

namespace lanewise::nvcc {

/// Ends the run after a step that has already said what went wrong.
struct Failed {
  int status = 1;
};

/// Prints what `work` throws, and gives the status to exit with.
int reporting_errors(const std::function<void()>& work);

std::string read_file(const std::string& path);
/// The path "-" is the standard output.
void write_file(const std::string& path, std::string_view contents);

/// The command as a shell would read it.
std::string shown(const Words& command);
/// Its status. What it prints goes to the file `log`, if there is one.
int status_of(const Words& command, const std::string& log = {});

/// A folder that is removed at the end, or at an interrupt with the files that it has named.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  ~Scratch();

  /// A new path that ends in `name`.
  std::string file(const std::string& name);

 private:
  std::filesystem::path folder_;
  int count_ = 0;
};

/// Computes some bytes in a copy of this process, while this one goes on.
class Child {
 public:
  explicit Child(const std::function<std::string()>& work);
  Child(const Child&) = delete;
  ~Child();

  /// Reading this file waits for the bytes. It is empty if the work fails.
  std::string path() const;
  /// Waits for the end, and throws if the work failed.
  void finish();

 private:
  pid_t id_;
  int pipe_;
};

}  // namespace lanewise::nvcc
