// Python's names as C identifiers.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/c/library.h"
#include "ir/module.h"

namespace lanewise::c {

/// Whether `word` is in a list with a space on both sides of each word.
bool has_word(std::string_view words, std::string_view word);

/// Whether `name` is one of the `elements`, a list as for `has_word`, followed by a number: "float4".
bool is_vector_type(std::string_view elements, std::string_view name);

/// Whether C's headers may have taken the name, as they have `INT_MAX` and `M_PI`.
bool looks_like_c_macro(std::string_view name);

/// The names in nested scopes, starting at file scope. No name hides another that the printed code may use.
class Names {
 public:
  explicit Names(const Library& library) : library_(library) {}

  /// Keeps variables from hiding the maths functions that `module` calls.
  void reserve_functions(const ir::Module& module);

  /// A new identifier in the innermost scope, as close to `wanted` as can be.
  std::string declare(std::string_view wanted);

  void open_scope() { scopes_.emplace_back(); }
  void close_scope();

 private:
  struct Declared {
    std::string name, stem;
    int earlier_number;
  };

  bool is_free(const std::string& name) const;

  const Library& library_;
  std::set<std::string> visible_;
  std::map<std::string, int> last_numbers_;    ///< By stem. All lower ones are taken too.
  std::vector<std::vector<Declared>> scopes_;  ///< Empty at file scope.
};

}  // namespace lanewise::c
