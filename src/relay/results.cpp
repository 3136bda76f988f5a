#include "relay/results.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "lanewise/device.h"
#include "relay/bytes.h"
#include "support/text.h"

namespace lanewise::relay {
namespace {

/// The items before `middle`, and the rest, each have the weightiest first.
template <class Item>
void merge_at(size_t middle, std::vector<Item>& items, auto weight) {
  const std::vector<Item> both = std::exchange(items, {});
  const std::span all(both);
  std::ranges::merge(all.first(middle), all.subspan(middle), std::back_inserter(items), std::greater(), weight, weight);
}

}  // namespace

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

std::string heading() { return cat("lanewise ", version(), '\n'); }

std::string_view without_heading(std::string_view bytes) {
  if (bytes.starts_with(heading())) return bytes.substr(heading().size());
  throw Error(cat("the program runs on another release of lanewise than this one, ", version(),
                  "\nhelp: build it again with this lanewise-nvcc"));
}

std::string pack(const checker::Checker::Results& results) {
  Packer packer = {heading()};
  packer(results.findings, results.launches);
  return std::move(packer.bytes);
}

std::string pack(const Inspection& inspection) {
  Packer packer = {heading()};
  packer(inspection.counts, inspection.verdict);
  return std::move(packer.bytes);
}

checker::Checker::Results unpack_check(std::string_view bytes) {
  checker::Checker::Results results;
  Unpacker{without_heading(bytes)}(results.findings, results.launches);
  return results;
}

void unpack_inspection(std::string_view bytes, Inspection& all) {
  const size_t accesses = all.counts.accesses.size(), advice = all.verdict.advice.size();
  Unpacker{without_heading(bytes)}(all.counts, all.verdict);
  merge_at(accesses, all.counts.accesses, [](const auto& access) { return access.cost + access.waits - access.ideal; });
  merge_at(advice, all.verdict.advice, &inspector::Advice::seconds_saved);
}

}  // namespace lanewise::relay
