// What `lanewise.solvers` takes from the core: the workspace of a solve, the C++ driver, and launch shapes.
#include "bindings/tools/solvers.h"

#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bindings/arrays/arrays.h"
#include "bindings/arrays/interop.h"
#include "bindings/arrays/numpy.h"
#include "bindings/launch/queues.h"
#include "bindings/launch/saved_kernels.h"
#include "bindings/objects.h"
#include "solvers/driver.h"
#include "solvers/inputs.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using solvers::Workspace;

/// `given`, or else the queue of the first device array, or else the default device's.
Queue queue_for(nb::handle given, const nb::args& arrays) {
  if (std::optional<Queue> queue = queue_of(given)) return *queue;
  for (const nb::handle value : arrays) {
    if (const DeviceArray* ours = as_device_array(value)) return ours->queue_for(nb::none());
    const std::optional<Imported> other = import_array(value, nullptr);
    if (const std::optional<Device> device = other ? other->array.device() : std::nullopt)
      return device->default_queue();
  }
  return Device().default_queue();
}

Array input(const char* name, nb::handle value, const Queue& queue) {
  const auto refusal = [&](const std::exception& error) {
    return LaunchError(cat(name, " must be an array of numbers, but is ", brief_repr(value), ": ", error.what()));
  };
  try {
    Array array = any_array(value, queue).array;
    if (array.element().record() != nullptr) throw Error("it holds text, times or records");
    order_after_uses(queue, array);
    return array;
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    throw refusal(error);
  } catch (const nb::builtin_exception& error) {
    throw refusal(error);
  }
}

solvers::CsrMatrix sparse_matrix(const nb::tuple& parts, const Queue& queue) {
  return {input("A", parts[0], queue), input("A's indices", parts[1], queue), input("A's indptr", parts[2], queue)};
}

void make_workspace(Workspace* self, const Queue& queue, const nb::tuple& parts, nb::handle b, nb::handle x0,
                    std::optional<double> rtol, double atol, std::optional<int64_t> maxiter, bool jacobi, bool history,
                    std::optional<std::pair<double, double>> interval, nb::handle rows) {
  const solvers::Matrix matrix =
      parts.size() == 1 ? solvers::Matrix(input("A", parts[0], queue)) : solvers::Matrix(sparse_matrix(parts, queue));
  solvers::Options options{.rtol = rtol, .atol = atol, .maxiter = maxiter, .history = history};
  if (!x0.is_none()) options.x0 = input("x0", x0, queue);
  if (jacobi) options.preconditioner = solvers::Preconditioner::Jacobi;
  std::optional<solvers::Bounds> bounds;
  if (interval) bounds = {interval->first, interval->second};
  solvers::Share share;
  if (!rows.is_none()) {
    share = {nb::cast<int>(rows.attr("rank")), nb::cast<int>(rows.attr("ranks")),
             nb::cast<std::optional<int64_t>>(rows.attr("entries")),
             [rows = nb::borrow(rows)](const Queue& on, const Array& array, const Extents& edges) {
               rows.attr("gather")(Queue(on), DeviceArray(array, nb::none()), edges);
             }};
  }
  new (self) Workspace(queue, matrix, input("b", b, queue), options, bounds, std::move(share));
}

DeviceArray exposed(const Array& array) { return {array, nb::none()}; }

nb::tuple exposed(const std::vector<Array>& arrays) {
  nb::list all;
  for (const Array& array : arrays) all.append(exposed(array));
  return nb::tuple(all);
}

/// `(blocks, threads)`
nb::tuple exposed(const LaunchShape& shape) {
  return nb::make_tuple(shape.grid.x, nb::make_tuple(shape.block.x, shape.block.y));
}

nb::tuple exposed(const solvers::ProductShape& shape) {
  return nb::make_tuple(exposed(shape.launch), shape.block_rows);
}

template <auto kMember>
auto get(const Workspace& self) {
  return exposed(self.*kMember);
}

nb::object next_round(Workspace& self) {
  const std::optional<solvers::Round> round = self.next_round();
  if (!round) return nb::none();
  return nb::make_tuple(round->scale, round->goal, round->done, round->limit, round->centre, round->radius);
}

nb::tuple result(const Workspace& self, nb::handle queue) {
  const solvers::Result found = self.result();
  return nb::make_tuple(DeviceArray(found.x, queue), found.converged, found.iterations, found.residual, found.reason,
                        found.history);
}

void bind_workspace(nb::module_& module) {
  nb::class_<Workspace>(module, "Workspace", "The memory of one solve, and the decisions that the host makes in it.")
      .def("__init__", make_workspace, "queue"_a, "matrix"_a, "b"_a.none(), "x0"_a.none(), "rtol"_a.none(), "atol"_a,
           "maxiter"_a.none(), "jacobi"_a, "history"_a, "bounds"_a.none(), "rows"_a.none())
      .def_prop_ro("queue", [](const Workspace& self) { return self.queue; })
      .def_ro("is_chebyshev", &Workspace::is_chebyshev)
      .def_ro("needs_submit", &Workspace::needs_submit)
      .def_ro("direct_iterations", &Workspace::direct_iterations)
      .def_ro("batch", &Workspace::batch)
      .def_ro("block_rows", &Workspace::block_rows)
      .def_ro("first_block", &Workspace::first_block)
      .def_prop_ro("vector_launch", get<&Workspace::vector_launch>)
      .def_prop_ro("product_launch", get<&Workspace::product_launch>)
      .def_prop_ro("matrix", get<&Workspace::matrix>)
      .def_prop_ro("b", get<&Workspace::b>)
      .def_prop_ro("x", get<&Workspace::x>)
      .def_prop_ro("image", get<&Workspace::image>)
      .def_prop_ro("norms", get<&Workspace::norms>)
      .def_prop_ro("operands", [](const Workspace& self) { return exposed(self.operands.all()); })
      .def_prop_ro("x0",
                   [](const Workspace& self) { return self.x0 ? std::optional(exposed(*self.x0)) : std::nullopt; })
      .def_prop_ro("broke_down", &Workspace::broke_down)
      .def("next_round", next_round)
      .def("has_enough", &Workspace::has_enough)
      .def("take_own_queue",
           [](Workspace& self) {
             self.take_own_queue();
             return self.queue;
           })
      .def("gather", [](const Workspace& self, const DeviceArray& vector,
                        bool with_curvatures) { self.gather(vector.array, with_curvatures); })
      .def("result", result, "queue"_a.none());
}

}  // namespace

void bind_solvers(nb::module_& module) {
  bind_workspace(module);
  module.attr("SOLVER_PREFIX") = std::string(solvers::kKernelPrefix);
  module.def("solver_driver", [](const nb::dict& kernels) {
    KernelSet set;
    for (const auto [name, kernel] : kernels) set.add(nb::cast<std::string>(name), kernel_of(kernel));
    return nb::cpp_function([set](Workspace& work) { solvers::drive(set, work); });
  });
  module.def("queue_for", queue_for, "given"_a.none(), "arrays"_a);
  module.def("check_sparse", [](const Queue& queue, const nb::tuple& parts, int64_t rows, int64_t columns) {
    solvers::check_sparse(sparse_matrix(parts, queue), rows, columns);
  });
  module.def("vector_shape", [](Device device, int64_t size) { return exposed(solvers::vector_shape(device, size)); });
  module.def("dense_shape", [](Device device, int64_t rows, int64_t columns) {
    return exposed(solvers::dense_shape(device, rows, columns));
  });
  module.def("sparse_shape", [](Device device, int64_t rows, int64_t entries) {
    return exposed(solvers::sparse_shape(device, rows, entries));
  });
  module.def(
      "split_rows",
      [](Device device, int64_t size, std::optional<int64_t> entries, int ranks) {
        return solvers::Split(solvers::system_shape(device, size, entries), size, ranks).rows;
      },
      "device"_a, "size"_a, "entries"_a.none(), "ranks"_a);
}

}  // namespace lanewise::bindings
