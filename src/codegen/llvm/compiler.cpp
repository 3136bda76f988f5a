#include "codegen/llvm/compiler.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <atomic>
#include <mutex>

#include "codegen/llvm/kernel.h"
#include "codegen/llvm/split_masks.h"
#include "lanewise/error.h"
#include "support/packing.h"
#include "support/text.h"

namespace lanewise::cpu {
namespace {

/// Our own passes have done what needs knowledge of the kernel, and the code is already in the form that we want.
/// InstCombine is left out on purpose: it turns masks into vectors of i1, which cost dearly without AVX-512.
constexpr const char* kPipeline =
    "function(mem2reg,early-cse<memssa>,simplifycfg<keep-loops;no-speculate-blocks>,loop-mssa(licm),early-cse,adce)";
/// A gang of one lane has no masks, and is ordinary scalar code, in which LLVM may find vectors of its own.
constexpr const char* kScalarPipeline =
    "function(mem2reg,early-cse<memssa>,simplifycfg,loop-mssa(loop-rotate,licm),loop(indvars),"
    "instcombine<no-verify-fixpoint>,simplifycfg,early-cse<memssa>,loop-unroll<O2;no-runtime;no-partial;upperbound>,"
    "jump-threading,correlated-propagation,loop-vectorize,instcombine<no-verify-fixpoint>,"
    "simplifycfg,slp-vectorizer,loop-mssa(licm),adce)";
/// A back end holds on to the memory that its largest object needed.
constexpr size_t kLargestBeforeReuse = 128 << 10;

/// This copy of LLVM is ours alone, so its options affect nobody else.
void set_option(llvm::StringRef name, llvm::StringRef value) {
  if (llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name)) option->addOccurrence(0, name, value);
}

std::unique_ptr<llvm::TargetMachine> create_machine(const Target& target, bool optimizes) {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    // With its own budget, the register allocator takes cubic time over constants that live across many guards.
    set_option("grow-region-complexity-budget", "400");
    // The second scheduler takes quadratic time in a block's length, to find an order that the processor then changes.
    set_option("disable-post-ra", "true");
    // So does the first, in the accesses that it tracks at once. Saving a gang's variables can make hundreds.
    set_option("dag-maps-huge-region", "64");
    // Sinking takes a chain of arithmetic past every guard to its first use, and all its operands are spilled
    // meanwhile.
    set_option("disable-machine-sink", "true");
  });
#if LLVM_VERSION_MAJOR >= 21
  const llvm::Triple triple(llvm::sys::getProcessTriple());
#else
  const std::string triple = llvm::sys::getProcessTriple();
#endif
  std::string problem;
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (found == nullptr) throw DeviceError(cat("LLVM cannot compile for this processor: ", problem));
  return std::unique_ptr<llvm::TargetMachine>(found->createTargetMachine(
      triple, target.cpu, target.features, llvm::TargetOptions(), llvm::Reloc::PIC_, llvm::CodeModel::Small,
      optimizes ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None));
}

/// LLVM's back end for one target. Setting one up takes a fifth as long as compiling a small kernel, so the last one
/// is kept for the next.
class BackEnd {
 public:
  BackEnd(const Target& target, bool optimizes, Output output)
      : key_(key_of(target, optimizes, output)), machine_(create_machine(target, optimizes)) {
    machine_->addPassesToEmitFile(
        passes_, stream_, nullptr,
        output == Output::Object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile);
  }

  static std::unique_ptr<BackEnd> take(const Target& target, bool optimizes, Output output) {
    std::unique_ptr<BackEnd> kept(idle.exchange(nullptr));
    if (kept && kept->key_ == key_of(target, optimizes, output)) return kept;
    return std::make_unique<BackEnd>(target, optimizes, output);
  }
  static void keep(std::unique_ptr<BackEnd> used) { delete idle.exchange(used.release()); }

  llvm::TargetMachine& machine() { return *machine_; }

  std::string emit(llvm::Module& module) {
    bytes_.clear();
    passes_.run(module);
    return bytes_.str().str();
  }

 private:
  static std::string key_of(const Target& target, bool optimizes, Output output) {
    return cat(target.cpu, ' ', target.features, optimizes ? " O" : " ", static_cast<int>(output));
  }

  /// With no lock, which a fork could leave held.
  static inline std::atomic<BackEnd*> idle = nullptr;

  std::string key_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::SmallString<0> bytes_;
  llvm::raw_svector_ostream stream_{bytes_};
  llvm::legacy::PassManager passes_;
};

void optimize(llvm::Module& module, llvm::TargetMachine& machine, const char* pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) throw Error(llvm::toString(std::move(error)));
  passes.run(module, modules);
}

}  // namespace

std::string compile(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target, Output output) {
  std::unique_ptr<BackEnd> back_end = BackEnd::take(target, !module.options.debuggable, output);
  llvm::TargetMachine& machine = back_end->machine();
  llvm::LLVMContext context;
  context.setDiscardValueNames(output == Output::Object);
  llvm::Module generated(module.kernel().name, context);
  generated.setDataLayout(machine.createDataLayout());
#if LLVM_VERSION_MAJOR >= 21
  generated.setTargetTriple(machine.getTargetTriple());
#else
  generated.setTargetTriple(machine.getTargetTriple().str());
#endif
  const Header header = generate_kernel(module, assumptions, target, generated);

  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  if (llvm::verifyModule(generated, &stream)) {
    throw Error(cat("lanewise made invalid LLVM IR for ", module.kernel().name,
                    "; please report this kernel: ", text.str().str()));
  }
  if (!module.options.debuggable)
    optimize(generated, machine, header.schedule.layout.width == 1 ? kScalarPipeline : kPipeline);
  if (!module.options.debuggable && target.vector_bits() == 512) {
    bool has_split = false;
    for (llvm::Function& function : generated) has_split |= split_masks(function, header.schedule.layout.width);
    if (has_split) optimize(generated, machine, "function(adce)");
  }
  if (output == Output::LlvmText) {
    generated.print(stream, nullptr);
    return text.str().str();
  }
  std::string code = back_end->emit(generated);
  if (output != Output::Object) return code;
  if (!module.options.debuggable && code.size() <= kLargestBeforeReuse) BackEnd::keep(std::move(back_end));
  return pack(cereal::binary_data(&header, sizeof header), code);
}

}  // namespace lanewise::cpu
