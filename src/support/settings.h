// Everything that the core reads from the environment. Each call reads it anew, an empty variable counts as unset, and
// a value that means nothing is a `DeviceError` that names the variable.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::settings {

/// The default device's filter, or nothing.
std::string device();
/// The threads that run a kernel on the CPU.
std::optional<int> threads();
inline constexpr int kMaxThreads = 4096;

/// Whether an access outside an array is only a warning.
bool tolerates_strays();

/// Which launches get a tailored variant.
enum class Tailoring : uint8_t { Large, Always, Never };
Tailoring tailoring();

/// The most that generated code may use.
enum class InstructionSet : uint8_t { Sse2, Avx2, Avx512 };
std::optional<InstructionSet> instruction_set();
std::optional<int> gang_width();
/// Words of a schedule, or nothing.
std::string schedule();
/// Whether other schedules may be timed.
bool tunes();

/// Empty if there is to be no disk cache.
std::string cache_folder();
std::optional<uint64_t> cache_bytes();

/// The one library to use as NVRTC, or nothing.
std::string nvrtc();
/// The folders that may hold a CUDA toolkit.
std::vector<std::string> cuda_roots();

/// A variable that nvcc or the host's compiler defines, such as CPATH, as it stands.
std::string of_compilers(const char* name);

/// Whether every kernel is built for a debugger.
bool debugs_every_kernel();
/// Whether the IR is printed, or verified, after each pass.
bool prints_passes();
bool verifies_passes();
/// What the checker may use for its shadow.
std::optional<uint64_t> check_bytes();
/// Which launches the checker first runs on all cores.
enum class Screening : uint8_t { Large, Always, Never };
Screening screening();
/// The libraries that subscribe to the trace, with commas between them.
std::string subscribers();
/// Where a tool in an ancestor of this process awaits its results, or nothing.
std::string check_folder();
std::string inspect_folder();
std::string trace_folder();

/// From now on the calling thread finds every variable unset. It runs behind the back of a program that may be changing
/// its environment.
void hide_from_this_thread();

}  // namespace lanewise::settings
