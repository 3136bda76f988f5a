// Prints, warnings and errors on their way from running kernels to the user.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <string>

#include "runtime/backend.h"

namespace lanewise::runtime {

/// Holds one queue's first error until a wait throws it. Prints and warnings of all queues wait for `deliver_output`.
class Reports final : public Listener {
 public:
  void on_fault(const Fault& fault) noexcept override;
  void on_print(std::string_view text) noexcept override;
  void on_failure(std::string_view message) noexcept override;

  bool has_error() const { return has_error_.load(std::memory_order_acquire); }
  /// Both forget the error, if there is one.
  std::exception_ptr take_error();
  void throw_error() {
    if (!has_error()) return;
    if (const std::exception_ptr error = take_error()) std::rethrow_exception(error);
  }

 private:
  void keep(std::exception_ptr error);

  std::mutex mutex_;
  std::exception_ptr error_;
  std::atomic<bool> has_error_ = false;
};

/// Hands what kernels have printed to the host.
void deliver_prints();
/// The same, and then warnings, which the host may turn into exceptions.
void deliver_output();

/// What went wrong, in one line.
std::string summary_of(const Fault& fault);

/// "(1, 2, 3)".
std::string to_string(Dim3 size);

}  // namespace lanewise::runtime
