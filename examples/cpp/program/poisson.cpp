// Finds the temperature of a heated plate, with no Python in the process.
//
//   python save.py
//   cmake -B build -Dlanewise_DIR="$(lanewise --cmake-dir)" && cmake --build build
//   build/poisson poisson.lwk
#include <lanewise/lanewise.h>

#include <cmath>
#include <cstdio>
#include <exception>
#include <numbers>
#include <stdexcept>
#include <utility>
#include <vector>

namespace lw = lanewise;

namespace {

constexpr int kSide = 101;

/// The five-point Laplacian on a square of `side` by `side` points.
lw::solvers::CsrMatrix laplacian(int side) {
  std::vector<double> values;
  std::vector<int> columns, row_starts = {0};
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      for (const auto& [dy, dx] : {std::pair{-1, 0}, {0, -1}, {0, 0}, {0, 1}, {1, 0}}) {
        if (y + dy < 0 || y + dy >= side || x + dx < 0 || x + dx >= side) continue;
        values.push_back(dy == 0 && dx == 0 ? 4 : -1);
        columns.push_back((y + dy) * side + x + dx);
      }
      row_starts.push_back(static_cast<int>(columns.size()));
    }
  }
  return {std::move(values), std::move(columns), std::move(row_starts)};
}

void report(const char* method, const lw::Queue& queue, const lw::solvers::Result& result) {
  if (!result.converged) throw std::runtime_error(result.reason);
  const std::vector<double> temperature = queue.to_host<double>(result.x);
  std::printf("%s: %.6f in the centre, after %ld iterations\n", method, temperature[temperature.size() / 2],
              result.iterations);
}

}  // namespace

int main(int argc, char** argv) try {
  const lw::KernelSet kernels = lw::load_kernels(argc > 1 ? argv[1] : "poisson.lwk");
  const lw::Queue queue;
  std::printf("device: %s\n", queue.device().info().name.c_str());

  const lw::Array heat = queue.empty<double>({kSide, kSide});
  queue.launch(kernels["place_source"], lw::LaunchShape::covering({kSide, kSide}, {32, 8}), {heat, 0.1});

  const lw::solvers::CsrMatrix a = laplacian(kSide);
  const lw::Array b = heat.reshape(-1);
  report("conjugate gradients", queue, lw::solvers::cg(kernels, queue, a, b, {.rtol = 1e-8}));
  // Chebyshev's iteration needs the extreme eigenvalues, which are known for this matrix.
  const double radius = 4 * std::cos(std::numbers::pi / (kSide + 1));
  report("Chebyshev", queue, lw::solvers::chebyshev(kernels, queue, a, b, {4 - radius, 4 + radius}, {.rtol = 1e-8}));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
