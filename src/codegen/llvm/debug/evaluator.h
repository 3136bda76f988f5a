// Evaluates Python expressions for a debugger. The kernel's own front end and code generator compile each, so its type
// and its value are those that it would have in the kernel.
#pragma once

#include <llvm/Support/JSON.h>

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "codegen/llvm/debug/events.h"
#include "codegen/llvm/debug/launch_context.h"
#include "codegen/llvm/executable.h"

namespace lanewise::cpu {

struct CompiledExpression;

/// The expressions that have been compiled, for as long as their kernels live.
class ExpressionCache {
 public:
  /// Throws `Error`.
  std::shared_ptr<const CompiledExpression> find(const Frame& launch, uint32_t function,
                                                 const std::vector<uint32_t>& locals, const std::string& text);

 private:
  using Key = std::tuple<uint32_t, std::vector<uint32_t>, std::string>;
  std::map<std::weak_ptr<const ir::Module>, std::map<Key, std::shared_ptr<const CompiledExpression>>, std::owner_less<>>
      kernels_;
};

/// An expression at one line of one launch.
class Evaluator final : private Observer {
 public:
  /// Throws `Error` if it does not compile.
  Evaluator(ExpressionCache& cache, const Frame& launch, const LineSite& site, const std::string& text);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  /// Takes one thread's variables and position, for the runs that follow.
  void bind(const Activation& activation, Dim3 block, Dim3 thread, int lane);
  /// Says whether it gave a value.
  bool run();

  /// Of a bool.
  bool is_true() const { return (parts_[0] & 1) != 0; }
  /// The value, or the error, as `values.py` in the extension reads it.
  llvm::json::Value result() const;
  const std::string& error() const { return error_; }
  bool reads_assigned_variables() const;

 private:
  void add_value(const Type& type, const std::byte* shown);
  void add_array(const ArrayType& type, const std::byte* words);
  llvm::json::Value describe(const Type& type, const uint64_t*& parts) const;

  void on_fault(const Fault& fault) noexcept override;
  void on_print(ir::SiteId /*site*/, std::span<const std::string> /*values*/) noexcept override {}
  void on_hook(const HookCall& call) noexcept override;

  const Frame& launch_;
  std::shared_ptr<const CompiledExpression> compiled_;
  std::vector<const ir::Local*> variables_;
  std::vector<uint32_t> slots_;
  std::vector<uint64_t> words_, parts_;
  std::vector<ByteRange> bounds_;
  size_t next_word_ = 0;
  Frame frame_;
  std::unique_ptr<BlockRunner> runner_;
  bool has_result_ = false;
  std::string error_;
};

}  // namespace lanewise::cpu
