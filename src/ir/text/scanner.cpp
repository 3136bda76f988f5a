#include "ir/text/scanner.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "ir/source.h"
#include "ir/text/attributes.h"
#include "support/text.h"

namespace lanewise::ir::text {
namespace {

bool is_digit(char character) { return character >= '0' && character <= '9'; }
bool is_sigil(char character) { return character == '%' || character == '@' || character == '#'; }

std::optional<char> byte_from(std::string_view digits) {
  uint8_t byte = 0;
  const bool is_whole =
      digits.size() == 2 && std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
  return is_whole ? std::optional(static_cast<char>(byte)) : std::nullopt;
}

}  // namespace

Scanner::Scanner(std::string_view text, std::string_view path) : text_(text), path_(path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
  if (text_.find('\0') != std::string_view::npos) fail("this is not UTF-8 text: it holds a zero byte");
  start_line();
}

void Scanner::start_line() {
  for (line_start_ = at_; peek() == 0; line_start_ = ++at_, ++line_) {
    at_ = std::min(text_.find('\n', at_), text_.size());
    if (is_at_end()) break;
  }
  indentation_ = is_at_end() ? 0 : at_ - line_start_;
}

void Scanner::end_line() {
  if (peek() != 0) fail("expected the end of the line");
  start_line();
}

char Scanner::peek() {
  while (!is_at_end() && (text_[at_] == ' ' || text_[at_] == '\t' || text_[at_] == '\r')) ++at_;
  if (is_at_end() || text_[at_] == '\n') return 0;
  return text_[at_] == '/' && text_.substr(at_).starts_with("//") ? '\0' : text_[at_];
}

bool Scanner::accept(std::string_view symbol) {
  if (peek() != symbol[0] || !text_.substr(at_).starts_with(symbol)) return false;
  at_ += symbol.size();
  return true;
}

void Scanner::expect(std::string_view symbol) {
  if (!accept(symbol)) fail(cat("expected '", symbol, '\''));
}

bool Scanner::accept_keyword(std::string_view keyword) {
  if (!accept(keyword)) return false;
  if (is_at_end() || !(is_word_character(text_[at_]) || is_sigil(text_[at_]))) return true;
  at_ -= keyword.size();
  return false;
}

char Scanner::peek_sigil() {
  peek();
  const size_t start = at_;
  name();
  const char next = is_at_end() ? '\0' : text_[at_];
  at_ = start;
  return is_sigil(next) ? next : '\0';
}

std::string_view Scanner::take_while(bool (*test)(char)) {
  peek();
  const size_t start = at_;
  while (!is_at_end() && test(text_[at_])) ++at_;
  return text_.substr(start, at_ - start);
}

std::string_view Scanner::word() { return take_while(is_word_character); }

std::string Scanner::quoted() {
  expect("\"");
  std::string result;
  const auto next = [&] {
    if (is_at_end() || text_[at_] == '\n') fail("a string does not end");
    return text_[at_++];
  };
  for (char character = next(); character != '"'; character = next()) {
    if (character == '\\' && (character = next()) != '"' && character != '\\') {
      const std::optional<char> byte = character == 'x' ? byte_from(text_.substr(at_, 2)) : std::nullopt;
      if (!byte) fail(R"(expected \", \\ or \x with two digits)");
      character = *byte;
      at_ += 2;
    }
    result += character;
  }
  return result;
}

std::string Scanner::name() { return peek() == '"' ? quoted() : std::string(word()); }

std::string Scanner::hexadecimal() {
  const std::string_view digits = word();
  std::string bytes;
  for (size_t k = 0; k < digits.size(); k += 2) {
    const std::optional<char> byte = byte_from(digits.substr(k, 2));
    if (!byte) fail("expected two hexadecimal digits for each byte");
    bytes += *byte;
  }
  return bytes;
}

Wide Scanner::integer(Interval allowed) {
  const bool is_negative = accept("-");
  const std::string_view digits = take_while(is_digit);
  if (digits.empty()) fail("expected a number");
  uint64_t magnitude = 0;
  const bool fits = std::from_chars(digits.begin(), digits.end(), magnitude).ec == std::errc();
  const Wide value = is_negative ? -Wide{magnitude} : Wide{magnitude};
  if (!fits || !allowed.contains(value)) fail("this number is out of range");
  return value;
}

std::string_view Scanner::literal() {
  return take_while([](char each) { return is_word_character(each) || each == '-' || each == '+' || each == '.'; });
}

void Scanner::fail(const std::string& message) const {
  const std::string_view rest = text_.substr(line_start_);
  const Source source = {.path = std::string(path_),
                         .function = "the IR",
                         .first_line = static_cast<int>(line_),
                         .lines = {std::string(rest.substr(0, rest.find_first_of("\r\n")))}};
  const auto column = static_cast<uint32_t>(at_ - line_start_);
  ir::fail({.message = message, .span = {0, line_, column, line_, column}}, {&source, 1});
}

}  // namespace lanewise::ir::text
