// The syntax of PTX, as far as an `asm` statement can use it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::frontend::cuda::ptx {

struct Operand {
  enum class Kind : uint8_t {
    Argument,  ///< `%3`
    Name,      ///< A register or a label, or `_`.
    Integer,
    Real,
    Address,  ///< `[parts[0] + parts[1] ...]`
    Vector,   ///< `{parts...}`
    Pair,     ///< `parts[0]|parts[1]`
  };

  Kind kind;
  std::string name = {};
  uint64_t integer = 0;
  double real = 0;
  int real_bits = 0;  ///< 32 or 64 if it was written as its bits, which are then in `integer`.
  bool is_negated = false;
  std::vector<Operand> parts = {};
};

struct Line {
  enum class Kind : uint8_t { Open, Close, Label, Registers, Instruction };

  Kind kind;
  std::string name = {};  ///< A label, the type of registers, or an instruction with its modifiers.
  std::vector<Operand> operands = {};
  std::vector<Operand> guard = {};  ///< None, or the `p` of `@p`.
};

/// `fail` does not return.
std::vector<Line> parse(std::string_view text, const std::function<void(const std::string&)>& fail);

}  // namespace lanewise::frontend::cuda::ptx
