// One instruction while it is lowered: its modifiers, its operands, and the means to emit what it does.
#pragma once

#include <initializer_list>
#include <map>

#include "frontend/cuda/ptx/ptx.h"
#include "frontend/cuda/ptx/syntax.h"
#include "frontend/cuda/ptx/value.h"

namespace lanewise::frontend::cuda::ptx {

struct Type {
  std::string_view name;
  Scalar scalar;  ///< What holds it. Bits hold the formats that the IR lacks, and pairs.
  enum class Kind : uint8_t { Predicate, Integer, Float, Bfloat, Tf32 } kind;
  bool is_pair = false;

  int bits() const { return 8 * size_of(scalar); }
  bool is_real() const { return kind >= Kind::Float; }
  /// Of a pair, the type of each half.
  Type element() const;
};

/// Null if there is none.
const Type* type_named(std::string_view name);

/// The registers that each open `{` has declared.
using Scopes = std::vector<std::map<std::string, ir::Expr>>;

class Instruction {
 public:
  Instruction(const Line& line, std::span<const ir::Expr> arguments, const Scopes& scopes, Surroundings& surroundings);

  const std::string& name() const { return name_; }
  /// Each modifier must be taken, or `finish` refuses the instruction: none is ignored by accident.
  bool take(std::string_view modifier);
  /// The first of these that it has, or nothing.
  std::string_view take(std::initializer_list<std::string_view> choices);
  void take_prefixed(std::string_view prefix);
  /// The next modifier that is a type.
  Type take_type();
  Type take_integer_type();
  bool has_real_type() const;
  void finish();
  [[noreturn]] void refuse(std::string_view reason = {}) const;

  size_t operand_count() const { return line_.operands.size(); }
  const Operand& operand(size_t index) const;
  /// The `count` parts of a vector. One part needs no braces.
  std::span<const Operand> parts(size_t index, size_t count) const;
  /// A wider register gives its low bits.
  Value read(const Operand& operand, Scalar type);
  Value read(size_t index, Scalar type) { return read(operand(index), type); }
  uint64_t read_constant(size_t index);
  bool is_predicate(size_t index);
  /// The generic address of an operand in brackets, which is in `space`.
  Value address(size_t index, std::string_view space);
  /// A wider register gets the value extended. Registers change only at `finish`, so all reads see them as they were.
  void write(const Operand& operand, const Value& value);
  void write(const Value& value) { write(operand(0), value); }
  /// To `d` or `d|p`.
  void write(const Value& value, const Value& predicate);

  /// A variable that holds the value, for one that is used several times or assigned.
  Value keep(const Value& value);
  void assign(const Value& variable, const Value& value);
  void perform(Op op, std::vector<ir::Expr> operands = {});
  Value perform(Scalar result, Op op, std::vector<ir::Expr> operands);
  void when(const Value& condition, const std::function<void()>& then, const std::function<void()>& otherwise = [] {});
  /// For each `int32` from 0 up to `count`.
  void repeat(const Value& count, const std::function<void(const Value&)>& body);

  Surroundings& surroundings;

 private:
  ir::Expr find(const Operand& operand);

  const Line& line_;
  std::span<const ir::Expr> arguments_;
  const Scopes& scopes_;
  std::string name_;
  std::vector<std::string> modifiers_;
  std::vector<std::pair<Value, Value>> writes_;
};

/// `address`, which is one within a state space such as "shared", as a generic one.
Value generic_address(const Value& address, std::string_view space);
std::string_view take_space(Instruction& in);
void take_cache_hints(Instruction& in);
Value load_atomically(Instruction& in, Scalar type, const Value& address);

/// The number that a value of a real type stands for, as a float of the IR, and the other way round.
Value decode(const Value& value, const Type& type);
Value encode(Instruction& in, const Value& number, const Type& type, std::string_view rounding = "rn");
/// Half `index` of a pair, and a pair of two halves.
Value half_of(const Value& pair, int index, const Type& element);
Value pair_of(const Value& low, const Value& high);
/// `compute` of the operands' numbers, for each half if they are pairs.
Value for_numbers(Instruction& in, const Type& type, const std::vector<Value>& operands,
                  const std::function<Value(const std::vector<Value>&)>& compute);

/// Instructions by name. One that takes both integers and floats is in two tables.
using Table = std::map<std::string, std::function<void(Instruction&)>, std::less<>>;
void add_integer_instructions(Table& table);
void add_bit_instructions(Table& table);
void add_float_instructions(Table& table);
void add_conversions_and_comparisons(Table& table);
void add_memory_instructions(Table& table);
void add_asynchronous_instructions(Table& table);
void add_thread_instructions(Table& table);
void add_matrix_instructions(Table& table);

}  // namespace lanewise::frontend::cuda::ptx
