// A Python extension whose functions take and return lanewise's objects.
//
//   pip install nanobind
//   cmake -B build -DPython_EXECUTABLE="$(which python)" && cmake --build build
//   PYTHONPATH=build python demo.py
#include <lanewise/nanobind.h>

#include <utility>

namespace lw = lanewise;
using namespace nanobind::literals;

namespace {

/// Queues `steps` launches of `step(next, current)` on a copy of `start`, and returns the last `next` at once.
lw::Array iterate(const lw::Queue& queue, const lw::Kernel& step, const lw::Array& start, int steps) {
  lw::Array current = queue.to_device(start);
  lw::Array next = queue.empty(start.element(), start.shape());
  for (int i = 0; i < steps; ++i) {
    queue.launch(step, lw::LaunchShape::covering(start.size()), {next, current});
    std::swap(current, next);
  }
  return current;
}

/// Solves by conjugate gradients, as one lap of `timer`.
lw::solvers::Result solve(const lw::KernelSet& kernels, const lw::Queue& queue, const lw::solvers::Matrix& a,
                          const lw::Array& b, lw::Timer& timer) {
  timer.start(queue);
  lw::solvers::Result result = lw::solvers::cg(kernels, queue, a, b);
  timer.stop();
  return result;
}

}  // namespace

NB_MODULE(native, module) {
  lw::import_python_module();
  module.def("iterate", iterate, "queue"_a, "step"_a, "start"_a, "steps"_a);
  module.def("solve", solve, "kernels"_a, "queue"_a, "A"_a, "b"_a, "timer"_a);
}
