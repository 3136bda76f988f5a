// Python as the runtime's host: the GIL, signals, stdout, warnings and frames.
#include "bindings/host.h"

#include <unistd.h>

#include <array>
#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/cuda/nvrtc.h"
#include "bindings/bindings.h"
#include "bindings/errors.h"
#include "bindings/hooks.h"
#include "bindings/language/python.h"
#include "bindings/objects.h"
#include "bindings/tools/debugging.h"
#include "runtime/critical_work.h"
#include "runtime/device/device_state.h"
#include "runtime/exit.h"
#include "runtime/host.h"
#include "runtime/queue/queue_state.h"
#include "runtime/tool.h"
#include "support/large_stack.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

/// How long a compile on another thread may delay a fork.
constexpr std::chrono::seconds kForkPatience{10};

/// Finds the user's line without decoding it at every launch.
class Origins {
 public:
  const Origin* current() {
    nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
    while (frame.is_valid()) {
      auto* raw = reinterpret_cast<PyFrameObject*>(frame.ptr());
      if (const Origin* origin = of(raw)) return origin;
      frame = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(raw)));
    }
    return nullptr;
  }

 private:
  struct Entry {
    nb::object code;
    int instruction = 0;
    bool has_text = false;
    const Origin* origin = nullptr;
  };

  /// Null within lanewise itself, and within NumPy.
  const Origin* of(PyFrameObject* frame) {
    const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
    const int instruction = PyFrame_GetLasti(frame);
    Entry& entry = entries_[(reinterpret_cast<uintptr_t>(code.ptr()) / 16 + instruction / 2) % entries_.size()];
    const bool wants_text = runtime::active_tool() != nullptr;
    if (entry.code.is(code) && entry.instruction == instruction && entry.has_text == wants_text) return entry.origin;

    const nb::object globals = nb::steal(PyFrame_GetGlobals(frame));
    const nb::str module(globals.attr("get")("__name__", ""));
    const bool is_ours = nb::cast<bool>(module.attr("startswith")(nb::make_tuple("lanewise.", "numpy.")));
    const int line = PyFrame_GetLineNumber(frame);
    const auto read = [&] { return text_of(hook("source_line")(code, globals, line)); };
    const Origin* origin = is_ours ? nullptr : Origin::at(file_of(code), line, wants_text ? on_large_stack(read) : "");
    entry = {code, instruction, wants_text, origin};
    return origin;
  }

  std::array<Entry, 256> entries_;
};

/// Whether Ctrl-C has ended the main thread's program.
bool was_interrupted() {
  const nb::handle uncaught = PySys_GetObject("last_value");
  // At the prompt and in a notebook, the program goes on.
  return uncaught.is_valid() && PySys_GetObject("ps1") == nullptr &&
         PyErr_GivenExceptionMatches(uncaught.ptr(), PyExc_KeyboardInterrupt) != 0;
}

/// The runtime's last wait for queued work comes after the interpreter's end.
bool holds_gil() { return Py_IsInitialized() != 0 && PyGILState_Check() != 0; }

class Interpreter final : public runtime::Host {
 public:
  void* begin_blocking() noexcept override { return holds_gil() ? PyEval_SaveThread() : nullptr; }

  void end_blocking(void* state) noexcept override {
    try {
      if (state != nullptr) PyEval_RestoreThread(static_cast<PyThreadState*>(state));
    } catch (...) {
      sleep_until_exit();
    }
  }

  bool has_interrupts() const override { return true; }

  void check_interrupt() override {
    if (Py_IsInitialized() == 0) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    // Python tells only its main thread, and then waits for the others.
    if (has_passed_interrupt_on_ || !was_interrupted() || gettid() == getpid()) return;
    has_passed_interrupt_on_ = true;
    PyErr_SetNone(PyExc_KeyboardInterrupt);
    throw nb::python_error();
  }

  void print(std::string_view text) override {
    if (Py_IsInitialized() == 0) return Host::print(text);
    const runtime::CriticalWork printing;  // Python aborts at exit if a daemon thread holds the stream's lock.
    const nb::gil_scoped_acquire gil;
    const nb::handle out = PySys_GetObject("stdout");
    if (!out.is_valid() || out.is_none()) return;
    const nb::object held = nb::borrow(out), decoded = decode(text);
    int result = 0;
    try {
      result = PyFile_WriteObject(decoded.ptr(), held.ptr(), Py_PRINT_RAW);
    } catch (...) {
      sleep_until_exit();
    }
    if (result != 0) throw nb::python_error();
  }

  void flush_output() override {
    const nb::gil_scoped_acquire gil;
    const nb::handle out = PySys_GetObject("stdout");
    if (out.is_valid() && nb::hasattr(out, "flush")) out.attr("flush")();
  }

  void warn(const std::string& message) override {
    if (Py_IsInitialized() == 0) return Host::warn(message);
    const nb::gil_scoped_acquire gil;
    if (PyErr_WarnEx(stray_access_warning().ptr(), decode(message).c_str(), 1) != 0) throw nb::python_error();
  }

  const Origin* origin() override {
    if (PyGILState_Check() != 0) return origins_.current();
    // The checker also asks in the middle of NumPy's loops.
    if (!runtime::active_tool() || Py_IsInitialized() == 0 || PyGILState_GetThisThreadState() == nullptr)
      return nullptr;
    const nb::gil_scoped_acquire gil;
    return origins_.current();
  }

  const Origin* debugged_origin(const ir::Module& kernel) override {
    const Origin* line = origin();
    return line != nullptr ? with_context(*line, kernel) : nullptr;
  }

  std::shared_ptr<void> retain(void* object) override { return share_object(static_cast<PyObject*>(object)); }

 private:
  Origins origins_;
  bool has_passed_interrupt_on_ = false;
};

std::vector<std::string> import_path() {
  std::vector<std::string> folders;
  for (const nb::handle folder : nb::module_::import_("sys").attr("path")) {
    if (!nb::isinstance<nb::str>(folder)) continue;
    folders.emplace_back(nb::bytes(nb::module_::import_("os").attr("fsencode")(folder)).c_str());
  }
  return folders;
}

/// In a forked child, the last work that each queue had from the parent.
auto& inherited_work() {
  static auto& tickets = *new std::map<std::shared_ptr<runtime::QueueState>, runtime::Ticket>;
  return tickets;
}

/// It starts no device, and leaves alone a queue that only the parent has used, which a child may be unable to wait
/// for.
void finish_work() {
  for (runtime::DeviceState* device : runtime::discovered_devices()) {
    for (const auto known = device->queues(); const auto& queue : *known) {
      const auto inherited = inherited_work().find(queue);
      if (inherited != inherited_work().end() && inherited->second == queue->latest_ticket()) continue;
      if (!queue->is_known_done(queue->latest_ticket()) || queue->reports().has_error()) queue->wait();
    }
  }
}

void before_exit() { runtime::shut_down(was_interrupted()); }

/// A process that `multiprocessing` forks skips `atexit` and the C library's `exit`, but runs that package's
/// finalizers.
void end_with_forked_worker(nb::handle utilities) {
  const auto finish = [] {
    const int status = runtime::shut_down(false);
    if (status == 0) return;
    nb::module_::import_("multiprocessing.util").attr("_flush_std_streams")();
    _exit(status);
  };
  utilities.attr("Finalize")(nb::none(), nb::cpp_function(finish), "exitpriority"_a = INT32_MIN);
}

nb::handle multiprocessing_utilities() {
  return PyDict_GetItemString(PyImport_GetModuleDict(), "multiprocessing.util");
}

void after_fork_in_child() {
  runtime::allow_critical_work();
  // The worker is about to clear the finalizers that it has inherited, and then to call this.
  if (const nb::handle utilities = multiprocessing_utilities())
    utilities.attr("register_after_fork")(utilities, nb::cpp_function(end_with_forked_worker));
}

/// The runtime would wait by itself, but with the GIL, which the other threads need to finish.
void before_fork() {
  for (runtime::DeviceState* device : runtime::discovered_devices()) {
    for (const auto known = device->queues(); const auto& queue : *known)
      inherited_work()[queue] = queue->latest_ticket();
  }
  const runtime::Blocking blocking;
  runtime::hold_back_critical_work(kForkPatience);
}

void after_fork_in_parent() {
  runtime::allow_critical_work();
  std::exchange(inherited_work(), {});
}

}  // namespace

std::shared_ptr<void> share_object(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire gil;
            Py_XDECREF(held);
          }};
}

void sleep_until_exit() {
  for (;;) pause();
}

void bind_host(nb::module_& module) {
  module.def("shut_down", runtime::shut_down, nb::arg("was_interrupted"),
             "Finishes queued work, as the program's end does, and returns the exit status that it has earned.");
  module.def("finish_work", finish_work, "Waits for every queue that has work or an error, and raises that error.");
  runtime::set_host(*new Interpreter);
  cuda::set_package_folders(import_path());
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(before_exit));
  nb::module_::import_("os").attr("register_at_fork")("before"_a = nb::cpp_function(before_fork),
                                                      "after_in_parent"_a = nb::cpp_function(after_fork_in_parent),
                                                      "after_in_child"_a = nb::cpp_function(after_fork_in_child));
  const nb::handle utilities = multiprocessing_utilities();
  if (utilities && !utilities.attr("process").attr("parent_process")().is_none()) end_with_forked_worker(utilities);
}

}  // namespace lanewise::bindings
