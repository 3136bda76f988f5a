// Clang's source locations as the IR's spans.
#pragma once

#include <clang/AST/Decl.h>

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "ir/source.h"

namespace lanewise::frontend::cuda {

/// As in C++, with its scopes and template arguments.
std::string full_name(const clang::NamedDecl& declaration);
/// "cub::" or "thrust::" for what is declared in the headers of those libraries, and else empty.
std::string_view library_of(const clang::Decl& declaration);

class Sources {
 public:
  explicit Sources(std::vector<ir::Source>& sources) : sources_(sources) { sources_.emplace_back(); }

  /// For code of `owner`. A macro counts where it is used. In a system header it is nowhere, unless that is a kernel's
  /// own code, so that the user's call can take its place.
  ir::Span span_of(const clang::NamedDecl& owner, clang::SourceRange range);

 private:
  std::vector<ir::Source>& sources_;
  /// By owner and, for code outside the owner's own text, by file and line.
  std::map<std::tuple<const clang::NamedDecl*, std::string, unsigned>, uint32_t> numbers_;
};

}  // namespace lanewise::frontend::cuda
