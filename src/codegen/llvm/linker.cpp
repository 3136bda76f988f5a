#include "codegen/llvm/linker.h"

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ExecutorProcessControl.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/Support/Memory.h>
#include <llvm/Support/Process.h>
#if __has_include(<llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>)
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif
#if __has_include(<llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>)
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#endif

#include <atomic>
#include <mutex>

#include "codegen/llvm/abi.h"
#include "lanewise/error.h"
#include "support/fork_safe_mutex.h"
#include "support/text.h"

namespace lanewise::cpu {
namespace {

namespace orc = llvm::orc;
using llvm::sys::Memory;

/// Puts an object's sections in one mapping. Separate ones could lie too far apart for 32-bit relocations.
class ContiguousMemory : public llvm::RTDyldMemoryManager {
 public:
  bool needsToReserveAllocationSpace() override { return true; }

  void reserveAllocationSpace(uintptr_t code, llvm::Align code_alignment, uintptr_t constants,
                              llvm::Align constant_alignment, uintptr_t data, llvm::Align data_alignment) override {
    const size_t page = llvm::sys::Process::getPageSizeEstimate();
    fixed_bytes_ = llvm::alignTo(code + code_alignment.value() + constants + constant_alignment.value(), page);
    // LLVM's count of the data leaves out the addresses that its stubs jump to. Each is shorter than a call and its
    // stub.
    const size_t data_bytes = data + data_alignment.value() + code;
    std::error_code error;
    memory_ = llvm::sys::OwningMemoryBlock(
        Memory::allocateMappedMemory(fixed_bytes_ + data_bytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
    next_data_ = fixed_bytes_;
  }

  uint8_t* allocateCodeSection(uintptr_t size, unsigned alignment, unsigned /*id*/, llvm::StringRef /*name*/) override {
    return take(next_fixed_, fixed_bytes_, size, alignment);
  }

  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned /*id*/, llvm::StringRef /*name*/,
                               bool is_constant) override {
    return is_constant ? take(next_fixed_, fixed_bytes_, size, alignment)
                       : take(next_data_, memory_.allocatedSize(), size, alignment);
  }

  /// Nothing is thrown through generated code.
  void registerEHFrames(uint8_t* /*address*/, uint64_t /*load_address*/, size_t /*size*/) override {}

  bool finalizeMemory(std::string* message) override {
    const std::error_code error =
        Memory::protectMappedMemory({memory_.base(), fixed_bytes_}, Memory::MF_READ | Memory::MF_EXEC);
    if (error && message != nullptr) *message = error.message();
    return static_cast<bool>(error);
  }

 private:
  uint8_t* take(size_t& next, size_t end, size_t size, unsigned alignment) {
    const size_t start = llvm::alignTo(next, std::max(alignment, 1U));
    next = start + size;
    return memory_.base() != nullptr && next <= end ? static_cast<uint8_t*>(memory_.base()) + start : nullptr;
  }

  llvm::sys::OwningMemoryBlock memory_;
  size_t fixed_bytes_ = 0, next_fixed_ = 0, next_data_ = 0;
};

class HostSymbols : public orc::DefinitionGenerator {
 public:
  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/, orc::JITDylib& library,
                            orc::JITDylibLookupFlags /*flags*/, const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted) {
      if (void* address = find_symbol(*name))
        found[name] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    }
    return found.empty() ? llvm::Error::success() : library.define(orc::absoluteSymbols(std::move(found)));
  }
};

constexpr auto kMakeMemory = [](const auto&...) { return std::make_unique<ContiguousMemory>(); };

struct Jit {
  Jit() {
    debug_layer.setProcessAllSections(true);
    debug_layer.registerJITEventListener(*llvm::JITEventListener::createGDBRegistrationListener());
  }

  orc::ExecutionSession session{llvm::cantFail(orc::SelfExecutorProcessControl::Create())};
  orc::RTDyldObjectLinkingLayer layer{session, kMakeMemory};
  orc::RTDyldObjectLinkingLayer debug_layer{session, kMakeMemory};
  std::atomic<uint64_t> libraries = 0;
};

/// Never destroyed: kernels may outlive the library's static objects.
Jit& jit() {
  static Jit& instance = *new Jit;
  return instance;
}

[[noreturn]] void fail(llvm::Error error) {
  throw DeviceError(cat("cannot load a compiled kernel: ", llvm::toString(std::move(error))));
}

}  // namespace

LinkedObject::LinkedObject(std::string_view object, bool is_debuggable)
    : library_(&jit().session.createBareJITDylib(cat("kernel", jit().libraries++))) {
  library_->addGenerator(std::make_unique<HostSymbols>());
  orc::RTDyldObjectLinkingLayer& layer = is_debuggable ? jit().debug_layer : jit().layer;
  if (llvm::Error error = layer.add(*library_, llvm::MemoryBuffer::getMemBufferCopy(object))) {
    llvm::consumeError(jit().session.removeJITDylib(*library_));
    fail(std::move(error));
  }
}

LinkedObject::~LinkedObject() {
  const std::lock_guard lock(fork_safe_mutex());  // A worker may drop the last use of a kernel at any time.
  llvm::consumeError(jit().session.removeJITDylib(*library_));
}

void* LinkedObject::find(std::string_view name) const {
  auto symbol = jit().session.lookup({library_}, llvm::StringRef(name));
  if (!symbol) fail(symbol.takeError());
  return symbol->getAddress().toPtr<void*>();
}

}  // namespace lanewise::cpu
