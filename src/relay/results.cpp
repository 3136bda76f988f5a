#include "relay/results.h"

#include <algorithm>

#include "lanewise/device.h"
#include "relay/bytes.h"
#include "support/text.h"

namespace lanewise::relay {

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
  Unpacker{without_heading(bytes)}(all.counts, all.verdict);
  std::ranges::stable_sort(all.counts.accesses, std::greater(), [](const inspector::AccessCost& access) {
    return access.cost + access.waits - access.ideal;
  });
  std::ranges::stable_sort(all.verdict.advice, std::greater(), &inspector::Advice::seconds_saved);
}

}  // namespace lanewise::relay
