// The inspector and the copy map, with their results as plain tuples and dictionaries.
#include "inspector/inspector.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "inspector/copy_map.h"
#include "objects.h"
#include "progress.h"
#include "tiles.h"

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

nb::dict fields_of(const Profile& profile) {
  const auto convert = [](const auto& item) { return fields_of(item); };
  nb::dict fields;
  fields["accesses"] = list_of(profile.accesses, convert);
  fields["branches"] = list_of(profile.branches, convert);
  fields["float64"] = list_of(profile.float64, convert);
  fields["problems"] = list_of(profile.problems, convert);
  fields["kernels"] = list_of(profile.kernels, [](const KernelRuns& runs) {
    return nb::make_tuple(decode(runs.name), runs.launches, runs.blocks, runs.blocks_counted);
  });
  fields["sources"] = list_of(profile.sources, [](const ir::Source& source) {
    return nb::make_tuple(decode_path(source.path), decode(source.function), source.first_line,
                          list_of(source.lines, decode));
  });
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
      .def("profile", [](const Inspector& self) { return fields_of(self.profile()); });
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
