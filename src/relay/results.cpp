#include "relay/results.h"

#include <cereal/types/map.hpp>
#include <cereal/types/utility.hpp>

#include <algorithm>
#include <iterator>
#include <type_traits>

#include "lanewise/device.h"
#include "support/packing.h"
#include "support/text.h"

namespace cereal {

/// Both processes are of one release, on one machine.
template <class Numbers>
  requires std::is_aggregate_v<Numbers> && std::is_trivially_copyable_v<Numbers>
void serialize(auto& archive, Numbers& numbers) {
  archive(binary_data(&numbers, sizeof numbers));
}

/// It takes the structure apart, so a new member stops the build until it is listed.
#define RELAYED(Structure, ...)                               \
  void serialize(auto& archive, lanewise::Structure& value) { \
    auto& [__VA_ARGS__] = value;                              \
    archive(__VA_ARGS__);                                     \
  }

RELAYED(checker::Location, file, function, line, column, end_column)
RELAYED(checker::Witness, location, callers, block, thread, label)
RELAYED(checker::Finding, kind, is_note, message, help, array, index, first, second, excerpts, count)

RELAYED(ir::Source, path, function, first_line, lines, module)
RELAYED(inspector::Place, file, line, column, text)
RELAYED(inspector::Remedy, kind, text, requests, before, after)
RELAYED(inspector::AccessCost, place, array, space, kind, requests, cost, ideal, waits, contention, pattern, worst,
        remedies)
RELAYED(inspector::BranchUse, place, visits, divergent, entered, lanes_entered, skipped, lanes_skipped)
RELAYED(inspector::Counts, accesses, branches, problems, sources)
RELAYED(inspector::KernelReport, name, place, launches, blocks, blocks_counted, launch, needs, occupancy, waves,
        past_block, unused, active, bytes, flops, roofline_seconds, seconds, limit)
RELAYED(inspector::Advice, kind, place, text, unit, before, after, array, extents, last_index, axis, statements, launch,
        variables, kernel, sources, seconds_saved, speedup)
RELAYED(inspector::Verdict, kernels, float64, advice)

}  // namespace cereal

namespace lanewise::relay {
namespace {

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

/// Both have the weightiest first.
template <class Item>
void merge(std::vector<Item>& items, const std::vector<Item>& more, auto weight) {
  const std::vector<Item> earlier = std::exchange(items, {});
  std::ranges::merge(earlier, more, std::back_inserter(items), std::greater(), weight, weight);
}

}  // namespace

std::string heading() { return cat("lanewise ", version(), '\n'); }

std::string_view without_heading(std::string_view bytes) {
  if (bytes.starts_with(heading())) return bytes.substr(heading().size());
  throw Error(cat("the program runs on another release of lanewise than this one, ", version(),
                  "\nhelp: build it again with this lanewise-nvcc"));
}

std::string pack(const checker::Checker::Results& results) {
  return heading() + lanewise::pack(results.findings, results.launches);
}

std::string pack(const Inspection& inspection) {
  return heading() + lanewise::pack(inspection.counts, inspection.verdict);
}

checker::Checker::Results unpack_check(std::string_view bytes) {
  checker::Checker::Results results;
  unpack(without_heading(bytes), results.findings, results.launches);
  return results;
}

void unpack_inspection(std::string_view bytes, Inspection& all) {
  Inspection next;
  unpack(without_heading(bytes), next.counts, next.verdict);
  const auto& [accesses, branches, problems, sources] = next.counts;
  merge(all.counts.accesses, accesses, [](const auto& access) { return access.cost + access.waits - access.ideal; });
  append(all.counts.branches, branches);
  append(all.counts.problems, problems);
  append(all.counts.sources, sources);
  const auto& [kernels, float64, advice] = next.verdict;
  append(all.verdict.kernels, kernels);
  append(all.verdict.float64, float64);
  merge(all.verdict.advice, advice, &inspector::Advice::seconds_saved);
}

}  // namespace lanewise::relay
