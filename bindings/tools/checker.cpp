// The checker, with its results as plain dictionaries.
#include "checker/checker.h"

#include <nanobind/stl/string.h>

#include "bindings/bindings.h"
#include "bindings/objects.h"
#include "bindings/tools/progress.h"
#include "relay/results.h"
#include "support/utf8.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

nb::object tuple_of(const std::optional<Dim3>& position) {
  return position ? nb::object(nb::make_tuple(position->x, position->y, position->z)) : nb::none();
}

nb::tuple tuple_of(const auto& items, auto convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return nb::tuple(list);
}

nb::object fields_of(const checker::Location& where) {
  return nb::make_tuple(decode_path(where.file), where.line, where.column, where.end_column, decode(where.function));
}

nb::dict fields_of(const checker::Witness& witness) {
  nb::dict fields;
  fields["location"] = fields_of(witness.location);
  fields["callers"] = tuple_of(witness.callers, [](const checker::Location& caller) { return fields_of(caller); });
  fields["block"] = tuple_of(witness.block);
  fields["thread"] = tuple_of(witness.thread);
  fields["label"] = decode(witness.label);
  return fields;
}

nb::dict fields_of(const checker::Finding& finding) {
  nb::dict fields;
  fields["kind"] = std::string(name_of(finding.kind));
  fields["is_note"] = finding.is_note;
  fields["message"] = decode(printable_lines(finding.message));
  fields["help"] = decode(finding.help);
  fields["text"] = decode(printable_lines(finding.text()));
  fields["count"] = finding.count;
  fields["array"] = finding.array ? nb::object(decode(*finding.array)) : nb::none();
  fields["index"] = finding.index ? nb::object(tuple_of(*finding.index, std::identity())) : nb::none();
  fields["first"] = fields_of(finding.first);
  fields["second"] = finding.second ? nb::object(fields_of(*finding.second)) : nb::none();
  return fields;
}

nb::tuple fields_of(const checker::Checker::Results& results) {
  return nb::make_tuple(tuple_of(results.findings, [](const checker::Finding& found) { return fields_of(found); }),
                        results.launches);
}

}  // namespace

void bind_checker(nb::module_& module) {
  nb::class_<checker::Checker>(module, "Checker", "Checks every launch of the process until `stop`.")
      .def(
          "__init__",
          [](checker::Checker* self, bool nonfinite, bool debuggable, nb::handle progress, nb::handle selects,
             nb::handle after_work) {
            const auto asks = [held = share_object(selects)](const std::string& kernel) {
              const nb::gil_scoped_acquire gil;
              return nb::cast<bool>(nb::handle(static_cast<PyObject*>(held.get()))(decode(kernel)));
            };
            const auto tells = [held = share_object(after_work)](size_t findings) {
              const nb::gil_scoped_acquire gil;
              nb::handle(static_cast<PyObject*>(held.get()))(findings);
            };
            new (self) checker::Checker({nonfinite, debuggable, asks, tells}, progress_of(progress));
          },
          "nonfinite"_a, "debuggable"_a, "progress"_a, "selects"_a, "after_work"_a)
      .def_prop_ro(
          "screened", [](const checker::Checker& self) { return self.results().screened; },
          "How many launches needed no ordered run.")
      .def("stop", &checker::Checker::stop)
      .def(
          "results", [](const checker::Checker& self) { return fields_of(self.results()); },
          "The findings and notes so far, and the number of launches.");
  module.def(
      "unpack_check", [](const nb::bytes& file) { return fields_of(relay::unpack_check({file.c_str(), file.size()})); },
      "file"_a, "The same, as a CUDA C++ program has left them.");
}

}  // namespace lanewise::bindings
