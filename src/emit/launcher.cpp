#include "emit/launcher.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/usage.h"
#include "ir/index_space.h"
#include "passes/lower/debug_marks.h"
#include "passes/simplify/remove_unused_parameters.h"
#include "support/text.h"
#include "support/utf8.h"

namespace lanewise::emit {
namespace {

constexpr ir::Interval kInt = ir::Interval::of(Scalar::Int32);
/// What launchers call their own parameters and variables, and the macros that they use.
constexpr std::string_view kOwnNames[] = {"blocks", "threads",      "stream",        "queue",       "program",
                                          "kernel", "shared_bytes", "status",        "global_size", "grid",
                                          "fabs",   "cooperative",  "configuration", "size_t"};

/// Whether an argument is the one that holds the sizes of the kernel's range.
bool is_range(const ir::Module& module, size_t index) {
  const std::optional<ir::IndexSpace> space = module.index_space;
  return space && module.argument_names.at(index) == ir::hidden_name(*space) &&
         module.argument_types[index] == ir::hidden_type(*space);
}

/// Names and types the words of a module's arguments, and notes what the kernel may assume of them.
class Arguments {
 public:
  Arguments(const ir::Module& module, Launcher& launcher)
      : module_(module), usage_(analysis::usage_of(module)), launcher_(launcher) {
    names_.open_scope();
    for (const std::string_view name : kOwnNames) names_.declare(name);
    for (size_t index = 0; index < module.argument_types.size(); ++index) {
      const Type& type = module.argument_types[index];
      if (!is_range(module, index)) {
        add(type);
      } else {
        for (size_t count = flatten(type).size(); count > 0; --count) add_word(Scalar::Int32, {0, kInt.high});
      }
    }
  }

  ir::Assumptions assumptions() const {
    return {.max_global_size = INT32_MAX, .inputs = ranges_, .small_arrays = true};
  }

 private:
  Word& add_word(Scalar type, ir::Interval range) {
    const ir::Input& input = module_.inputs.at(ranges_.size());
    const bool is_array = input.type == Scalar::Buffer;
    ranges_.push_back(range);
    return launcher_.words.emplace_back(
        Word{names_.declare(is_array ? module_.buffers[input.id].name : module_.kernel().variables[input.id].name),
             type, is_array, is_array && usage_.buffers[input.id].written});
  }

  void add(const Type& type) {
    if (const auto* tuple = std::get_if<TupleType>(&type)) {
      for (const Type& item : tuple->items) add(item);
    } else if (const auto* array = std::get_if<ArrayType>(&type)) {
      add(*array);
    } else {
      for (const Scalar part : flatten(type)) add_word(part, ir::Interval::of(part));
    }
  }

  void add(const ArrayType& array) {
    add_word(array.element.scalar(), ir::Interval::of(Scalar::Buffer));
    std::vector<std::string> extents, reaches;
    for (int axis = 0; axis < array.ndim; ++axis) extents.push_back(add_word(Scalar::Int32, {0, kInt.high}).name);
    const int64_t units = array.element.size() / array.unit;
    const auto product = [&](std::vector<std::string> factors) {
      if (units != 1 || factors.empty()) factors.push_back(cat(units));
      return join(factors, " * ");
    };
    for (int axis = 0; axis < array.ndim; ++axis) {
      if (array.order == Order::Any) {
        Word& stride = add_word(Scalar::Int32, kInt);
        stride.value = product({stride.name});
        reaches.push_back(cat("fabs((double)", product({extents[axis], stride.name}), ')'));
        continue;
      }
      const std::vector<std::string> faster = array.order == Order::C
                                                  ? std::vector(extents.begin() + axis + 1, extents.end())
                                                  : std::vector(extents.begin(), extents.begin() + axis);
      Word& stride = add_word(Scalar::Int32, faster.empty() ? ir::Interval{units, units} : ir::Interval{0, kInt.high});
      stride.is_parameter = false;
      stride.value = product(faster);
    }
    if (!reaches.empty()) {
      launcher_.spans.push_back(join(reaches, " + "));
    } else if (array.ndim > 1 || (array.ndim == 1 && units > 1)) {
      launcher_.spans.push_back("(double)" + product(extents));
    }
  }

  const ir::Module& module_;
  const analysis::Usage usage_;
  Launcher& launcher_;
  const c::Library library_{c::cuda_dialect()};  ///< The host's code may be C++ whatever the kernel is.
  c::Names names_{library_};
  std::vector<ir::Interval> ranges_;
};

std::string element_name(const Type& type) {
  const auto* array = std::get_if<ArrayType>(&type);
  return array != nullptr ? to_string(array->element) : to_string(type);
}

/// Tells signatures apart by the first argument in whose element type some of them differ.
std::string name_of_signature(const Kernel& kernel, const ir::Module& module) {
  for (size_t index = 0; index < module.argument_types.size(); ++index) {
    const std::string element = element_name(module.argument_types[index]);
    const bool differs = std::any_of(kernel.modules.begin(), kernel.modules.end(), [&](const ir::Module& other) {
      return index >= other.argument_types.size() || element_name(other.argument_types[index]) != element;
    });
    if (differs && scalar_named(element)) return cat(kernel.name, '_', element);
  }
  return kernel.name;
}

}  // namespace

void Launcher::describe(c::Writer& writer) const {
  const std::string& docstring = module.kernel().docstring;
  if (!docstring.empty()) writer.comment(docstring + "\n\n");
  std::vector<std::string> arguments;
  for (size_t index = 0; index < module.argument_types.size(); ++index) {
    if (!is_range(module, index))
      arguments.push_back(cat(module.argument_names.at(index), ": ", to_string(module.argument_types[index])));
  }
  writer.comment(c::folded(cat("Launches ", kernel_name, '(', join(arguments, ", "), ")."), 3));
  if (const std::optional<ir::IndexSpace> space = module.index_space) {
    writer.comment(space->is_guarded
                       ? "The blocks must cover the range whose size is given last. Its last dimension lies along x."
                       : "A block is a work-group. The range's last dimension lies along x.");
  }
}

std::string Launcher::declarator(std::vector<std::string> before,
                                 const std::function<std::string(const Word&)>& type_of,
                                 const std::vector<std::string>& after) const {
  for (const Word& word : words) {
    if (word.is_parameter) before.push_back(cat(type_of(word), ' ', word.name));
  }
  before.insert(before.end(), after.begin(), after.end());
  return cat(name, '(', join(before, ", "), ')');
}

void Launcher::check_limits(c::Writer& writer, std::vector<std::string> excesses, std::string_view refusal) const {
  for (const std::string& span : spans) excesses.push_back(span + " > INT_MAX");
  writer.comment("The kernel counts threads and elements in 32 bits.");
  writer.open(cat("if (", join(excesses, " || "), ')'));
  writer.line(cat("return ", refusal, ';'));
  writer.close();
}

void Launcher::mention_unused(c::Writer& writer) const {
  std::string used = join(spans, " ");
  for (const uint32_t input : signature.inputs) used += ' ' + words[input].value;
  std::replace_if(used.begin(), used.end(), [](char letter) { return letter == '(' || letter == ')'; }, ' ');
  std::vector<std::string> unused;
  for (const Word& word : words) {
    if (word.is_parameter && !c::has_word(cat(' ', used, ' '), word.name)) unused.push_back("(void)" + word.name);
  }
  if (!unused.empty()) writer.line(join(unused, ", ") + ';');
}

std::vector<Launcher> print_kernels(const Script& script, c::File& file, const Prepare& prepare) {
  // Kernels have the first choice of names.
  std::vector<Launcher> launchers;
  const c::Library host_library(c::cuda_dialect());
  c::Names host_names(host_library);
  for (const Kernel& kernel : script.kernels) {
    for (const ir::Module& module : kernel.modules) {
      const std::string name = name_of_signature(kernel, module);
      launchers.push_back({host_names.declare("launch_" + name), file.names.declare(name), module});
    }
  }
  for (Launcher& launcher : launchers) {
    ir::Module& module = launcher.module;
    passes::remove_debugger_hooks(module);
    module.options.lineinfo = false;
    const ir::Assumptions assumptions = Arguments(module, launcher).assumptions();
    module = prepare(std::move(module), assumptions);
    passes::remove_unused_parameters(module);
    launcher.signature = file.add(module, assumptions, launcher.kernel_name);
    launcher.has_dynamic_shared = std::any_of(module.buffers.begin(), module.buffers.end(),
                                              [](const ir::Buffer& buffer) { return buffer.is_dynamic; });
  }
  return launchers;
}

void introduce(const Script& script, c::Writer& writer) {
  if (!script.docstring.empty()) writer.comment(script.docstring + "\n\n");
  writer.comment(cat("Translated from ", printable(script.file_name), " by `lanewise emit`."));
}

}  // namespace lanewise::emit
