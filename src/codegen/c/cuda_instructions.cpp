#include "codegen/c/cuda_instructions.h"

#include "support/text.h"

namespace lanewise::c {
namespace {

using Kind = ir::Instruction::Kind;

/// Prints one `asm` statement, and the unions through which its registers are packed and unpacked.
class Assembly {
 public:
  /// Eight bytes take two registers, unless `has_long_words`.
  Assembly(Unit& unit, bool has_long_words) : unit_(unit), word_bytes_(has_long_words ? 8 : 4) {}

  /// These return the operand as it stands in the instruction. The output comes first.
  std::string output(Scalar type, size_t count) {
    const std::string name = unit_.names.declare("out");
    for (size_t k = 0; k < count; ++k) results_.push_back(cat(name, ".items[", k, ']'));
    return registers(name, type, count, "", "=", outputs_);
  }
  std::string input(Scalar type, std::span<const std::string> values) {
    return registers(unit_.names.declare("in"), type, values.size(), cat(" = {{", join(values, ", "), "}}"), "",
                     inputs_);
  }
  std::string address(char constraint, const std::string& value) {
    inputs_.push_back(cat('"', constraint, "\"(", value, ')'));
    return cat("[%", operands_++, ']');
  }

  void print(const std::string& text, bool touches_memory) {
    unit_.writer.line(cat("asm volatile(\"", text, ";\""));
    unit_.writer.line(cat("    : ", join(outputs_, ", ")));
    unit_.writer.line(cat("    : ", join(inputs_, ", "), touches_memory ? " : \"memory\");" : ");"));
    if (!results_.empty()) unit_.writer.line(cat("return {", join(results_, ", "), "};"));
  }

 private:
  std::string registers(const std::string& name, Scalar type, size_t count, const std::string& initializer,
                        const char* modifier, std::vector<std::string>& list) {
    const size_t bytes = count * size_of(type), words = (bytes + word_bytes_ - 1) / word_bytes_;
    unit_.writer.line(cat("union { ", unit_.library.type_name(type), " items[", count, "]; unsigned ",
                          bytes < 4          ? "short "
                          : word_bytes_ == 8 ? "long long "
                                             : "",
                          "words[", words, "]; } ", name, initializer, ';'));
    std::vector<std::string> numbers;
    for (size_t k = 0; k < words; ++k) {
      list.push_back(cat('"', modifier,
                         bytes < 4          ? 'h'
                         : word_bytes_ == 8 ? 'l'
                                            : 'r',
                         "\"(", name, ".words[", k, "])"));
      numbers.push_back(cat('%', operands_++));
    }
    return cat('{', join(numbers, ", "), '}');
  }

  Unit& unit_;
  size_t word_bytes_;
  std::vector<std::string> outputs_, inputs_, results_;
  int operands_ = 0;
};

void print_matrix_product(Assembly& assembly, std::span<const std::string> fragments) {
  const std::string d = assembly.output(Scalar::Float32, 4);
  const std::string a = assembly.input(Scalar::Float16, fragments.first(8));
  const std::string b = assembly.input(Scalar::Float16, fragments.subspan(8, 4));
  const std::string c = assembly.input(Scalar::Float32, fragments.last(4));
  assembly.print(cat("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 ", d, ", ", a, ", ", b, ", ", c), false);
}

}  // namespace

void print_cuda_instruction(Unit& unit, const ir::Function& function, const ir::Instruction& instruction,
                            std::span<const std::string> parameters) {
  Assembly assembly(unit, !instruction.cache.empty() && instruction.bytes == 8);
  if (instruction.kind == Kind::MatrixProduct) return print_matrix_product(assembly, parameters);

  const bool loads = instruction.kind == Kind::LoadMatrix || instruction.kind == Kind::LoadVector;
  const ir::Variable& data = function.variables[function.parameters[0]];
  const std::string values = loads ? assembly.output(data.pointee, function.results.size())
                                   : assembly.input(data.pointee, parameters.subspan(2));
  const std::string pointer = cat(parameters[0], " + ", parameters[1]);
  const bool is_shared = data.space == Space::Shared;
  const std::string address = is_shared
                                  ? assembly.address('r', cat("(unsigned)__cvta_generic_to_shared(", pointer, ')'))
                                  : assembly.address('l', pointer);
  const std::string modifiers =
      !instruction.cache.empty() ? cat(".global.", instruction.cache, ".b", 8 * instruction.bytes)
      : instruction.matrices > 0
          ? cat("matrix.sync.aligned.m8n8.x", instruction.matrices, instruction.is_transposed ? ".trans" : "",
                ".shared.b16")
          : cat(is_shared ? ".shared" : "", data.space == Space::Global ? ".global" : "",
                instruction.bytes > 4 ? cat(".v", instruction.bytes / 4) : "", instruction.bytes < 4 ? ".b16" : ".b32");
  assembly.print(
      loads ? cat("ld", modifiers, ' ', values, ", ", address) : cat("st", modifiers, ' ', address, ", ", values),
      true);
}

}  // namespace lanewise::c
