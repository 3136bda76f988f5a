// Python as the runtime's host: the GIL, signals, stdout, warnings and frames.
#include "host.h"

#include <unistd.h>

#include <array>
#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cuda/nvrtc.h"
#include "bindings.h"
#include "errors.h"
#include "objects.h"
#include "runtime/device_state.h"
#include "runtime/host.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

/// How long work that nobody waited for may delay the interpreter's exit.
constexpr std::chrono::seconds kExitGrace{2};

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
    const Origin* origin = nullptr;
  };

  /// Null within lanewise itself.
  const Origin* of(PyFrameObject* frame) {
    const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
    const int instruction = PyFrame_GetLasti(frame);
    Entry& entry = entries_[(reinterpret_cast<uintptr_t>(code.ptr()) / 16 + instruction / 2) % entries_.size()];
    if (entry.code.is(code) && entry.instruction == instruction) return entry.origin;

    const nb::object globals = nb::steal(PyFrame_GetGlobals(frame));
    const nb::str module(globals.attr("get")("__name__", ""));
    const nb::bytes file(code.attr("co_filename").attr("encode")("utf-8", "backslashreplace"));
    const bool is_ours = nb::cast<bool>(module.attr("startswith")("lanewise."));
    const Origin* origin = is_ours ? nullptr : Origin::at(file.c_str(), PyFrame_GetLineNumber(frame));
    entry = {code, instruction, origin};
    return origin;
  }

  std::array<Entry, 256> entries_;
};

class PythonHost final : public runtime::Host {
 public:
  void* begin_blocking() noexcept override { return PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr; }

  void end_blocking(void* state) noexcept override {
    try {
      if (state != nullptr) PyEval_RestoreThread(static_cast<PyThreadState*>(state));
    } catch (...) {
      // At exit Python ends a daemon thread by unwinding it, which would abort the process from here.
      for (;;) pause();
    }
  }

  void check_interrupt() override {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  void print(std::string_view text) override {
    const nb::gil_scoped_acquire gil;
    const nb::handle out = PySys_GetObject("stdout");
    if (out.is_valid() && !out.is_none()) out.attr("write")(decode(text));
  }

  void flush_output() override {
    const nb::gil_scoped_acquire gil;
    const nb::handle out = PySys_GetObject("stdout");
    if (out.is_valid() && nb::hasattr(out, "flush")) out.attr("flush")();
  }

  void warn(const std::string& message) override {
    const nb::gil_scoped_acquire gil;
    if (PyErr_WarnEx(stray_access_warning().ptr(), decode(message).c_str(), 1) != 0) throw nb::python_error();
  }

  const Origin* origin() override { return PyGILState_Check() != 0 ? origins_.current() : nullptr; }

  std::shared_ptr<void> retain(void* object) override { return share_object(static_cast<PyObject*>(object)); }

 private:
  Origins origins_;
};

std::vector<std::string> import_path() {
  std::vector<std::string> folders;
  for (const nb::handle folder : nb::module_::import_("sys").attr("path")) {
    if (!nb::isinstance<nb::str>(folder)) continue;
    folders.emplace_back(nb::bytes(nb::module_::import_("os").attr("fsencode")(folder)).c_str());
  }
  return folders;
}

}  // namespace

std::shared_ptr<void> share_object(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire gil;
            Py_XDECREF(held);
          }};
}

void bind_host(nb::module_& /*module*/) {
  runtime::set_host(*new PythonHost);
  cuda::set_package_folders(import_path());
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { runtime::shut_down(kExitGrace); }));
}

}  // namespace lanewise::bindings
