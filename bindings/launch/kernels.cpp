// The classes behind `lanewise.Kernel`.
#include <nanobind/stl/string.h>

#include "bindings/bindings.h"
#include "bindings/hooks.h"
#include "bindings/launch/dispatcher.h"
#include "bindings/launch/launcher.h"
#include "bindings/launch/sycl_dispatch.h"
#include "bindings/objects.h"
#include "runtime/kernel/launch.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Self = nb::handle_t<Dispatcher>;

int64_t bytes_in(const Overload& overload, Space space) {
  int64_t total = 0;
  for (const ir::Buffer& buffer : overload.kernel.module().buffers) total += buffer.space == space ? buffer.bytes : 0;
  return total;
}

std::shared_ptr<runtime::Program> program_of(const Overload& overload) {
  return overload.kernel.state().program_on(Device().state());
}

/// The overload lives as long as its dispatcher, so its Python object holds on to that.
nb::object expose(Self self, Overload& overload) {
  return nb::cast(&overload, nb::rv_policy::reference_internal, self);
}

nb::str source(Self self, const std::string& format, const nb::args& arguments, nb::handle blocks, nb::handle threads) {
  const Dim3 grid = blocks.is_none() ? Dim3() : runtime::checked_grid(sizes_of(blocks, "blocks"));
  std::optional<Dim3> block;
  if (!threads.is_none()) block = runtime::checked_block(sizes_of(threads, "threads"));
  Call call(nullptr);
  const Overload& overload = nb::cast<Dispatcher&>(self).resolve(self, items_of(arguments), call);
  return decode(runtime::source_for(overload.kernel.state(), format, grid, block, call.arguments()));
}

void bind_overload(nb::module_& module) {
  nb::class_<Overload>(module, "Overload", "A kernel, typed for one list of arguments.")
      .def_prop_ro("signature",
                   [](const Overload& self) {
                     nb::list names;
                     for (const std::string& word : signature_words(self.types, self.sycl)) names.append(word);
                     return nb::tuple(names);
                   })
      .def_prop_ro("_outlines", [](const Overload& self) { return outlines_of(self.types); })
      .def_prop_ro("shared_bytes", [](const Overload& self) { return self.kernel.state().usage().static_shared_bytes; })
      .def_prop_ro("local_bytes", [](const Overload& self) { return bytes_in(self, Space::Local); })
      .def_prop_ro("constant_bytes", [](const Overload& self) { return bytes_in(self, Space::Constant); })
      .def_prop_ro("cooperative", [](const Overload& self) { return self.kernel.state().usage().grid_barrier; })
      .def_prop_ro("variants", [](const Overload& self) { return self.kernel.state().variant_count(); })
      .def_prop_ro("registers_per_thread",
                   [](const Overload& self) { return program_of(self)->registers_per_thread(); })
      .def_prop_ro("max_threads_per_block",
                   [](const Overload& self) {
                     const int bound = self.kernel.module().options.max_threads;
                     return std::min(program_of(self)->max_block_threads(), bound > 0 ? bound : kMaxBlockThreads);
                   })
      .def(
          "max_cooperative_grid_blocks",
          [](const Overload& self, nb::handle threads, int64_t shared_bytes) {
            return program_of(self)->max_cooperative_blocks(runtime::checked_block(sizes_of(threads, "threads")),
                                                            shared_bytes);
          },
          "blockdim"_a, "dynsmemsize"_a = 0, "The most blocks that a launch with a grid barrier may have.")
      .def(
          "source", [](const Overload& self, const std::string& format) { return decode(self.kernel.source(format)); },
          "format"_a, "The code that serves any launch.");
}

}  // namespace

void bind_dispatcher(nb::module_& module) {
  bind_overload(module);
  static const std::array kSlots = {PyType_Slot{Py_mp_subscript, reinterpret_cast<void*>(configure_launch)},
                                    PyType_Slot{}};
  nb::class_<Dispatcher>(module, "Dispatcher", "The base of `lanewise.Kernel`.", nb::type_slots(kSlots.data()))
      .def(nb::init<>())
      .def("source", source, "format"_a, "arguments"_a, "blocks"_a = nb::none(), "threads"_a = nb::none(),
           R"(The code for these arguments, as "ir", "cuda", "ptx", "opencl", "llvm" or "asm". It needs no GPU.)")
      .def(
          "__reduce__", [](nb::handle self) { return hook("reduce_kernel")(self); },
          "Ufuncs and other wrappers of functions borrow this.")
      .def_rw("_has_extensions", &Dispatcher::has_extensions)
      .def("_overloads",
           [](Self self) {
             nb::list all;
             for (const auto& overload : nb::cast<Dispatcher&>(self).overloads()) all.append(expose(self, *overload));
             return all;
           })
      .def("_overload_for_arguments",
           [](Self self, const nb::args& arguments) {
             Call call(nullptr);
             return expose(self, nb::cast<Dispatcher&>(self).resolve(self, items_of(arguments), call));
           })
      .def("_overload_for_signature", [](Self self, nb::handle written) {
        const Signature signature = signature_of(written);
        if (signature.result && !std::holds_alternative<NoneType>(*signature.result)) {
          throw LaunchError("a kernel must have a void return type: it gives its results by writing to arrays");
        }
        return expose(self,
                      nb::cast<Dispatcher&>(self).overload_for(self, signature.parameters, declared_launch(written)));
      });
}

}  // namespace lanewise::bindings
