// The inspector and the copy map, with their results as plain tuples and dictionaries.
#include "inspector/inspector.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cmath>

#include "bindings/objects.h"
#include "bindings/tools/progress.h"
#include "bindings/tools/tiles.h"
#include "inspector/copy_map.h"
#include "relay/results.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using namespace inspector;

nb::list list_of(const auto& items, auto convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

nb::dict fields_of(const Place& place) {
  nb::dict fields;
  fields["file"] = decode_path(place.file);
  fields["line"] = place.line;
  fields["column"] = place.column;
  fields["text"] = decode(place.text);
  return fields;
}

nb::object fields_of(const Example& example) {
  std::vector<std::optional<int64_t>> addresses(kWarpSize), elements(kWarpSize);
  instrument::for_each_lane(example.request.mask, [&](int lane) {
    addresses[lane] = example.request.addresses[lane];
    elements[lane] = (example.request.addresses[lane] - example.origin) / example.element_bytes;
  });
  return nb::make_tuple(example.block, example.warp, example.request.width, addresses, elements, example.cost,
                        example.ideal);
}

nb::dict fields_of(const AccessCost& access) {
  constexpr const char* kKinds[] = {"load", "store", "atomic"};
  const bool is_shared = access.space == Space::Shared;
  nb::dict fields = fields_of(access.place);
  fields["array"] = decode(access.array);
  fields["space"] = is_shared ? "shared" : "global";
  fields["kind"] = kKinds[static_cast<int>(access.kind)];
  fields["requests"] = access.requests;
  fields["sectors"] = is_shared ? 0 : access.cost;
  fields["wavefronts"] = is_shared ? access.cost : 0;
  fields["ideal"] = access.ideal;
  fields["waits"] = access.waits;
  fields["contention"] = access.contention;
  fields["pattern"] = access.pattern;
  fields["worst"] = fields_of(access.worst);
  fields["remedies"] = list_of(access.remedies, [](const Remedy& remedy) {
    return nb::make_tuple(remedy.kind, decode(remedy.text), remedy.requests, remedy.before, remedy.after);
  });
  return fields;
}

nb::dict fields_of(const BranchUse& branch) {
  const auto share = [](int64_t lanes, int64_t warps) {
    return warps == 0 ? std::nullopt
                      : std::optional(static_cast<double>(lanes) / static_cast<double>(warps * kWarpSize));
  };
  nb::dict fields = fields_of(branch.place);
  fields["visits"] = branch.visits;
  fields["divergent"] = branch.divergent;
  fields["active"] = share(branch.lanes_entered, branch.entered);
  fields["active_otherwise"] = share(branch.lanes_skipped, branch.skipped);
  return fields;
}

nb::tuple fields_of(const LaunchSizes& launch) {
  const auto tuple_of = [](const auto& sizes) { return nb::make_tuple(sizes[0], sizes[1], sizes[2]); };
  return nb::make_tuple(tuple_of(launch.grid), tuple_of(launch.block));
}

nb::dict fields_of(const KernelReport& kernel) {
  nb::dict fields;
  fields["name"] = decode(kernel.name);
  fields["launches"] = kernel.launches;
  fields["blocks"] = kernel.blocks;
  fields["blocks_counted"] = kernel.blocks_counted;
  fields["file"] = decode_path(kernel.place.file);
  fields["line"] = kernel.place.line;
  fields["launch"] = fields_of(kernel.launch);
  fields["shared_bytes"] = kernel.needs.shared_bytes;
  fields["registers"] = kernel.needs.registers > 0 ? nb::cast(kernel.needs.registers) : nb::none();
  fields["occupancy"] = kernel.occupancy.share;
  const std::string_view limit = name_of(kernel.occupancy.limit);
  fields["occupancy_limit"] = limit.empty() ? nb::none() : nb::cast(limit);
  fields["waves"] = kernel.waves;
  fields["past_block"] = kernel.past_block;
  fields["unused"] = kernel.unused;
  fields["active"] = kernel.active;
  fields["bytes"] = std::llround(kernel.bytes);
  fields["flops"] = std::llround(kernel.flops);
  fields["roofline_seconds"] = kernel.roofline_seconds;
  fields["seconds"] = kernel.seconds;
  fields["limit"] = kernel.limit;
  return fields;
}

nb::dict fields_of(const Advice& advice) {
  nb::dict fields = fields_of(advice.place), variables;
  fields["kind"] = advice.kind;
  fields["text"] = decode(advice.text);
  fields["kernel"] = decode(advice.kernel);
  fields["unit"] = advice.unit;
  fields["before"] = std::llround(advice.before);
  fields["after"] = std::llround(advice.after);
  fields["speedup"] = advice.speedup;
  fields["launch"] = advice.launch ? nb::object(fields_of(*advice.launch)) : nb::none();
  for (const auto& [key, sort] : advice.variables)
    variables[nb::make_tuple(decode(key.first), decode(key.second))] = sort;
  fields["recipe"] = nb::make_tuple(
      list_of(advice.sources, [](const auto& key) { return nb::make_tuple(decode_path(key.first), key.second); }),
      decode(advice.array), advice.extents, advice.last_index, advice.axis,
      list_of(advice.statements,
              [](const Place& place) { return nb::make_tuple(decode_path(place.file), place.line, place.column); }),
      variables);
  return fields;
}

nb::list fields_of_each(const auto& items) {
  return list_of(items, [](const auto& item) { return fields_of(item); });
}

nb::dict fields_of(const Counts& counts) {
  nb::dict fields;
  fields["accesses"] = fields_of_each(counts.accesses);
  fields["branches"] = fields_of_each(counts.branches);
  fields["problems"] = fields_of_each(counts.problems);
  fields["sources"] = list_of(counts.sources, [](const ir::Source& source) {
    return nb::make_tuple(decode_path(source.path), decode(source.function), source.first_line,
                          list_of(source.lines, decode), decode(source.module));
  });
  return fields;
}

nb::dict fields_of(const Verdict& verdict) {
  nb::dict fields;
  fields["kernels"] = fields_of_each(verdict.kernels);
  fields["float64"] = fields_of_each(verdict.float64);
  fields["advice"] = fields_of_each(verdict.advice);
  return fields;
}

}  // namespace

void bind_inspector(nb::module_& module) {
  nb::class_<Inspector>(module, "Inspector", "Counts the cost of every launch of the process until `stop`.")
      .def(
          "__init__",
          [](Inspector* self, std::optional<uint64_t> sample, nb::handle progress) {
            new (self) Inspector(sample, progress_of(progress));
          },
          "sample"_a.none(), "progress"_a)
      .def("stop", &Inspector::stop)
      .def("counts", [](const Inspector& self) { return fields_of(self.counts()); })
      .def(
          "verdict",
          [](const Inspector& self, std::string_view gpu) { return fields_of(self.verdict(gpu_named(gpu))); }, "gpu"_a);
  module.def(
      "unpack_inspections",
      [](const std::vector<nb::bytes>& files) {
        relay::Inspection all;
        for (const nb::bytes& file : files) relay::unpack_inspection({file.c_str(), file.size()}, all);
        return fields_of(all.counts) | fields_of(all.verdict);
      },
      "files"_a, "The counts and the verdict that CUDA C++ programs have left.");
  module.def(
      "gpu_name", [](std::string_view name) { return gpu_named(name).name; }, "name"_a,
      "Its usual spelling. Raises ValueError if the inspector has no model of it.");
  module.def(
      "map_copies",
      [](const nb::callable& launch, const std::string& source, uint64_t block) {
        return list_of(map_copies([&] { launch(); }, source, block), [](const Stage& stage) {
          const nb::bytes origins(stage.origins.data(), stage.origins.size() * sizeof(int64_t));
          return nb::make_tuple(decode(stage.name), stage.kind, stage.shape, origins);
        });
      },
      "launch"_a, "source"_a, "block"_a);
}

}  // namespace lanewise::bindings
