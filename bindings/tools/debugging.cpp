#include "bindings/tools/debugging.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "bindings/arrays/interop.h"
#include "bindings/hooks.h"
#include "bindings/language/lowering.h"
#include "bindings/language/python.h"
#include "bindings/objects.h"
#include "codegen/llvm/debug/launch_context.h"
#include "lanewise/error.h"
#include "passes/lower/debug_marks.h"
#include "runtime/kernel/arguments.h"
#include "runtime/queue/reports.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

nb::object debugging_helper(const char* name) { return hook("debugging_helpers")().attr(name); }

/// A list with the scope of each of a kernel's sources. The GIL guards these, and they last as the origins do.
struct KernelScopes {
  std::weak_ptr<const ir::Module> kernel;
  nb::handle scopes;
};

std::map<const ir::Module*, KernelScopes>& remembered_scopes() {
  static auto& scopes = *new std::map<const ir::Module*, KernelScopes>;
  return scopes;
}

/// A diagnostic without its excerpts, which show text that the user did not write.
std::string message_and_help(std::string_view diagnostic) {
  if (diagnostic.starts_with("error: ")) diagnostic.remove_prefix(7);
  const size_t help = diagnostic.rfind("\nhelp: ");
  return cat(diagnostic.substr(0, diagnostic.find('\n')),
             help == std::string_view::npos ? "" : diagnostic.substr(help));
}

class PythonContext final : public LaunchContext {
 public:
  PythonContext(const Origin& line, std::vector<HostFrame> frames, nb::handle scopes)
      : origin(line), frames_(std::move(frames)), scopes_(scopes) {
    origin.context = this;
  }

  const std::vector<HostFrame>& frames() const override { return frames_; }

  void show_prints() const noexcept override {
    const nb::gil_scoped_acquire gil;
    try {
      runtime::deliver_prints();
      runtime::host().flush_output();
    } catch (nb::python_error& error) {
      error.discard_as_unraisable("a kernel's print");
    }
  }

  LoweredExpression lower(const std::string& text, const ir::Module& module, const ir::Function& function,
                          std::span<const Variable> variables) const override {
    const nb::gil_scoped_acquire gil;
    try {
      return lower_with_gil(text, module, function, variables);
    } catch (const nb::python_error& error) {
      throw Error(text_of(error.value()));
    } catch (const CompileError& error) {
      throw Error(message_and_help(error.what()));
    }
  }

  Origin origin;

 private:
  LoweredExpression lower_with_gil(const std::string& text, const ir::Module& module, const ir::Function& function,
                                   std::span<const Variable> variables) const {
    nb::list names;
    for (const Variable& variable : variables) names.append(decode(variable.name));
    const nb::object scope = scopes_.is_valid() ? nb::object(scopes_[function.span.source]) : nb::none();
    const nb::object made =
        debugging_helper("expression_kernel")(decode(text), scope, names, module.options.debug, function.fastmath);
    LoweredExpression result;
    std::vector<Type> types;
    for (const nb::handle used : made[1])
      types.push_back(variables[result.variables.emplace_back(nb::cast<size_t>(used))].type);
    Lowered lowered = lower_kernel(made[0], types, false);
    result.module = std::move(lowered.module);
    passes::remove_debugger_hooks(result.module);

    const std::vector<ir::Local>& locals = result.module.kernel().locals;
    const std::string name = text_of(debugging_helper("RESULT"));
    const auto value =
        std::find_if(locals.begin(), locals.end(), [&](const ir::Local& local) { return local.name == name; });
    if (value == locals.end())
      throw Error("The debugger shows only numbers, arrays, records, None and tuples of those.");
    result.result = *value;

    runtime::Arguments captured;
    for (const nb::object& array : lowered.captured_arrays) captured.add(import_array(array, nullptr).value().array);
    result.captured_words.assign(captured.words.begin(), captured.words.end());
    return result;
  }

  std::vector<HostFrame> frames_;
  nb::handle scopes_;
};

}  // namespace

void remember_scopes(const std::shared_ptr<const ir::Module>& kernel, const std::vector<nb::object>& functions) {
  if (!kernel->options.debuggable || !nb::cast<bool>(debugging_helper("is_traced")())) return;
  nb::list scopes;
  for (const nb::object& function : functions)
    scopes.append(function.is_none() ? function : debugging_helper("Scope")(function));
  remembered_scopes()[kernel.get()] = {kernel, scopes.release()};
}

const Origin* with_context(const Origin& line, const ir::Module& kernel) {
  std::vector<HostFrame> frames;
  for (const nb::handle frame : debugging_helper("host_frames")())
    frames.push_back({text_of(frame[0]), encode_path(frame[1]), nb::cast<int>(frame[2])});
  const auto known = remembered_scopes().find(&kernel);
  const bool is_known = known != remembered_scopes().end() && !known->second.kernel.expired();
  const nb::handle scopes = is_known ? known->second.scopes : nb::handle();
  static auto& contexts = *new std::map<std::tuple<const Origin*, PyObject*, std::vector<HostFrame>>, PythonContext>;
  return &contexts.try_emplace({&line, scopes.ptr(), frames}, line, frames, scopes).first->second.origin;
}

}  // namespace lanewise::bindings
