// Libraries that are opened at run time, so that lanewise builds and starts without them.
#pragma once

#include <dlfcn.h>

#include <string>

namespace lanewise {

/// Never closed: drivers and compilers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// `path` may be a bare name, which the system's loader looks for. With `RTLD_NOW`, a symbol that the library
  /// needs and lacks is an error here, and not the end of the process later.
  explicit SharedLibrary(const std::string& path, int binding = RTLD_LAZY)
      : handle_(dlopen(path.c_str(), binding | RTLD_LOCAL)) {
    if (const char* reason = handle_ == nullptr ? dlerror() : nullptr)
      error_ = reason;  // NOLINT(concurrency-mt-unsafe)
  }

  explicit operator bool() const { return handle_ != nullptr; }
  /// Why it could not be opened.
  const std::string& error() const { return error_; }

  /// Sets `function` to the symbol, or to null, and says whether there is one.
  template <class Function>
  bool bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, symbol));
    return function != nullptr;
  }

 private:
  void* handle_;
  std::string error_;
};

}  // namespace lanewise
