// How a function of the runtime fails, and what becomes of the error.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "cuda_runtime_api.h"
#include "support/text.h"

namespace lanewise::cudart {

/// What the checker makes of a failure.
enum class Mistake : uint8_t {
  None,    ///< A sound program may meet it, as when memory runs out.
  Misuse,  ///< A finding, unless the program asks for the error.
  InvalidPointer,
  OutOfBounds,
};

struct Failure {
  cudaError_t code;
  Mistake mistake;
  std::string reason;
  std::string help = {};  ///< What to write instead, if that is known.
};

[[noreturn, gnu::cold]] void fail(cudaError_t code, const auto&... reason) {
  throw Failure{code, Mistake::Misuse, cat(reason...)};
}
[[noreturn, gnu::cold]] inline void decline(cudaError_t code) { throw Failure{code, Mistake::None}; }

void require(bool holds, const auto&... otherwise) {
  if (!holds) fail(cudaErrorInvalidValue, otherwise...);
}

/// What a parameter points to.
template <class Value>
Value& given(Value* pointer) {
  require(pointer != nullptr, "a parameter is a null pointer");
  return *pointer;
}

namespace detail {
/// Once a kernel has failed, every call that needs the device gives this.
extern std::atomic<cudaError_t> sticky_error;
/// The code for the exception in flight, which becomes the thread's last error.
cudaError_t note_exception(const char* function) noexcept;
}  // namespace detail

/// The body of a function that goes on working after a kernel has failed.
cudaError_t query(const auto& body, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    body();
    return cudaSuccess;
  } catch (...) {
    return detail::note_exception(function);
  }
}

/// The body of any other.
cudaError_t api(const auto& body, const char* function = __builtin_FUNCTION()) noexcept {
  const cudaError_t sticky = detail::sticky_error.load(std::memory_order_relaxed);
  return sticky != cudaSuccess ? sticky : query(body, function);
}

void forget_errors();

}  // namespace lanewise::cudart
