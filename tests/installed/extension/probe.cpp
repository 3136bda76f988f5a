// Every conversion of `lanewise/nanobind.h`, for checks.py.
#include <lanewise/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>
#include <vector>

namespace lw = lanewise;
namespace nb = nanobind;

template <class Value>
Value same(Value value) {
  return value;
}

NB_MODULE(probe, module) {
  lw::import_python_module();
  module.attr("nanobind_version") = NB_VERSION_MAJOR;
  module.def("device", same<lw::Device>);
  module.def("queue", same<std::optional<lw::Queue>>, nb::arg().none());
  module.def("events", same<std::vector<lw::Event>>);
  module.def("array", same<lw::Array>);
  module.def("dtype", same<lw::DType>);
  module.def("kernel", same<lw::Kernel>);
  module.def("kernels", same<lw::KernelSet>);
  module.def("timer", same<lw::Timer>);
  module.def("load", [](const std::string& file) { return lw::load_kernels(file); });
  module.def("counted", [] { return lw::Array(std::vector{1, 2, 3}); });
  module.def("replay", [](const lw::Graph& graph) { return graph.replay(); });
  module.def("capture_fill", [](const lw::Queue& queue, const lw::Array& array, double value) {
    return lw::Graph::capture(queue, [&] { queue.fill(array, value); });
  });
  module.def(
      "run",
      [](const lw::Queue& queue, const lw::Kernel& kernel, const std::vector<lw::Argument>& arguments,
         lw::Timer& timer) {
        const lw::Lap lap = timer.measure(queue, [&] { queue.submit(kernel, {1, 4}, arguments); });
        queue.wait();
        return lap;
      },
      nb::call_guard<nb::gil_scoped_release>());
  module.def("solve", [](const lw::KernelSet& kernels, const lw::solvers::Matrix& a, const lw::Array& b) {
    return lw::solvers::cg(kernels, lw::Queue(), a, b, {.history = true});
  });
}
