// One file of C, which may hold several kernels.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "codegen/c/library.h"
#include "codegen/c/names.h"
#include "codegen/c/printer.h"

namespace lanewise::c {

struct Unit;

enum class Reader : uint8_t {
  Runtime,
  Person,  ///< Gets Python's comments too. An array is one parameter in every dialect.
};

/// Kernels share the helpers, constant arrays and device functions that come out the same.
class File {
 public:
  File(const Dialect& dialect, Reader for_reader) : reader(for_reader), library(dialect), names(library) {}

  /// `name` is from `names`. The module is as for `print`.
  Signature add(const ir::Module& module, const ir::Assumptions& assumptions, const std::string& name);

  std::string text() const { return library.definitions() + text_; }

  const Reader reader;
  Library library;
  Names names;
  int64_t constant_bytes = 0;  ///< Declared so far.

 private:
  struct Printed {
    std::string name, result_type, text;
  };

  void add_array(Unit& unit, ir::BufferId id);
  void add_function(Unit& unit, ir::FunctionId id);

  std::string text_;
  std::multimap<std::string, Printed> functions_;  ///< By their names in Python.
  std::map<std::string, std::string> constants_;   ///< The name of each, by all that defines it.
};

}  // namespace lanewise::c
