#include "backends/opencl/compiler.h"

#include "analysis/usage.h"
#include "backends/opencl/lowering.h"
#include "codegen/c/printer.h"
#include "lanewise/error.h"
#include "support/packing.h"
#include "support/text.h"

namespace lanewise::opencl {
namespace {

using Kind = Parameter::Kind;

std::vector<Parameter> parameters_of(const c::Signature& signature, const ir::Module& lowered,
                                     const ir::Module& original) {
  std::vector<Parameter> parameters;
  for (const uint32_t index : signature.inputs) {
    const ir::Input& input = lowered.inputs[index];
    if (input.type != Scalar::Buffer) {
      parameters.push_back({Kind::Value, index, static_cast<uint32_t>(size_of(input.type))});
    } else if (index < original.inputs.size()) {
      parameters.push_back({Kind::Array, index});
    } else {
      parameters.push_back({input.id < original.buffers.size() ? Kind::Constant : Kind::Report, input.id});
    }
  }
  if (signature.takes_shared) parameters.push_back({Kind::Shared});
  if (signature.takes_shared_bytes) parameters.push_back({Kind::SharedBytes});
  return parameters;
}

}  // namespace

void serialize(auto& archive, Parameter& parameter) {
  auto& [kind, index, bytes] = parameter;
  archive(kind, index, bytes);
}

void serialize(auto& archive, Code& code) {
  auto& [kernel_name, parameters, options, source, binary] = code;
  archive(kernel_name, parameters, options, source, binary);
}

std::string Code::packed() const { return pack(*this); }

Code Code::unpacked(std::string_view bytes) {
  Code code;
  unpack(bytes, code);
  return code;
}

Code to_opencl(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target) {
  const auto [lowered, may_optimise] = lower(module, assumptions, target, Reporting::Buffer);
  const analysis::Usage usage = analysis::usage_of(lowered);
  const std::optional<Dim3>& block = assumptions.block;
  const bool uses_sub_groups =
      usage.warp && target.has_warps && block && block->x == block->count() && block->x % kWarpSize == 0;
  c::Source source =
      c::print(lowered, assumptions, uses_sub_groups ? c::opencl_sub_group_dialect() : c::opencl_dialect());

  std::string options = "-w";
  if (target.rounds_division && !module.kernel().fastmath) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  if (!may_optimise && (usage.block_barrier || usage.warp)) options += " -cl-opt-disable";
  if (!target.language.empty() && (uses_sub_groups || usage.fence)) options += " -cl-std=" + target.language;
  return {source.kernel_name, parameters_of(source.signature, lowered, module), options, std::move(source.text)};
}

Code compile(const ir::Module& module, const ir::Assumptions& assumptions, Context& context) {
  Code code = to_opencl(module, assumptions, context.device().target);
  const Context::Built built = context.build(code.source, code.options);
  if (!built.program) {
    ir::fail({.message = cat("the OpenCL driver could not compile '", module.kernel().name, '\''),
              .span = module.kernel().span,
              .help = cat("kernel.source(\"opencl\", ...) shows the code of which it says:\n", built.log)},
             module.sources);
  }
  code.binary.assign(ask<size_t>(api().program_info, built.program.get(), CL_PROGRAM_BINARY_SIZES), '\0');
  char* binary = code.binary.data();
  api().program_info(built.program.get(), CL_PROGRAM_BINARIES, sizeof binary, static_cast<void*>(&binary), nullptr);
  return code;
}

}  // namespace lanewise::opencl
