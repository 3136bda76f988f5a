// Inline PTX: the text of an `asm` statement becomes IR.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"

namespace lanewise::frontend::cuda::ptx {

/// The function that holds the statement. Addresses are `int64`, as in `ir/addresses.h`.
class Surroundings {
 public:
  virtual ir::VariableId variable(Scalar type) = 0;
  /// The address of the thread's flag for `add.cc`, a bool, which one statement leaves for the next.
  virtual ir::Expr carry() = 0;
  /// What `clock64()` gives.
  virtual ir::Expr clock() = 0;
  /// The address of two `uint32` that all threads share.
  virtual ir::Expr wide_store_counts() = 0;
  virtual void emit(ir::Statement statement) = 0;
  /// What `fill` emits.
  virtual ir::Block block(const std::function<void()>& fill) = 0;

  /// `is_strong` says that other threads may be using the same memory, as with `volatile`.
  virtual ir::Expr load(Scalar type, ir::Expr address, int alignment, bool is_strong) = 0;
  virtual void store(ir::Expr address, ir::Expr value, int alignment, bool is_strong) = 0;
  /// Gives the old value.
  virtual ir::Expr atomic(ir::Op op, ir::Expr address, std::vector<ir::Expr> operands) = 0;

  /// Ends the thread, and fails the launch with one of CUDA's codes.
  virtual void raise(int code, const std::string& message) = 0;
  /// Only ends the thread.
  virtual void exit() = 0;
  [[noreturn]] virtual void fail(const std::string& message) = 0;

  /// Whether the atomics that are being emitted have the scope `.sys`.
  bool is_system_wide = false;

 protected:
  ~Surroundings() = default;
};

/// Each of `operands` is a constant or a variable of its own, which the code may assign.
void lower(std::string_view text, std::span<const ir::Expr> operands, Surroundings& surroundings);

}  // namespace lanewise::frontend::cuda::ptx
