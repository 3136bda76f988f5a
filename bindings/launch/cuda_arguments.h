// Python's values as the parameters of a CUDA C++ kernel.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bindings/launch/dispatcher.h"
#include "runtime/kernel/image_binding.h"

namespace lanewise::bindings {

/// For a kernel that follows pointers which it cannot trace: lets it reach `targets`, and every array whose address
/// Python has been given, for as long as the result lives.
std::shared_ptr<runtime::Memory> make_reachable(runtime::DeviceState& cpu,
                                                std::vector<runtime::ImageArguments::Target> targets);

/// A `Dispatcher::Binder`.
class CudaArguments {
 public:
  /// With `is_raw`, values are passed as CuPy and PyCUDA pass them: as their own bytes, whatever the parameter's type,
  /// and with pointers that reach their whole allocation.
  CudaArguments(const ir::ImageKernel& kernel, std::shared_ptr<const runtime::LoadedObjects> objects, bool is_raw);

  void operator()(const Dispatcher::Declaration& declared, const Overload& overload, std::span<PyObject* const> values,
                  Call& call) const;

 private:
  using Target = runtime::ImageArguments::Target;
  struct Parameter {
    std::string type;
    size_t offset, bytes;  ///< Among those of all parameters.
    bool is_pointer;
    std::optional<Scalar> scalar;  ///< Its own type, or the one that it points to.
  };

  /// These write the value's bytes to `place`. The first also gives the memory of an array.
  std::optional<Target> read(const Parameter& parameter, PyObject* value, std::byte* place, Call& call) const;
  void read_number(const Parameter& parameter, const Number& number, std::byte* place) const;

  std::vector<Parameter> parameters_;
  size_t bytes_ = 0;
  std::vector<ir::Binding> bindings_;
  std::shared_ptr<const runtime::LoadedObjects> objects_;
  bool is_raw_;
};

}  // namespace lanewise::bindings
