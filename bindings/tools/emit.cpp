// What `lanewise emit` needs.
#include "bindings/tools/emit.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/launch/dispatcher.h"
#include "bindings/objects.h"
#include "emit/emit.h"
#include "support/large_stack.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

/// A function's source starts at its first decorator, but the comment above that is about it too.
void add_leading_comment(ir::Source& source) {
  const nb::object line_at = nb::module_::import_("linecache").attr("getline");
  while (true) {
    const auto line = nb::cast<std::string>(line_at(decode_path(source.path), source.first_line - 1).attr("strip")());
    if (!line.starts_with('#') || line.starts_with("#!")) return;
    source.lines.insert(source.lines.begin(), line);
    --source.first_line;
  }
}

using Overloads = std::vector<std::pair<std::string, std::vector<const Overload*>>>;

emit::Files emit_files(const std::string& target, const std::string& file_name, const std::string& stem,
                       const std::string& docstring, const Overloads& kernels) {
  return on_large_stack([&] {
    emit::Script script = {file_name, stem, docstring, {}};
    for (const auto& [name, overloads] : kernels) {
      emit::Kernel& kernel = script.kernels.emplace_back(emit::Kernel{name, {}});
      for (const Overload* overload : overloads) {
        for (ir::Source& source : kernel.modules.emplace_back(overload->kernel.module()).sources)
          add_leading_comment(source);
      }
    }
    return target == "cuda" ? emit::to_cuda(script) : emit::to_opencl(script);
  });
}

}  // namespace

void bind_emit(nb::module_& module) {
  module.def("emit", emit_files, "target"_a, "file_name"_a, "stem"_a, "docstring"_a, "kernels"_a,
             "The name and the text of each file that holds these kernels in CUDA C++ or OpenCL C.");
}

}  // namespace lanewise::bindings
