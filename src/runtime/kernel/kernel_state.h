// A typed kernel and the variants that have been compiled from it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/usage.h"
#include "ir/conversions.h"
#include "lanewise/kernel.h"
#include "runtime/backend.h"
#include "runtime/kernel/arguments.h"
#include "runtime/kernel/variants.h"
#include "support/settings.h"

namespace lanewise::runtime {

class DeviceState;

struct Variant {
  const DeviceState* device;
  ir::Assumptions assumptions;
  Requirements requirements;
  std::shared_ptr<Program> program;
  int max_block_threads;
  bool is_tailored;
  std::atomic<const Variant*> next = nullptr;
};

class KernelState : public std::enable_shared_from_this<KernelState> {
 public:
  KernelState(ir::Module module, KernelOptions options);

  const ir::Module& module() const { return *module_; }
  const std::shared_ptr<const ir::Module>& shared_module() const { return module_; }
  const std::string& name() const;
  const KernelOptions& options() const { return options_; }
  const analysis::Usage& usage() const { return usage_; }
  std::span<const ArrayParameter> arrays() const { return arrays_; }

  /// How far `arguments` are from having exactly the kernel's types. Absent if they do not fit.
  std::optional<ir::Fit> fit_of(std::span<const Argument> arguments) const;
  /// Converts numbers. Throws `LaunchError` if `arguments` do not fit.
  void bind(std::span<const Argument> arguments, Arguments& bound) const;

  /// The variant that serves such a launch, compiled now if there is none. It lasts as long as this does.
  const Variant& variant_for(DeviceState& device, const Facts& facts) {
    const Variant* found = find(device, facts);
    return found != nullptr ? *found : add_variant(device, facts);
  }
  /// The code that ran last on `device`, or else code that serves any launch: for questions about its resources.
  std::shared_ptr<Program> program_on(DeviceState& device);
  size_t variant_count() const;

  /// What a first launch with `facts` would run; any launch if they are null.
  std::string source(std::string_view format, const Facts* facts) const;

 private:
  const Variant* find(const DeviceState& device, const Facts& facts) const;
  bool is_worth_tailoring(const Backend& backend, const Facts& facts) const;
  const Variant& add_variant(DeviceState& device, const Facts& facts);
  std::shared_ptr<Program> build(DeviceState& device, const ir::Assumptions& assumptions) const;
  void add_parameter(const Type& type, const std::string& name);

  std::shared_ptr<const ir::Module> module_;
  KernelOptions options_;
  analysis::Usage usage_;
  bool has_nested_loops_, fills_tables_;
  std::vector<size_t> loop_ends_;  ///< Words of the arguments.
  settings::Tailoring tailoring_;
  std::vector<Type> leaves_;  ///< The numbers and arrays in the arguments.
  std::vector<Scalar> word_types_;
  std::vector<ArrayParameter> arrays_;

  /// Launches walk the variants without a lock, so they are only ever appended.
  std::atomic<const Variant*> first_ = nullptr;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Variant>> variants_;
};

}  // namespace lanewise::runtime
