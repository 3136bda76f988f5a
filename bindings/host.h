#pragma once

#include <nanobind/nanobind.h>

#include <memory>

namespace lanewise::bindings {

/// A reference to `object` that may be dropped with or without the GIL.
std::shared_ptr<void> share_object(nanobind::handle object);

/// At exit Python ends a daemon thread by unwinding it, which would abort the process in a function that does not
/// throw. A `catch (...)` that gets no C++ exception calls this instead.
[[noreturn]] void sleep_until_exit();

}  // namespace lanewise::bindings
