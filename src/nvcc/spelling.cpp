#include "nvcc/spelling.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>
#include <vector>

namespace lanewise::nvcc {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

class Respeller {
 public:
  explicit Respeller(std::string_view source) : source_(source), text_(source) {
    clang::LangOptions language;
    language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = language.LineComment =
        language.RawStringLiterals = true;
    clang::Lexer lexer({}, language, source.data(), source.data(), source.data() + source.size());
    for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
      const std::string_view word(lexer.getBufferLocation() - token.getLength(), token.getLength());
      if (word == "<<" || word == ">>") {
        words_.insert(words_.end(), {word.substr(0, 1), word.substr(1)});
      } else {
        words_.push_back(word);
      }
    }
  }

  std::string run(bool is_relocatable) {
    for (size_t at = 1; at < words_.size(); ++at) {
      if (are_three(at, "<") && word(at - 1) != "operator") join_launch(at);
      if (word(at) == "alignas") put_alignment_first(at);
      if (word(at - 1) == "__device__" && word(at) == "__shared__") overwrite(at - 1, "          ");
      if (word(at - 1) == "extern" && word(at) == "__shared__" && !is_relocatable && has_size(at))
        overwrite(at - 1, "static");
    }
    return text_;
  }

 private:
  std::string_view word(size_t at) const { return at < words_.size() ? words_[at] : ""; }
  size_t start(size_t at) const { return words_[at].data() - source_.data(); }
  size_t end(size_t at) const { return start(at) + words_[at].size(); }
  bool is_one_line(size_t first, size_t last) const {
    return source_.substr(start(first), end(last) - start(first)).find('\n') == std::string::npos;
  }
  bool are_three(size_t at, std::string_view sign) const {
    return word(at) == sign && word(at + 1) == sign && word(at + 2) == sign;
  }
  void overwrite(size_t at, std::string_view text) { text_.replace(start(at), text.size(), text); }

  void join_three(size_t at) {
    if (!is_one_line(at, at + 2)) return;
    std::fill(&text_[start(at)], &text_[end(at + 2)], ' ');
    overwrite(at, std::string(3, word(at)[0]));
  }

  void join_launch(size_t open) {
    for (size_t at = open + 3; at < words_.size() && word(at) != ";"; ++at) {
      if (are_three(at, ">") && word(at + 3) == "(") return join_three(open), join_three(at);
    }
  }

  void put_alignment_first(size_t at) {
    size_t first = at, last = at + 1;
    bool is_cuda = false;
    for (; first > 0 && is_among(word(first - 1), {"__shared__", "__device__", "__constant__", "__managed__", "static",
                                                   "extern", "const", "volatile"});
         --first)
      is_cuda |= word(first - 1).starts_with("__");
    for (int depth = 1; depth > 0 && ++last < words_.size();) depth += (word(last) == "(") - (word(last) == ")");
    if (!is_cuda || last >= words_.size() || !is_one_line(first, last)) return;
    std::rotate(&text_[start(first)], &text_[start(at)], &text_[end(last)]);
  }

  /// Whether the declaration ends on its line, and has no `[]`.
  bool has_size(size_t first) const {
    for (size_t at = first; at < words_.size() && is_one_line(first, at); ++at) {
      if (word(at) == "[" && word(at + 1) == "]") return false;
      if (word(at) == ";") return word(at - 1) != ")";
    }
    return false;
  }

  std::string_view source_;
  std::string text_;
  std::vector<std::string_view> words_;
};

}  // namespace

std::optional<std::string> respelled(std::string_view source, bool is_relocatable) {
  const auto has = [&](std::string_view part) { return source.find(part) != std::string::npos; };
  if (!has("__shared__") && !has("<<<") && !has("< <") &&
      !(has("alignas") && (has("__device__") || has("__constant__") || has("__managed__"))))
    return {};
  std::string text = Respeller(source).run(is_relocatable);
  return text == source ? std::nullopt : std::optional(std::move(text));
}

}  // namespace lanewise::nvcc
