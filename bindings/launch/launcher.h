// `kernel[blocks, threads]` and calling it. These are raw CPython slots, since they are the whole cost of a tiny
// launch.
#pragma once

#include <nanobind/nanobind.h>

#include <span>

#include "lanewise/queue.h"
#include "runtime/kernel/tiling.h"

namespace lanewise::bindings {

/// The `mp_subscript` slot of `Dispatcher`: makes a launcher.
PyObject* configure_launch(PyObject* kernel, PyObject* configuration) noexcept;

/// `kernel[global_size, local_size, queue]`, whose launches wait.
nanobind::object make_launcher(nanobind::handle kernel, const runtime::Range& range, nanobind::handle queue);

/// `queue.submit(launcher, *arguments)`. Without a queue, it goes where a launch would.
Event submit(const Queue* given, nanobind::handle launcher, const nanobind::tuple& arguments,
             std::span<const Event> depends);

/// An integer, or a sequence of up to three, that counts `what`. Throws `LaunchError` for anything else.
runtime::Sizes sizes_of(nanobind::handle value, const char* what);

std::span<PyObject* const> items_of(const nanobind::tuple& tuple);

}  // namespace lanewise::bindings
