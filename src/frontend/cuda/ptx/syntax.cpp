#include "frontend/cuda/ptx/syntax.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>

#include "support/text.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

constexpr uint64_t kMostRegisters = 4096;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

class Parser {
 public:
  Parser(std::string_view text, const std::function<void(const std::string&)>& fail) : rest_(text), fail_(fail) {}

  std::vector<Line> lines() {
    std::vector<Line> lines;
    while (peek() != '\0') {
      if (accept('{')) {
        lines.push_back({Line::Kind::Open});
      } else if (accept('}')) {
        lines.push_back({Line::Kind::Close});
      } else if (!accept(';')) {
        lines.push_back(peek() == '.' ? directive() : instruction());
      }
    }
    return lines;
  }

 private:
  char peek() {
    while (!rest_.empty()) {
      if (std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
        rest_.remove_prefix(1);
      } else if (rest_.starts_with("//") || rest_.starts_with("/*")) {
        const std::string_view end = rest_[1] == '/' ? "\n" : "*/";
        const size_t at = rest_.find(end, 2);
        rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
      } else {
        return rest_[0];
      }
    }
    return '\0';
  }

  bool accept(char c) {
    if (peek() != c) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expected(std::string_view what) {
    const std::string_view shown = rest_.substr(0, std::min<size_t>(rest_.find_first_of(";\n", 1), 24));
    fail_(cat("this PTX needs ", what, rest_.empty() ? " at its end" : cat(" before '", shown, "'")));
  }

  void expect(char c) {
    if (!accept(c)) expected(cat("'", c, "'"));
  }

  /// A name with its dots and `::`, or a number. `%%` is one `%`.
  std::string word() {
    peek();
    if (rest_.starts_with("%%")) rest_.remove_prefix(1);
    size_t size = rest_.starts_with('%') ? 1 : 0;
    while (size < rest_.size()) {
      const char c = rest_[size];
      if (rest_.substr(size).starts_with("::")) {
        size += 2;
      } else if (rest_.substr(size).starts_with("%=")) {
        size += 2;
      } else if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == '$') {
        ++size;
      } else {
        break;
      }
    }
    if (size == 0) expected("a name or a number");
    std::string found(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return found;
  }

  Line directive() {
    std::string head = word();
    if (head == ".pragma") {
      rest_.remove_prefix(std::min(rest_.find(';'), rest_.size()));
      return {Line::Kind::Registers, "pred"};
    }
    while (peek() == '.') head += word();
    if (!head.starts_with(".reg.")) fail_(cat("the PTX directive '", head, "' is not supported"));
    Line line{Line::Kind::Registers, head.substr(5)};
    do {
      const std::string name = word();
      if (accept('<')) {
        const uint64_t count = number(word()).integer;
        if (count > kMostRegisters) fail_(cat("this PTX declares more than ", kMostRegisters, " registers"));
        for (uint64_t i = 0; i < count; ++i) line.operands.push_back({Operand::Kind::Name, cat(name, i)});
        expect('>');
      } else {
        line.operands.push_back({Operand::Kind::Name, name});
      }
    } while (accept(','));
    expect(';');
    return line;
  }

  Line instruction() {
    Line line{Line::Kind::Instruction};
    if (accept('@')) line.guard.push_back(simple());
    line.name = word();
    if (line.guard.empty() && accept(':')) return {Line::Kind::Label, line.name};
    while (peek() == '.') line.name += word();
    if (accept(';')) return line;
    do {
      line.operands.push_back(operand());
    } while (accept(','));
    expect(';');
    return line;
  }

  Operand operand() {
    if (accept('[')) {
      Operand address{.kind = Operand::Kind::Address, .parts = {simple()}};
      while (accept('+') || peek() == '-') address.parts.push_back(simple());
      // Tensor and texture instructions have more here. They are refused by name.
      while (accept(',')) address.parts.push_back(peek() == '{' ? vector() : simple());
      expect(']');
      return address;
    }
    Operand first = peek() == '{' ? vector() : simple();
    if (!accept('|')) return first;
    return {.kind = Operand::Kind::Pair, .parts = {std::move(first), simple()}};
  }

  Operand vector() {
    expect('{');
    Operand vector{Operand::Kind::Vector};
    do {
      vector.parts.push_back(simple());
    } while (accept(','));
    expect('}');
    return vector;
  }

  Operand simple() {
    const bool is_negated = accept('!'), is_negative = accept('-');
    std::string text = word();
    Operand found{Operand::Kind::Name, text};
    if (is_digit(text[0])) {
      const bool has_exponent = (text.back() == 'e' || text.back() == 'E') && text.find_first_of("xXfFdD") != 1;
      if (has_exponent) text += accept('-') ? "-" + word() : (expect('+'), word());
      found = number(text);
    } else if (text.size() > 1 && text[0] == '%' && is_digit(text[1])) {
      found = {.kind = Operand::Kind::Argument, .integer = whole(std::string_view(text).substr(1), 10)};
    }
    if (is_negative) {
      if (found.kind != Operand::Kind::Integer && found.kind != Operand::Kind::Real) expected("a number after '-'");
      found.integer = found.real_bits == 0 ? -found.integer : found.integer ^ uint64_t { 1 } << (found.real_bits - 1);
      found.real = -found.real;
    }
    found.is_negated = is_negated;
    return found;
  }

  uint64_t whole(std::string_view digits, int base) {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    if (error != std::errc() || end != digits.end()) fail_(cat("'", digits, "' is not a number in PTX"));
    return value;
  }

  Operand number(std::string_view text) {
    const int letter = text.size() > 2 && text[0] == '0' ? std::tolower(static_cast<unsigned char>(text[1])) : 0;
    Operand found{Operand::Kind::Real};
    if (letter == 'f' || letter == 'd') {
      found.integer = whole(text.substr(2), 16);
      found.real_bits = letter == 'f' ? 32 : 64;
      found.real = letter == 'f' ? std::bit_cast<float>(static_cast<uint32_t>(found.integer))
                                 : std::bit_cast<double>(found.integer);
    } else if (letter != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
      if (std::from_chars(text.begin(), text.end(), found.real).ptr != text.end()) {
        fail_(cat("'", text, "' is not a number in PTX"));
      }
    } else {
      if (text.ends_with('U')) text.remove_suffix(1);
      found.kind = Operand::Kind::Integer;
      found.integer = letter == 'x'   ? whole(text.substr(2), 16)
                      : letter == 'b' ? whole(text.substr(2), 2)
                                      : whole(text, text.starts_with('0') ? 8 : 10);
    }
    return found;
  }

  std::string_view rest_;
  const std::function<void(const std::string&)>& fail_;
};

}  // namespace

std::vector<Line> parse(std::string_view text, const std::function<void(const std::string&)>& fail) {
  return Parser(text, fail).lines();
}

}  // namespace lanewise::frontend::cuda::ptx
