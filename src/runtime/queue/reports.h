// Prints, warnings and errors on their way from running kernels to the user.
#pragma once

#include <unistd.h>

#include <atomic>
#include <exception>
#include <string>
#include <vector>

#include "runtime/backend.h"

namespace lanewise::runtime {

/// Holds one queue's errors, one for each cause, until waits throw them in turn. Some are meant for a single thread.
/// Prints and warnings of all queues wait for `deliver_output`.
class Reports final : public Listener {
 public:
  void on_fault(const Fault& fault) noexcept override;
  void on_print(std::string_view text) noexcept override;
  void on_failure(std::string_view message) noexcept override;
  void on_cancelled(ThreadNumber submitter) noexcept override;
  void on_left_to_parent() noexcept override;

  bool has_error() const { return has_error_.load(std::memory_order_acquire); }
  /// In any queue of the process. Until then, nobody need look through them all.
  static bool was_any_error_kept();
  /// Both give the first error that the calling thread may hear of, and forget it. See `TentativeWaits`.
  std::exception_ptr take_error();
  void throw_error() {
    if (!has_error()) return;
    if (const std::exception_ptr error = take_error()) std::rethrow_exception(error);
  }
  /// Forgets all errors, and returns those that are this process's own and were meant for any wait.
  std::vector<std::exception_ptr> take_unheard_errors();

 private:
  struct Kept {
    ThreadNumber addressee;
    std::exception_ptr error;
    pid_t process;  ///< Whose work failed. A forked child has its parent's errors too.
  };

  /// Drops the error if `addressee` has one with the same cause already.
  void keep(ThreadNumber addressee, auto make_error, pid_t process = getpid());

  std::vector<Kept> errors_;  ///< Under `fork_safe_mutex`, the oldest first.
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
