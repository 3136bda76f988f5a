// What the checker reports.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "ir/index_space.h"
#include "ir/source.h"
#include "lanewise/types.h"

namespace lanewise {
struct Origin;
}

namespace lanewise::checker {

enum class Kind : uint8_t {
  OutOfBounds,
  Race,
  StreamRace,
  Uninitialized,
  BarrierDivergence,
  WarpMask,
  Deadlock,
  InvalidValue,
  HostRace,
  InvalidPointer,
  Misaligned,
  ApiError,
  Leak,
};

/// Such as "out-of-bounds".
std::string_view name_of(Kind kind);

/// Columns count characters from 1, and the end is past the last. They are 0 if only the line is known.
struct Location {
  std::string file, function;
  int line = 0, column = 0, end_column = 0;
};

/// One side of a finding: a thread at a line of a kernel, or the host at a copy.
struct Witness {
  Location location;
  std::vector<Location> callers;  ///< Innermost first.
  std::optional<Dim3> block, thread;
  std::string label;  ///< Such as "read by thread (3, 0, 0)".
};

/// The first occurrence stands for all at the same line or pair of lines.
struct Finding {
  Kind kind;
  bool is_note = false;  ///< Harmless.
  std::string message, help;
  std::optional<std::string> array;
  std::optional<std::vector<int64_t>> index;
  Witness first;
  std::optional<Witness> second;
  std::string excerpts;  ///< The lines of `text` between the message and the count.
  uint64_t count = 0;    ///< Of the threads' operations that went wrong.

  /// The whole diagnostic, without a final newline.
  std::string text() const;
};

/// A witness whose source text is still at hand.
struct Scene {
  std::span<const ir::Source> sources;  ///< Empty for the host.
  ir::Span span;
  std::span<const ir::Span> callers;
  const Origin* origin;  ///< The line that submitted the work, if it is known.
  std::optional<Dim3> block, thread;
  std::string label;
  std::optional<ir::IndexSpace> space = {};  ///< This and the next are the module's.
  std::span<const ir::Phrase> vocabulary = {};
};

struct Draft {
  Kind kind;
  std::string message, help;
  Scene first;
  std::optional<Scene> second = {};
  std::optional<std::string> array = {};
  std::optional<std::vector<int64_t>> index = {};
  std::string subject = {};  ///< Findings of one kind at the same lines are one if they have the same.
  bool is_note = false;
};

class Findings {
 public:
  /// The finding that `draft` is an occurrence of, which stays in place and which the caller counts. Null if a comment
  /// silences it.
  Finding* add(const Draft& draft);
  /// In the order in which they were found.
  std::vector<Finding> list() const;
  /// It only grows.
  size_t size() const { return found_.size(); }

 private:
  using Line = std::pair<std::string, int>;
  using Key = std::tuple<Kind, Line, Line, std::string, bool>;

  std::deque<Finding> found_;
  std::map<Key, Finding*> known_;
};

}  // namespace lanewise::checker
