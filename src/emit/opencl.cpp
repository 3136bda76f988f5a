#include <utility>

#include "backends/opencl/lowering.h"
#include "emit/emit.h"
#include "emit/launcher.h"
#include "ir/blocks.h"
#include "ir/printed_text.h"
#include "support/text.h"

namespace lanewise::emit {
namespace {

/// OpenCL has no way to fail a launch, so a thread prints its exception before it ends.
void print_exceptions(ir::Module& module) {
  for (ir::Function& function : module.functions) {
    ir::rewrite_statements(function.body, [&](ir::Statement statement, ir::Block& out) {
      if (const auto* raise = statement.as<ir::Perform>(); raise && raise->op == ir::Op::Raise) {
        const std::string text = ir::exception_text(module.sites[raise->site]);
        out.push_back(
            {ir::Perform{.op = ir::Op::Print, .site = static_cast<ir::SiteId>(module.sites.size())}, statement.span});
        module.sites.push_back({.pieces = {text + '\n'}});
      }
      out.push_back(std::move(statement));
    });
  }
}

std::string host_type(Scalar type) {
  if (type == Scalar::Float16) return "cl_half";
  return cat("cl_",
             c::opencl_dialect().type_names.at(static_cast<size_t>(type == Scalar::Bool ? Scalar::UInt8 : type)));
}

/// Returns what `clSetKernelArg` needs for each of the kernel's parameters, after declaring any that are computed.
std::vector<std::string> arguments_of(const Launcher& launcher, c::Writer& writer) {
  std::vector<std::string> arguments;
  const auto add = [&](std::string name, Scalar type, const std::string& value) {
    if (!value.empty()) writer.line(cat("const ", host_type(type), ' ', name, " = ", value, ';'));
    arguments.push_back(cat("sizeof ", name, ", &", name));
  };
  for (const uint32_t input : launcher.signature.inputs) {
    const Word& word = launcher.words[input];
    const Scalar wanted = word.is_array ? word.type : launcher.module.inputs[input].type;
    const bool is_ready = word.is_parameter && word.value == word.name && word.type == wanted;
    add(is_ready || !word.is_parameter ? word.name : cat("argument", arguments.size()), wanted,
        is_ready ? "" : word.value);
  }
  if (launcher.signature.takes_shared) arguments.emplace_back("shared_bytes > 0 ? shared_bytes : 1, NULL");
  if (launcher.signature.takes_shared_bytes) add("dynamic_shared_bytes", Scalar::Int32, "(cl_int)shared_bytes");
  return arguments;
}

void define(const Launcher& launcher, c::Writer& writer) {
  launcher.describe(writer);
  writer.open("static inline cl_int " +
              launcher.declarator(
                  {"cl_command_queue queue", "cl_program program", "const size_t blocks[3]", "const size_t threads[3]"},
                  [](const Word& word) { return word.is_array ? "cl_mem" : host_type(word.type); },
                  std::vector<std::string>(launcher.has_dynamic_shared ? 1 : 0, "size_t shared_bytes")));
  launcher.mention_unused(writer);
  if (launcher.has_dynamic_shared && !launcher.signature.takes_shared && !launcher.signature.takes_shared_bytes) {
    writer.line("(void)shared_bytes;");
  }
  launcher.check_limits(writer,
                        {"(double)blocks[0] * threads[0] > INT_MAX", "blocks[1] > 65535", "blocks[2] > 65535",
                         "threads[0] * threads[1] * threads[2] > 1024", "threads[2] > 64"},
                        "CL_INVALID_VALUE");
  writer.line(
      "const size_t global_size[3] = {blocks[0] * threads[0], blocks[1] * threads[1], blocks[2] * threads[2]};");
  const std::vector<std::string> arguments = arguments_of(launcher, writer);
  writer.line("cl_int status;");
  writer.line(cat("const cl_kernel kernel = clCreateKernel(program, \"", launcher.kernel_name, "\", &status);"));
  writer.line("if (status != CL_SUCCESS) return status;");
  for (size_t index = 0; index < arguments.size(); ++index) {
    writer.line(cat(index == 0 ? "" : "if (status == CL_SUCCESS) ", "status = clSetKernelArg(kernel, ", index, ", ",
                    arguments[index], ");"));
  }
  writer.open("if (status == CL_SUCCESS)");
  writer.line("status = clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global_size, threads, 0, NULL, NULL);");
  writer.close();
  writer.line("clReleaseKernel(kernel);");
  writer.line("return status;");
  writer.close();
  writer.blank();
}

}  // namespace

Files to_opencl(const Script& script) {
  c::File file(c::opencl_dialect(), c::Reader::Person);
  const std::vector<Launcher> launchers =
      print_kernels(script, file, [](ir::Module module, const ir::Assumptions& assumptions) {
        print_exceptions(module);
        return opencl::lower(std::move(module), assumptions, {}, opencl::Reporting::Printf).module;
      });

  c::Writer writer({}, /*folds=*/true);
  introduce(script, writer);
  writer.comment(
      "\nTo OpenCL's compiler this file is the kernels. To a C or C++ program that includes it, it is their "
      "launchers.");
  writer.line(cat("#ifdef __OPENCL_C_VERSION__\n\n", file.text(), "#else\n"));
  for (const char* name : {"CL/cl.h", "limits.h", "math.h"}) writer.line(cat("#include <", name, '>'));
  writer.blank();
  writer.comment(
      "`program` is built from this file. An array is a buffer that starts with its first element, then its extents,\n"
      "and then, unless it is contiguous, its strides in elements. A launcher returns as soon as the kernel is "
      "queued.");
  writer.blank();
  for (const Launcher& launcher : launchers) define(launcher, writer);
  writer.line("#endif");
  return {{script.stem + ".cl", writer.take()}};
}

}  // namespace lanewise::emit
