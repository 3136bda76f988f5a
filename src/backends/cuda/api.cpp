#include "backends/cuda/api.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "backends/cuda/suspects.h"
#include "lanewise/error.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace lanewise::cuda {
namespace {

constexpr int kOldestVersion = 12000;

constexpr std::string_view kAfterFault =
    "\nhelp: CUDA stays unusable until the process ends; with LANEWISE_DEVICE=cpu the same program names the line";
constexpr std::string_view kUpdate = "\nhelp: install NVIDIA's driver 525 or later, or set LANEWISE_DEVICE=cpu";

Api table;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): filled once, by `start_driver`.

std::string fault(std::string_view what) { return cat(what, Suspects::instance().notes(), kAfterFault); }

/// Empty where the driver's own words are the best there are.
std::string explanation(Result result) {
  switch (result) {
    case Result::OutOfMemory:
      return "the GPU is out of memory\nhelp: free arrays, or see what else uses it with nvidia-smi";
    case Result::NotInitialized: return kAfterFork;  // `cuInit` comes first, so only a fork leads here.
    case Result::StubLibrary:
      return "libcuda.so.1 is only the toolkit's stub\nhelp: take its folder off LD_LIBRARY_PATH";
    case Result::DeviceUnavailable: return "the GPU is reserved by another process\nhelp: nvidia-smi shows which";
    case Result::NoDevice: return "the NVIDIA driver finds no GPU\nhelp: check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case Result::DriverMismatch:
      return "the NVIDIA driver's library and kernel module differ in version\nhelp: restart the machine after an "
             "update";
    case Result::CompatibilityUnsupported:
      return "the driver's library is a compatibility package that this GPU does not support\nhelp: take its folder "
             "off "
             "LD_LIBRARY_PATH, or update the driver";
    case Result::InvalidImage:
    case Result::NoBinaryForGpu:
    case Result::InvalidPtx:
    case Result::UnsupportedPtxVersion:
      return "the NVIDIA driver cannot load what NVRTC compiled\nhelp: update the driver, or install the NVRTC of the "
             "CUDA version that nvidia-smi shows";
    case Result::UncorrectableMemory: return "the GPU's memory is faulty\nhelp: `nvidia-smi -q -d ECC` says more";
    case Result::ContextDestroyed:
      return "another library has reset the GPU, and its arrays are lost\nhelp: start a new process";
    case Result::OutOfResources:
      return "the block needs more registers than the GPU has\nhelp: use fewer threads in a block, or max_registers";
    case Result::Timeout:
      return "a kernel ran longer than a GPU with a display allows\nhelp: split the work into shorter launches";
    case Result::AlreadyRegistered: return "this host memory is pinned already\nhelp: pin each array only once";
    case Result::IllegalAddress:
    case Result::InvalidAddressSpace: return fault("a kernel used memory outside its arrays, or recursed too deep");
    case Result::StackError: return fault("a kernel overflowed its stack");
    case Result::MisalignedAddress: return fault("a kernel used an address that is not aligned for its type");
    case Result::IllegalInstruction:
    case Result::InvalidProgramCounter:
    case Result::LaunchFailed: return fault("a kernel crashed");
    default: return "";
  }
}

}  // namespace

void fail(Result result, const char* symbol) {
  const char* name = nullptr;
  const char* description = nullptr;
  const bool is_known = table.error_name.unchecked(result, &name) == Result::Success &&
                        table.error_string.unchecked(result, &description) == Result::Success;
  std::string message = explanation(result);
  if (message.empty()) {
    message = cat("the CUDA driver failed: ", is_known ? description : "it gives no reason",
                  "\nhelp: check the GPU with nvidia-smi, or set LANEWISE_DEVICE=cpu");
  }
  const std::string code = is_known ? name : cat("error ", static_cast<int>(result));
  message.insert(std::min(message.find('\n'), message.size()), cat(" (", code, " from ", symbol, ')'));
  throw DeviceError(message);
}

const Api& api() { return table; }

int start_driver() {
  const SharedLibrary library("libcuda.so.1");
  if (!library) {
    throw DeviceError(cat("the NVIDIA driver is not installed (", library.error(), ')', kUpdate));
  }
  const char* missing = nullptr;
#define FUNCTION(member, ...) \
  if (!library.bind(table.member.unchecked, table.member.symbol)) missing = table.member.symbol;
#include "backends/cuda/api.def"
#undef FUNCTION
  if (missing != nullptr) throw DeviceError(cat("the NVIDIA driver is too old: it lacks ", missing, kUpdate));
  table.init(0);
  int version = 0;
  table.driver_version(&version);
  if (version < kOldestVersion) {
    throw DeviceError(
        cat("the NVIDIA driver is too old: it is for CUDA ", version / 1000, '.', version % 1000 / 10, kUpdate));
  }
  return version / 1000;
}

}  // namespace lanewise::cuda
