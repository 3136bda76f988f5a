// `kernel[blocks, threads]` and calling it. These are raw CPython slots, since they are the whole cost of a tiny
// launch.
#pragma once

#include <nanobind/nanobind.h>

#include <span>

#include "lanewise/queue.h"
#include "runtime/validation.h"

namespace lanewise::bindings {

/// The `mp_subscript` slot of `Dispatcher`: makes a launcher.
PyObject* configure_launch(PyObject* kernel, PyObject* configuration) noexcept;

/// `queue.submit(launcher, *arguments)`.
Event submit(const Queue& queue, nanobind::handle launcher, const nanobind::tuple& arguments,
             std::span<const Event> depends);

/// An integer, or a sequence of up to three, that counts `what`. Throws `LaunchError` for anything else.
runtime::Sizes sizes_of(nanobind::handle value, const char* what);

std::span<PyObject* const> items_of(const nanobind::tuple& tuple);

}  // namespace lanewise::bindings
