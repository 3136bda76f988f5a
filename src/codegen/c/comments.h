// The comments and blank lines of Python functions, which no syntax tree keeps.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "codegen/c/writer.h"
#include "ir/source.h"

namespace lanewise::c {

/// Hands each comment to a writer once, just before the code that it is about.
class Comments {
 public:
  /// With no sources it has nothing to say.
  Comments(std::span<const ir::Source> sources, Writer& writer) : sources_(sources), writer_(writer) {}

  /// Writes all that is left up to the end of `span`.
  void reach(const ir::Span& span);
  /// For code that is printed out of turn: writes only the comments on its lines and directly above them.
  void pick(const ir::Span& span);
  /// Writes the rest of the function that `span` is in.
  void finish(const ir::Span& span);

 private:
  struct Note {
    std::string text;  ///< Without the `#`.
    enum class Kind : uint8_t { Blank, Alone, AfterCode } kind;
  };
  using Notes = std::map<uint32_t, Note>;  ///< By line.

  static Notes scan(const ir::Source& source);
  Notes* notes_of(const ir::Span& span);
  void write(Notes& notes, uint32_t first, const ir::Span& span);

  std::span<const ir::Source> sources_;
  Writer& writer_;
  std::map<uint32_t, Notes> left_;  ///< By source.
};

}  // namespace lanewise::c
