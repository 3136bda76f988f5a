#include "backends/cuda/compiler.h"

#include "analysis/usage.h"
#include "codegen/c/writer.h"
#include "lanewise/error.h"
#include "passes/pipeline.h"
#include "support/packing.h"
#include "support/text.h"

namespace lanewise::cuda {
namespace {

constexpr int64_t kMaxStaticSharedBytes = int64_t{48} << 10;

std::vector<std::string> options_for(const ir::Module& module) {
  std::vector<std::string> options;
  if (module.options.debuggable) {
    options.emplace_back("--device-debug");
  } else if (module.options.lineinfo) {
    options.emplace_back("--generate-line-info");
  }
  if (module.options.max_registers > 0) options.push_back(cat("--maxrregcount=", module.options.max_registers));
  // The printer picks fast intrinsics function by function; these three hold for a whole module.
  if (module.kernel().fastmath) options.insert(options.end(), {"--ftz=true", "--prec-div=false", "--prec-sqrt=false"});
  return options;
}

Nvrtc::Compiled run_nvrtc(const ir::Module& module, const c::Source& source, const Target& target,
                          Nvrtc::Output output) {
  const ir::Function& kernel = module.kernel();
  check_shared_arrays(module);
  Nvrtc::Compiled compiled =
      target.nvrtc().compile(source.text, source.kernel_name + ".cu", target.architecture, options_for(module), output);
  if (!compiled.succeeded) {
    ir::fail({.message = cat("NVRTC could not compile '", kernel.name, '\''),
              .span = kernel.span,
              .help = cat("kernel.source(\"cuda\", ...) shows the code of which it says:\n", compiled.log)},
             module.sources);
  }
  return compiled;
}

}  // namespace

std::string Target::key() const { return cat("sm_", architecture, " nvrtc ", nvrtc().version()); }

void serialize(auto& archive, Binary& binary) {
  auto& [kernel_name, signature, image] = binary;
  auto& [inputs, takes_grid, takes_fault, takes_shared, takes_shared_bytes] = signature;
  archive(kernel_name, inputs, takes_grid, takes_fault, takes_shared, takes_shared_bytes, image);
}

std::string Binary::packed() const { return pack(*this); }

Binary Binary::unpacked(std::string_view bytes) {
  Binary binary;
  unpack(bytes, binary);
  return binary;
}

void check_shared_arrays(const ir::Module& module) {
  const ir::Function& kernel = module.kernel();
  if (const int64_t bytes = analysis::usage_of(module).static_shared_bytes; bytes > kMaxStaticSharedBytes) {
    ir::fail({.message = cat("the shared arrays of '", kernel.name, "' take ", bytes, " bytes, and CUDA allows ",
                             kMaxStaticSharedBytes, " for those of a fixed size"),
              .span = kernel.span,
              .help = "use dynamic shared memory: cuda.shared.array(0, dtype), with its size given at the launch"},
             module.sources);
  }
}

c::Source to_cuda(const ir::Module& module, const ir::Assumptions& assumptions) {
  return c::print(passes::prepare_for_c(module, assumptions), assumptions, c::cuda_dialect());
}

std::string to_ptx(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target) {
  const Nvrtc::Compiled compiled = run_nvrtc(module, to_cuda(module, assumptions), target, Nvrtc::Output::Ptx);
  c::Writer warnings({});
  warnings.comment(compiled.log);
  return warnings.take() + compiled.code;
}

Binary compile(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target) {
  const c::Source source = to_cuda(module, assumptions);
  return {source.kernel_name, source.signature, run_nvrtc(module, source, target, Nvrtc::Output::Loadable).code};
}

}  // namespace lanewise::cuda
