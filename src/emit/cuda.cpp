#include <algorithm>
#include <utility>

#include "backends/cuda/compiler.h"
#include "emit/emit.h"
#include "emit/launcher.h"
#include "lanewise/error.h"
#include "passes/pipeline.h"
#include "support/text.h"
#include "support/utf8.h"

namespace lanewise::emit {
namespace {

const c::Dialect& standalone_dialect() {
  static const c::Dialect dialect = [] {
    c::Dialect made = c::cuda_dialect();
    made.kernel = "__global__";
    made.has_fault_record = false;
    made.assertion = "assert";
    return made;
  }();
  return dialect;
}

bool is_half(const Word& word) { return word.type == Scalar::Float16; }

std::string host_type(const Word& word) {
  const Scalar type = part_of(word.type);
  const std::string_view name = is_half(word) ? "__half" : c::cuda_dialect().type_names.at(static_cast<size_t>(type));
  return cat(word.is_array && !word.is_written ? "const " : "", name, word.is_array ? "*" : "");
}

std::string declaration(const Launcher& launcher, bool with_defaults) {
  std::vector<std::string> last = {cat("cudaStream_t stream", with_defaults ? " = nullptr" : "")};
  if (launcher.has_dynamic_shared) last.push_back(cat("size_t shared_bytes", with_defaults ? " = 0" : ""));
  return "cudaError_t " + launcher.declarator({"dim3 blocks", "dim3 threads"}, host_type, last);
}

/// The kernel's arguments. The kernel has types of its own for float16, and for bools in memory.
std::vector<std::string> arguments_of(const Launcher& launcher, const std::string& space, c::Writer& writer) {
  std::vector<std::string> arguments;
  for (const uint32_t input : launcher.signature.inputs) {
    const Word& word = launcher.words[input];
    const std::string own = is_half(word) ? space + "::float16" : "unsigned char";
    if (word.is_array && (is_half(word) || word.type == Scalar::Bool)) {
      arguments.push_back(cat('(', word.is_written ? "" : "const ", own, "*)", word.name));
    } else if (is_half(word)) {
      arguments.push_back(cat("argument", arguments.size()));
      writer.line(cat(own, ' ', arguments.back(), ';'));
      writer.line(cat(arguments.back(), ".bits = __half_raw(", word.name, ").x;"));
    } else {
      arguments.push_back(word.value);
    }
  }
  return arguments;
}

void launch_cooperatively(const Launcher& launcher, const std::string& kernel, std::vector<std::string> arguments,
                          c::Writer& writer) {
  writer.comment("The grid barrier counts threads in this word.");
  writer.line("unsigned long long* grid = nullptr;");
  writer.line("cudaError_t status = cudaMallocAsync(&grid, sizeof *grid, stream);");
  writer.line("if (status != cudaSuccess) return status;");
  writer.line("status = cudaMemsetAsync(grid, 0, sizeof *grid, stream);");
  writer.line("cudaLaunchAttribute cooperative = {};");
  writer.line("cooperative.id = cudaLaunchAttributeCooperative;");
  writer.line("cooperative.val.cooperative = 1;");
  writer.line(cat("const cudaLaunchConfig_t configuration = {blocks, threads, ",
                  launcher.has_dynamic_shared ? "shared_bytes" : "0", ", stream, &cooperative, 1};"));
  arguments.insert(arguments.begin(), {"&configuration", kernel});
  arguments.emplace_back("grid");
  writer.line(cat("if (status == cudaSuccess) status = cudaLaunchKernelEx(", join(arguments, ", "), ");"));
  writer.line("cudaFreeAsync(grid, stream);");
  writer.line("return status;");
}

void define(const Launcher& launcher, const std::string& space, c::Writer& writer) {
  const std::string kernel = cat(space, "::", launcher.kernel_name);
  writer.open(declaration(launcher, false));
  launcher.mention_unused(writer);
  launcher.check_limits(writer, {"(double)blocks.x * threads.x > INT_MAX"}, "cudaErrorInvalidValue");
  if (launcher.has_dynamic_shared) {
    writer.comment("A kernel gets more than 48 KiB in all only after asking for it.");
    writer.line(
        cat("cudaFuncSetAttribute(", kernel, ", cudaFuncAttributeMaxDynamicSharedMemorySize, (int)shared_bytes);"));
  }
  const std::vector<std::string> arguments = arguments_of(launcher, space, writer);
  if (launcher.signature.takes_grid) {
    launch_cooperatively(launcher, kernel, arguments, writer);
  } else {
    const std::string start =
        cat(kernel, "<<<blocks, threads, ", launcher.has_dynamic_shared ? "shared_bytes" : "0", ", stream>>>(");
    writer.line(cat(start, join(arguments, ", "), ");"));
    writer.line("return cudaGetLastError();");
  }
  writer.close();
}

std::string header(const Script& script, const std::vector<Launcher>& launchers) {
  c::Writer writer({}, /*folds=*/true);
  introduce(script, writer);
  writer.comment(
      "\nAn array is the device address of its first element, then its extents, and then, unless it is contiguous,\n"
      "its strides in elements. A launcher returns as soon as the kernel is queued.");
  writer.line("#pragma once");
  writer.blank();
  const auto has_half = [](const Launcher& launcher) {
    return std::any_of(launcher.words.begin(), launcher.words.end(), is_half);
  };
  if (std::any_of(launchers.begin(), launchers.end(), has_half)) writer.line("#include <cuda_fp16.h>");
  writer.line("#include <cuda_runtime.h>");
  for (const Launcher& launcher : launchers) {
    writer.blank();
    launcher.describe(writer);
    writer.line(declaration(launcher, true) + ';');
  }
  return writer.take();
}

}  // namespace

Files to_cuda(const Script& script) {
  // An #include has no escapes.
  if (printable(script.stem) != script.stem || script.stem.find_first_of("\"\\") != std::string::npos ||
      script.stem.find("??") != std::string::npos) {
    throw Error(cat("error: C++ cannot include a header that is named for ", printable(script.file_name),
                    "\nhelp: give the file a name without double quotes, backslashes, `??` and control characters"));
  }
  c::File file(standalone_dialect(), c::Reader::Person);
  // A namespace keeps the names apart from those of the C library, and of other translated files.
  const std::string space = file.names.declare(script.stem + "_device");
  const std::vector<Launcher> launchers =
      print_kernels(script, file, [](ir::Module module, const ir::Assumptions& assumptions) {
        cuda::check_shared_arrays(module);
        return passes::prepare_for_c(std::move(module), assumptions);
      });

  c::Writer writer({}, /*folds=*/true);
  introduce(script, writer);
  writer.line(cat("#include \"", script.stem, ".h\""));
  writer.blank();
  for (const char* name : {"cassert", "climits", "cmath", "cstdio", "cstring"})
    writer.line(cat("#include <", name, '>'));
  writer.line(cat("\nnamespace ", space, " {\n\n", file.text(), "}  // namespace ", space));
  for (const Launcher& launcher : launchers) {
    writer.blank();
    define(launcher, space, writer);
  }
  return {{script.stem + ".cu", writer.take()}, {script.stem + ".h", header(script, launchers)}};
}

}  // namespace lanewise::emit
