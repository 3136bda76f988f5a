#include "solvers/driver.h"

#include <string>
#include <utility>
#include <vector>

#include "lanewise/lanewise.h"
#include "support/text.h"

namespace lanewise::solvers {
namespace {

using Arguments = std::vector<Argument>;

Arguments joined(const std::vector<Array>& arrays, const Arguments& rest = {}) {
  Arguments all(arrays.begin(), arrays.end());
  all.insert(all.end(), rest.begin(), rest.end());
  return all;
}

class Driver {
 public:
  Driver(const KernelSet& kernels, Workspace& work) : kernels_(kernels), work_(work), operands_(work.operands) {}

  void solve() {
    run(on_vectors("clear", {work_.x, work_.image}));
    if (work_.x0) {
      work_.queue.copy(work_.x, *work_.x0);
      multiply(product(work_.x, work_.image, false), work_.image, false);
    }
    if (operands_.weights.size() > 0) {
      run(on_vectors(for_matrix("weights"),
                     joined(work_.matrix, {operands_.weights, work_.first_block * work_.block_rows})));
      work_.gather(operands_.weights, false);
    }
    while (const std::optional<Round> round = measure()) {
      run(on_vectors("begin", {work_.b, work_.image, round->scale, operands_.r, operands_.p, operands_.d,
                               operands_.weights, operands_.sums}));
      run(on_one_block("set_state", {operands_.sums, operands_.state, round->scale, round->goal, round->done,
                                     round->limit, round->centre, round->radius}));
      iterate();
      run(on_vectors("correct", {work_.x, operands_.d, round->scale}));
      multiply(product(work_.x, work_.image, false), work_.image, false);
    }
  }

 private:
  struct Launch {
    Kernel kernel;
    LaunchShape shape;
    Arguments arguments;
  };

  std::optional<Round> measure() {
    run(on_vectors("measure", {work_.b, work_.image, work_.norms}));
    return work_.next_round();
  }

  /// What follows the product in an iteration.
  std::vector<Launch> updates() const {
    const Arguments all = joined(operands_.all());
    if (work_.vector_launch.grid.x == 1) {
      return {on_vectors(work_.is_chebyshev ? "chebyshev_step_and_turn" : "cg_step_and_turn", all)};
    }
    if (work_.is_chebyshev) return {on_vectors("chebyshev_step", all), on_one_block("chebyshev_turn", all)};
    return {on_vectors("cg_step", all), on_vectors("cg_turn", all)};
  }

  void iterate() {
    const Launch apply = product(operands_.p, operands_.q, true);
    const std::vector<Launch> steps = updates();
    const auto iteration = [&] {
      multiply(apply, operands_.q, true);
      for (const Launch& step : steps) run(step);
    };

    for (int64_t i = 0; i < work_.direct_iterations; ++i) {
      iteration();
      if (work_.has_enough(1)) return;
    }
    work_.take_own_queue();
    const Graph graph = Graph::capture(work_.queue, [&] {
      for (int64_t i = 0; i < work_.batch; ++i) iteration();
    });
    do {
      graph.replay();
    } while (!work_.has_enough(work_.batch));
  }

  Launch product(const Array& vector, const Array& out, bool is_iteration) const {
    return prepare(for_matrix("product"), work_.product_launch,
                   joined(work_.matrix, {vector, out, operands_.curvatures, operands_.state, is_iteration,
                                         work_.block_rows, work_.first_block}));
  }

  void multiply(const Launch& launch, const Array& out, bool is_iteration) const {
    run(launch);
    work_.gather(out, is_iteration && !work_.is_chebyshev);
  }

  std::string for_matrix(std::string_view job) const {
    return cat(work_.matrix.size() == 1 ? "dense_" : "sparse_", job);
  }

  Launch on_vectors(std::string_view name, Arguments arguments) const {
    return prepare(name, work_.vector_launch, std::move(arguments));
  }

  Launch on_one_block(std::string_view name, Arguments arguments) const {
    return prepare(name, {1, work_.vector_launch.block}, std::move(arguments));
  }

  Launch prepare(std::string_view name, const LaunchShape& shape, Arguments arguments) const {
    const std::string key = cat(kKernelPrefix, name);
    if (!kernels_.contains(key)) {
      throw LaunchError(cat("the solvers need the kernel ", key,
                            ", which is not in this set\nhelp: load a file that lanewise.solvers.save_kernels wrote"));
    }
    Kernel kernel = kernels_[key].specialize(arguments);
    return {std::move(kernel), shape, std::move(arguments)};
  }

  void run(const Launch& launch) const {
    if (work_.needs_submit) {
      work_.queue.submit(launch.kernel, launch.shape, launch.arguments);
    } else {
      work_.queue.launch(launch.kernel, launch.shape, launch.arguments);
    }
  }

  const KernelSet& kernels_;
  Workspace& work_;
  const Operands& operands_;
};

Result solve(const KernelSet& kernels, Workspace work) {
  drive(kernels, work);
  return work.result();
}

}  // namespace

void drive(const KernelSet& kernels, Workspace& work) { Driver(kernels, work).solve(); }

Result cg(const KernelSet& kernels, const Queue& queue, const Matrix& a, const Array& b, const Options& options) {
  return solve(kernels, {queue, a, b, options, std::nullopt});
}

Result chebyshev(const KernelSet& kernels, const Queue& queue, const Matrix& a, const Array& b, Bounds bounds,
                 const Options& options) {
  return solve(kernels, {queue, a, b, options, bounds});
}

}  // namespace lanewise::solvers
