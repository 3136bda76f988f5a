#include "runtime/kernel/kernel_state.h"

#include <algorithm>

#include "ir/blocks.h"
#include "ir/text/printer.h"
#include "runtime/critical_work.h"
#include "runtime/device/device_state.h"
#include "runtime/host.h"
#include "runtime/interruptible.h"
#include "runtime/kernel/cache.h"
#include "runtime/kernel/improving_program.h"
#include "runtime/kernel/numbers.h"
#include "runtime/kernel/overloads.h"
#include "runtime/tracing.h"
#include "support/large_stack.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

using settings::Tailoring;

/// Absent unless a parameter of type `wanted` can take `argument`. An array may be more regular than it needs.
bool can_pass(const Argument& argument, const Type& wanted, ir::Fit& fit) {
  if (const auto* number = std::get_if<Number>(&argument)) {
    const auto* scalar = std::get_if<Scalar>(&wanted);
    return scalar != nullptr && fit.add_number(number->type, *scalar);
  }
  const auto& array = std::get<Array>(argument);
  const auto* declared = std::get_if<ArrayType>(&wanted);
  const ArrayType given = array.type();
  const bool has_both_orders = given.order == Order::C && array.geometry().is_contiguous(Order::Fortran);
  return declared != nullptr && given.unit >= declared->unit && fit.add_array(given, has_both_orders, *declared);
}

bool nests_loops(const ir::Function& kernel) {
  return any_statement(kernel.body, [](const ir::Statement& statement) {
    bool found = false;
    if (is_loop(statement))
      for_each_block(statement, [&](const ir::Block& body) { found = any_statement(body, ir::is_loop); });
    return found;
  });
}

/// The inputs that are the ends of the kernel's loops. A loop that strides over the grid is shared among its threads.
std::vector<size_t> loop_ends(const ir::Module& module) {
  std::vector<size_t> words;
  for_each_statement(module.kernel().body, [&](const ir::Statement& statement) {
    const auto* loop = statement.as<ir::For>();
    if (loop == nullptr || loop->step->op != ir::Op::Constant) return;
    for_each_node(loop->stop, [&](const ir::Expr& node) {
      const auto input = std::ranges::find_if(module.inputs, [&](const ir::Input& each) {
        return node->op == ir::Op::Variable && is_integer(each.type) && each.id == node->id;
      });
      if (input != module.inputs.end()) words.push_back(input - module.inputs.begin());
    });
  });
  return words;
}

bool is_local_table(const ir::Buffer& buffer) {
  return buffer.space == Space::Local && (buffer.element == Scalar::Int32 || buffer.element == Scalar::Int64);
}

/// The default device's driver if it belongs to `backend`, so that the text is what would run.
Driver* driver_to_show(const Backend& backend) {
  try {
    const DeviceState& device = Device().state();
    return &device.backend() == &backend ? &device.driver() : nullptr;
  } catch (const DeviceError&) {
    return nullptr;
  }
}

}  // namespace

KernelState::KernelState(ir::Module module, KernelOptions options)
    : module_(share_tree(std::move(module))),
      options_(options),
      usage_(on_large_stack([&] { return analysis::usage_of(*module_); })),
      has_nested_loops_(on_large_stack([&] { return nests_loops(module_->kernel()); })),
      fills_tables_(has_nested_loops_ && !module_->options.is_cpp &&
                    std::ranges::any_of(module_->buffers, is_local_table)),
      loop_ends_(on_large_stack([&] { return loop_ends(*module_); })),
      tailoring_(usage_.hooks || module_->options.debuggable ? Tailoring::Never : settings::tailoring()) {
  const std::vector<std::string>& names = module_->argument_names;
  for (size_t i = 0; i < module_->argument_types.size(); ++i) {
    add_parameter(module_->argument_types[i], i < names.size() ? names[i] : cat("argument ", i + 1));
  }
}

const std::string& KernelState::name() const { return module_->kernel().name; }

void KernelState::add_parameter(const Type& type, const std::string& name) {
  if (const auto* tuple = std::get_if<TupleType>(&type)) {
    for (size_t i = 0; i < tuple->items.size(); ++i) add_parameter(tuple->items[i], cat(name, '[', i, ']'));
    return;
  }
  if (std::holds_alternative<NoneType>(type)) return;
  if (const auto* array = std::get_if<ArrayType>(&type)) {
    const size_t word = word_types_.size();
    const analysis::BufferUsage& use = usage_.buffers.at(module_->inputs.at(word).id);
    arrays_.push_back(
        {name, *array, array->element.size(), word, use.read || use.written, use.written, use.write_site});
  }
  leaves_.push_back(type);
  for (const Scalar word : flatten(type)) word_types_.push_back(word);
}

std::optional<ir::Fit> KernelState::fit_of(std::span<const Argument> arguments) const {
  ir::Fit fit;
  const auto passes = [&](const Argument& argument, const Type& wanted) { return can_pass(argument, wanted, fit); };
  return std::ranges::equal(arguments, leaves_, passes) ? std::optional(fit) : std::nullopt;
}

void KernelState::bind(std::span<const Argument> arguments, Arguments& bound) const {
  if (arguments.size() != leaves_.size()) {
    throw LaunchError(cat("kernel ", name(), " takes ", leaves_.size(), " arguments, but got ", arguments.size()));
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (ir::Fit fit; !can_pass(arguments[i], leaves_[i], fit)) {
      throw LaunchError(cat("argument ", i + 1, " of kernel ", name(), " must be ", lanewise::to_string(leaves_[i]),
                            ", but is ", lanewise::to_string(type_of(arguments[i]))));
    }
    if (const auto* number = std::get_if<Number>(&arguments[i])) {
      try {
        bound.add(convert_argument(*number, std::get<Scalar>(leaves_[i])));
      } catch (const Error& error) {
        throw LaunchError(cat("argument ", i + 1, " of kernel ", name(), ": ", error.what()));
      }
    } else {
      bound.add(std::get<Array>(arguments[i]));
    }
  }
}

bool KernelState::is_worth_tailoring(const Backend& backend, const Facts& facts) const {
  constexpr int64_t kStepsOfNestedLoops = 512;
  int64_t steps = has_nested_loops_ ? kStepsOfNestedLoops : 1;
  for (const size_t word : loop_ends_) steps = std::max(steps, static_cast<int64_t>(facts.words[word]));
  const bool is_large = facts.is_large(steps);
  if (!facts.block || tailoring_ == Tailoring::Never || (tailoring_ == Tailoring::Large && !is_large)) return false;
  // The blocks that a GPU can hold at once follow from the code's registers, and a cooperative grid is sized by them.
  const TailoredTo fixed = backend.tailored_to();
  return fixed == TailoredTo::Launch || (fixed == TailoredTo::Arrays && !usage_.grid_barrier);
}

const Variant* KernelState::find(const DeviceState& device, const Facts& facts) const {
  const bool prefers_tailored = is_worth_tailoring(device.backend(), facts);
  const Variant* general = nullptr;
  size_t tailored = 0;
  for (const Variant* variant = first_.load(std::memory_order_acquire); variant != nullptr;
       variant = variant->next.load(std::memory_order_acquire)) {
    if (variant->device != &device) continue;
    tailored += variant->is_tailored ? 1 : 0;
    if (!variant->requirements.are_met_by(facts)) continue;
    if (variant->is_tailored == prefers_tailored) return variant;
    if (general == nullptr && prefers_tailored) general = variant;
  }
  return tailored >= most_tailored(device.backend().tailored_to()) ? general : nullptr;
}

const Variant& KernelState::add_variant(DeviceState& device, const Facts& facts) {
  std::vector<ir::Assumptions> general, tailored;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& variant : variants_) {
      if (variant->device == &device) (variant->is_tailored ? tailored : general).push_back(variant->assumptions);
    }
  }
  // No lock is held while compiling: threads that race waste some work, but none waits for another.
  const TailoredTo fixed = device.backend().tailored_to();
  const bool tailors = is_worth_tailoring(device.backend(), facts) && tailored.size() < most_tailored(fixed);
  const ir::Assumptions assumptions = tailors ? tailor_assumptions(fixed, facts, word_types_, arrays_, tailored)
                                              : choose_assumptions(facts, word_types_, arrays_, general, fills_tables_);
  const std::shared_ptr<Program> program = build(device, assumptions);

  const std::lock_guard lock(mutex_);
  if (const Variant* winner = find(device, facts)) return *winner;
  std::atomic<const Variant*>& link = variants_.empty() ? first_ : variants_.back()->next;
  variants_.push_back(std::make_unique<Variant>(&device, assumptions, Requirements(assumptions, word_types_), program,
                                                program->max_block_threads(), tailors));
  link.store(variants_.back().get(), std::memory_order_release);
  return *variants_.back();
}

std::shared_ptr<Program> KernelState::build(DeviceState& device, const ir::Assumptions& assumptions) const {
  Driver& driver = device.driver();
  const std::optional<DiskCache> cache = options_.use_disk_cache ? DiskCache::from_environment() : std::nullopt;
  const auto compile = [&] {
    const trace::Stage stage("compile", name());
    return run_interruptibly([&driver, module = module_, assumptions] { return driver.compile(*module, assumptions); });
  };
  const auto load = [&](const std::string& code) {
    const trace::Stage stage("load", name());
    return on_large_stack([&] { return driver.load(code, module_, assumptions); });
  };
  const CriticalWork compiling;
  const trace::Stage stage("build", name(), user_location());
  const Blocking blocking;
  if (!cache) return load(compile());

  const std::string key = cat(build_id(), '\n', device.backend().name(), '\n', driver.target_key(), '\n',
                              key_of(assumptions), '\n', on_large_stack([&] { return ir::to_text(*module_); }));
  std::optional<std::string> code = cache->load(key);
  trace_cache(code.has_value(), name(), device);
  if (!code) {
    code = compile();
    cache->store(key, *code);
  }
  std::shared_ptr<Program> program = load(*code);
  if (auto* improving = dynamic_cast<ImprovingProgram*>(program.get()))
    improving->remember_with([cache = *cache, key](std::string_view better) { cache.store(key, better); });
  return program;
}

std::shared_ptr<Program> KernelState::program_on(DeviceState& device) {
  {
    const std::lock_guard lock(mutex_);
    for (auto variant = variants_.rbegin(); variant != variants_.rend(); ++variant) {
      if ((*variant)->device == &device) return (*variant)->program;
    }
  }
  // Not kept as a variant, which would then serve every launch.
  return build(device, {});
}

size_t KernelState::variant_count() const {
  const std::lock_guard lock(mutex_);
  return variants_.size();
}

std::string KernelState::source(std::string_view format, const Facts* facts) const {
  if (format == "ir") return on_large_stack([&] { return ir::to_text(*module_); });
  const auto assumptions_for = [&](const Backend& backend) {
    if (facts == nullptr) return ir::Assumptions();
    return is_worth_tailoring(backend, *facts)
               ? tailor_assumptions(backend.tailored_to(), *facts, word_types_, arrays_, {})
               : choose_assumptions(*facts, word_types_, arrays_, {}, fills_tables_);
  };
  std::vector<std::string_view> known = {"ir"};
  for (const auto& platform : platforms()) {
    Backend& backend = platform->backend();
    const std::vector<std::string_view> formats = backend.source_formats();
    if (std::find(formats.begin(), formats.end(), format) != formats.end()) {
      Driver* driver = driver_to_show(backend);
      const CriticalWork compiling;
      const Blocking blocking;
      return run_interruptibly(
          [&backend, format = std::string(format), module = module_, driver, assumptions = assumptions_for(backend)] {
            return backend.source(format, *module, assumptions, driver);
          });
    }
    known.insert(known.end(), formats.begin(), formats.end());
  }
  throw Error(cat("there is no source format '", format, "': expected one of ", join(known, ", ")));
}

}  // namespace lanewise::runtime
