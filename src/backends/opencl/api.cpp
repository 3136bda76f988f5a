#include "backends/opencl/api.h"

#include <string_view>
#include <utility>

#include "lanewise/error.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace lanewise::opencl {
namespace {

Api table;               // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): filled once, by `open_loader`.
bool is_forked = false;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

/// What went wrong, and what to do about it.
std::pair<std::string_view, std::string_view> explanation(Status status) {
  constexpr std::string_view kFree = "delete arrays that are no longer needed";
  constexpr std::string_view kFind = "with LANEWISE_DEVICE=cpu the same program names the line of a stray access";
  switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return {"the OpenCL device is out of memory", kFree};
    case CL_OUT_OF_HOST_MEMORY: return {"the OpenCL driver is out of memory", kFree};
    case CL_OUT_OF_RESOURCES:
      return {"the OpenCL device ran out of resources, or a kernel strayed from its arrays", kFind};
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return {"work failed on the OpenCL device, perhaps as a kernel strayed from its arrays", kFind};
    default: return {"the OpenCL driver failed", "check it with clinfo, or set LANEWISE_DEVICE=cpu"};
  }
}

template <class Object>
void release(const Call<Status(Object*)>& call, Object* object) noexcept {
  if (!is_forked) call.unchecked(object);
}

}  // namespace

void check(Status status, const char* symbol) {
  if (status == CL_SUCCESS) return;
  const auto [problem, help] = explanation(status);
  throw DeviceError(cat(problem, " (error ", status, " from ", symbol, ")\nhelp: ", help));
}

void Release::operator()(ContextObject* object) const noexcept { release(table.release_context, object); }
void Release::operator()(QueueObject* object) const noexcept { release(table.release_queue, object); }
void Release::operator()(BufferObject* object) const noexcept { release(table.release_buffer, object); }
void Release::operator()(ProgramObject* object) const noexcept { release(table.release_program, object); }
void Release::operator()(KernelObject* object) const noexcept { release(table.release_kernel, object); }
void Release::operator()(EventObject* object) const noexcept { release(table.release_event, object); }

void open_loader() {
  const SharedLibrary library("libOpenCL.so.1");
  if (!library) {
    throw DeviceError(cat("OpenCL's loader is not installed (", library.error(),
                          ")\nhelp: install it with a driver, such as Debian's intel-opencl-icd or pocl-opencl-icd"));
  }
#define CALL(member, ...)                                        \
  if (!library.bind(table.member.untraced, table.member.symbol)) \
    throw DeviceError(                                           \
        cat("OpenCL's loader is older than version 1.2: it lacks ", table.member.symbol, "\nhelp: update it"));
#define CREATE CALL
#include "backends/opencl/api.def"
#undef CALL
#undef CREATE
}

const Api& api() {
  if (is_forked) {
    throw DeviceError(
        "OpenCL cannot be used in a process forked from one that had started it\n"
        "help: use multiprocessing.get_context(\"spawn\"), or LANEWISE_DEVICE=cpu");
  }
  return table;
}

void abandon_after_fork() noexcept { is_forked = true; }

}  // namespace lanewise::opencl
