// From a Python kernel and the arguments of a call to the typed kernel that takes them.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bindings/errors.h"
#include "bindings/language/lowering.h"
#include "bindings/launch/call.h"

namespace lanewise::bindings {

/// A kernel, typed for one list of arguments. Its captured values froze then.
struct Overload {
  Overload(std::vector<Type> argument_types, Lowered lowered, KernelOptions options);
  Overload(Kernel typed, std::vector<nanobind::object> raised);

  std::vector<Type> types;
  std::optional<frontend::SyclLaunch> sycl;
  Enumerations enumerations;
  bool sees_groups = false;  ///< As in `SyclUse`.
  Kernel kernel;
  std::vector<nanobind::object> captured_arrays;
  std::vector<TypeCode> captured_codes;
};

/// The C++ side of `lanewise.Kernel`. Each `self` is the Python object that holds it. The GIL guards it, and nothing is
/// ever removed from it, so what it returns stays valid while a launch waits.
class Dispatcher {
 public:
  /// What `self` says of itself.
  struct Declaration {
    std::string name;
    std::vector<std::string> parameters;
    std::vector<nanobind::object> defaults;  ///< Of the last parameters.
    bool takes_any_number = false;
    std::vector<Signature> signatures;
    bool is_saved = false;  ///< It has no Python function, and so only the overloads that it came with.
    bool is_sycl = false;
    /// What a SYCL kernel takes first; absent if only the number of arguments can tell.
    std::optional<ir::IndexSpace::Item> item = {};

    /// Throws `LaunchError` unless a launch may have `count` arguments.
    void check_count(size_t count, bool with_defaults, bool after_item = false) const;
    /// Throws the `LaunchError` for the argument of parameter number `position`.
    [[noreturn]] void refuse(size_t position, const std::string& reason) const;
  };

  Dispatcher() = default;
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  /// Null unless `self` is an initialised one.
  static Dispatcher* of(nanobind::handle self);

  /// Throws `LaunchError` for a device function.
  const Declaration& declaration(nanobind::handle self);
  /// Makes a new dispatcher a saved kernel's.
  void adopt(Declaration declared, std::vector<std::unique_ptr<Overload>> overloads);

  /// Reads `values` into `call`, with defaults, conversions and captured arrays. Throws `LaunchError` if they do not
  /// fit.
  Overload& resolve(nanobind::handle self, std::span<PyObject* const> values, Call& call);
  /// Without `sycl`, a SYCL kernel is typed for the index space that its text implies. So it is if that has 0
  /// dimensions.
  Overload& overload_for(nanobind::handle self, const std::vector<Type>& types,
                         std::optional<frontend::SyclLaunch> sycl = {}, const Enumerations& enumerations = {});
  const std::vector<std::unique_ptr<Overload>>& overloads() const { return overloads_; }

  /// Set for a kernel of CUDA C++, which has one overload. It reads the values of a launch into the call.
  using Binder = std::function<void(const Declaration&, const Overload&, std::span<PyObject* const>, Call&)>;
  Binder binder;
  bool has_extensions = false;  ///< Then Python sees the arguments of each launch first.

 private:
  /// Where arguments of one list of types go.
  struct Route {
    std::vector<TypeCode> codes;
    std::optional<ir::IndexSpace> space;
    Overload* overload;
    std::optional<std::vector<Scalar>> conversions;
  };

  static void read(const Declaration& declared, std::span<PyObject* const> values, Call& call, bool after_item = false);
  const Route& route_for(nanobind::handle self, std::span<const TypeCode> codes, std::optional<ir::IndexSpace> space);
  const Route& add_route(nanobind::handle self, std::span<const TypeCode> codes, std::optional<ir::IndexSpace> space);
  /// In sycl_dispatch.cpp. Reads `values` into `call`, and lays its range on a grid.
  const Route& route_over_range(nanobind::handle self, std::span<PyObject* const> values, Call& call);

  std::optional<Declaration> declaration_;
  std::vector<std::unique_ptr<Route>> routes_;
  std::vector<std::unique_ptr<Overload>> overloads_;
};

}  // namespace lanewise::bindings
