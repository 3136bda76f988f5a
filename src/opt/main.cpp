// lanewise-opt: parses IR, runs passes on it and prints it. docs/ir.md shows its use.
#include <getopt.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ir/verifier.h"
#include "passes/registry.h"
#include "support/large_stack.h"
#include "support/text.h"

namespace lanewise::opt {
namespace {

constexpr const char* kUsage = R"(usage: lanewise-opt [OPTIONS] FILE

Parses the IR in FILE (- for standard input), verifies it, runs passes and prints the result.

  --passes A,B        the passes, in order; the IR is verified after each
  --list              name the passes
  --front-end         hold FILE to the rules for a front end's output too

What the passes may assume of the launch:
  --block X[,Y[,Z]]   the block's shape
  --grid X[,Y[,Z]]    the largest grid
  --input N,LOW,HIGH  the range of the kernel's input N, counting from 0
  --small-arrays      offsets fit in 32 bits
  --disjoint          no array that is written overlaps another
  --gapless           no array has gaps between its rows
)";

struct Request {
  std::string path;
  std::vector<passes::Pass> passes;
  bool is_from_front_end = false;
  ir::Assumptions assumptions;
  std::vector<std::vector<int64_t>> input_ranges;
};

std::vector<std::string> items_of(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  return items;
}

std::vector<int64_t> numbers_of(const std::string& list) {
  std::vector<int64_t> numbers;
  for (const std::string_view item : items_of(list)) {
    const auto [end, error] = std::from_chars(item.begin(), item.end(), numbers.emplace_back());
    if (error != std::errc() || end != item.end()) throw Error(cat("error: '", item, "' is not an integer"));
  }
  return numbers;
}

Dim3 shape_of(const std::string& list, int64_t most) {
  std::vector<int64_t> sizes = numbers_of(list);
  if (sizes.empty() || sizes.size() > 3 || std::ranges::min(sizes) < 1 || std::ranges::max(sizes) > most)
    throw Error(cat("error: '", list, "' is not one to three sizes from 1 to ", most));
  sizes.resize(3, 1);
  return {static_cast<uint32_t>(sizes[0]), static_cast<uint32_t>(sizes[1]), static_cast<uint32_t>(sizes[2])};
}

passes::Pass pass_named(const std::string& name) {
  const auto found = std::ranges::find(passes::all_passes(), name, &passes::Pass::name);
  if (found == passes::all_passes().end())
    throw Error(cat("error: there is no pass '", name, "'\nhelp: lanewise-opt --list names them"));
  return *found;
}

std::string contents_of(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (file.peek(); file.fail())
    throw Error(cat("error: cannot read ", path, ": ", std::generic_category().message(errno)));
  return {std::istreambuf_iterator<char>(file), {}};
}

ir::Assumptions assumptions_for(const ir::Module& module, const Request& request) {
  ir::Assumptions assumptions = request.assumptions;
  if (request.input_ranges.empty()) return assumptions;
  for (const ir::Input& input : module.inputs) assumptions.inputs.push_back(ir::Interval::of(input.type));
  for (const std::vector<int64_t>& given : request.input_ranges) {
    if (given.size() != 3 || given[0] < 0 || given[0] >= std::ssize(module.inputs) || given[1] > given[2])
      throw Error("error: --input takes the number of one of the kernel's inputs, its least value and its greatest");
    assumptions.inputs[given[0]] = {given[1], given[2]};
  }
  return assumptions;
}

void serve(const Request& request) {
  ir::Module module = ir::parse(contents_of(request.path), request.path);
  request.is_from_front_end ? ir::verify_front_end_output(module) : ir::verify(module);
  const ir::Assumptions assumptions = assumptions_for(module, request);
  for (const passes::Pass& pass : request.passes) {
    pass.run(module, assumptions);
    passes::check_module(module);
  }
  std::cout << ir::to_text(module);
}

int run(int count, char** words) {
  constexpr std::array<option, 11> kOptions = {{{"passes", required_argument, nullptr, 'p'},
                                                {"list", no_argument, nullptr, 'l'},
                                                {"front-end", no_argument, nullptr, 'f'},
                                                {"block", required_argument, nullptr, 'b'},
                                                {"grid", required_argument, nullptr, 'g'},
                                                {"input", required_argument, nullptr, 'i'},
                                                {"small-arrays", no_argument, nullptr, 's'},
                                                {"disjoint", no_argument, nullptr, 'd'},
                                                {"gapless", no_argument, nullptr, 'a'},
                                                {"help", no_argument, nullptr, 'h'},
                                                {}}};
  Request request;
  for (int letter = 0; (letter = getopt_long(count, words, "h", kOptions.data(), nullptr)) != -1;) {
    switch (letter) {
      case 'p': std::ranges::transform(items_of(optarg), std::back_inserter(request.passes), pass_named); break;
      case 'f': request.is_from_front_end = true; break;
      case 'b': request.assumptions.block = shape_of(optarg, kMaxBlockThreads); break;
      case 'g': request.assumptions.max_grid = shape_of(optarg, INT32_MAX); break;
      case 'i': request.input_ranges.push_back(numbers_of(optarg)); break;
      case 's': request.assumptions.small_arrays = true; break;
      case 'd': request.assumptions.disjoint = true; break;
      case 'a': request.assumptions.gapless = true; break;
      case 'l':
        for (const passes::Pass& pass : passes::all_passes()) std::cout << pass.name << '\n';
        return 0;
      case 'h': std::cout << kUsage; return 0;
      default: std::cerr << kUsage; return 2;
    }
  }
  if (optind != count - 1) {
    std::cerr << kUsage;
    return 2;
  }
  request.path = words[optind];
  on_large_stack([&] { serve(request); });
  if (!std::cout.flush()) throw Error("error: cannot write the result");
  return 0;
}

}  // namespace
}  // namespace lanewise::opt

int main(int count, char** words) {
  try {
    return lanewise::opt::run(count, words);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
