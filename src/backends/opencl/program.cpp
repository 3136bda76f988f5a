#include "backends/opencl/program.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/module.h"
#include "lanewise/error.h"
#include "runtime/queue/reports.h"
#include "support/text.h"

namespace lanewise::opencl {

using Kind = Parameter::Kind;

namespace {

Owned<ProgramObject> program_of(const Code& code, Context& context) {
  if (Owned<ProgramObject> loaded = context.load(code.binary, code.options)) return loaded;
  return context.build_or_fail(code.source, code.options);
}

}  // namespace

Program::Program(Context& context, const Code& code, std::shared_ptr<const ir::Module> module)
    : context_(context),
      parameters_(code.parameters),
      module_(std::move(module)),
      usage_(analysis::usage_of(*module_)),
      program_(program_of(code, context)),
      kernel_(api().create_kernel(program_.get(), code.kernel_name.c_str())),
      static_shared_bytes_(
          ask<int64_t>(api().kernel_info, kernel_.get(), context.device().handle, CL_KERNEL_LOCAL_MEM_SIZE)) {
  for (const Parameter& parameter : parameters_) {
    reports_ |= parameter.kind == Kind::Report;
    if (parameter.kind != Kind::Constant) continue;
    constants_[parameter.index] = context.create_buffer(module_->buffers.at(parameter.index).contents);
  }
}

void Program::check_shared_memory(int64_t dynamic_bytes) const {
  const int64_t present = context_.device().info.max_shared_bytes;
  if (static_shared_bytes_ + dynamic_bytes <= present) return;
  throw LaunchError(cat("kernel ", module_->kernel().name, " needs ", static_shared_bytes_ + dynamic_bytes,
                        " bytes of shared memory on OpenCL, of which ",
                        std::max<int64_t>(static_shared_bytes_ - usage_.static_shared_bytes, 0),
                        " are for votes, warp operations and the driver, but this device has ", present));
}

std::vector<std::pair<uint32_t, Place>> Program::set_arguments(const runtime::Launch& launch,
                                                               BufferObject* report) const {
  std::vector<std::pair<uint32_t, Place>> arrays;
  uint32_t count = 0;
  const auto add = [&](size_t bytes, const void* value) { api().set_argument(kernel_.get(), count++, bytes, value); };
  const auto add_array = [&](BufferObject* buffer, uint64_t offset) {
    add(sizeof(void*), static_cast<const void*>(&buffer));
    add(sizeof offset, &offset);
  };
  for (const auto& [kind, index, bytes] : parameters_) {
    switch (kind) {
      case Kind::Value: add(bytes, &launch.words[index]); break;
      case Kind::Array: {
        const bool is_empty = launch.bounds[index].begin == launch.bounds[index].end;
        const Place place =
            is_empty ? Place() : Addresses::instance().at(reinterpret_cast<const void*>(launch.words[index]));
        add_array(place.buffer, place.offset);
        if (place.on_host != nullptr) arrays.emplace_back(index, place);
        break;
      }
      case Kind::Constant: add_array(constants_.at(index).get(), 0); break;
      case Kind::Report: add_array(report, 0); break;
      case Kind::Shared: add(std::max<int64_t>(launch.dynamic_shared_bytes, 1), nullptr); break;
      case Kind::SharedBytes: add(sizeof(int32_t), &launch.dynamic_shared_bytes); break;
    }
  }
  return arrays;
}

void Program::launch(const runtime::Launch& launch, Commands& commands, BufferObject* report) const {
  check_shared_memory(launch.dynamic_shared_bytes);
  const std::array<size_t, 3> local = {launch.block.x, launch.block.y, launch.block.z};
  const std::array<size_t, 3> global = {local[0] * launch.grid.x, local[1] * launch.grid.y, local[2] * launch.grid.z};

  const std::scoped_lock lock(mutex_);
  const auto mapped = set_arguments(launch, report);
  for (const auto& [word, place] : mapped) commands.update_buffer(place, launch.bounds[word]);
  // NVIDIA's driver understates what a kernel allows, so only the launch itself can tell.
  const Status status = commands.try_enqueue(api().launch, kernel_.get(), 3U, nullptr, global.data(), local.data());
  if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE) {
    throw LaunchError(cat("this OpenCL device cannot run kernel ", module_->kernel().name, " in blocks of ",
                          runtime::to_string(launch.block), " threads\nhelp: use smaller blocks"));
  }
  check(status, api().launch.symbol);
  for (const auto& [word, place] : mapped) {
    if (usage_.buffers[module_->inputs[word].id].written) commands.update_host(place, launch.bounds[word]);
  }
}

}  // namespace lanewise::opencl
