// The algebra of layouts, and the names of hardware copies.
#include <nanobind/ndarray.h>
#include <nanobind/operators.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/errors.h"
#include "bindings/hooks.h"
#include "bindings/language/python.h"
#include "bindings/objects.h"
#include "bindings/tools/tiles.h"
#include "ir/instructions.h"
#include "layout/algebra.h"
#include "layout/block_copies.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

using namespace layout;
using namespace nb::literals;

/// A list may hold itself.
constexpr int kMaxDepth = 32;

bool has_items(nb::handle object, int depth) {
  if (!PyTuple_Check(object.ptr()) && !PyList_Check(object.ptr())) return false;
  if (length(object) == 0) throw LayoutError("a shape, stride or coordinate cannot hold an empty tuple");
  if (depth > kMaxDepth) throw LayoutError(cat("this nests more than ", kMaxDepth, " deep"));
  return true;
}

Nested nested_of(nb::handle object, int depth = 0) {
  Nested nested;
  if (has_items(object, depth)) {
    for (const nb::handle item : object) nested.items.push_back(nested_of(item, depth + 1));
  } else if (!PyIndex_Check(object.ptr())) {
    throw LayoutError(cat("expected an integer or a tuple of them, but got ", brief_repr(object)));
  } else if (nested.value = PyNumber_AsSsize_t(object.ptr(), layout_error().ptr()); PyErr_Occurred()) {
    throw nb::python_error();
  }
  return nested;
}

int bit_count_of(nb::handle object) {
  int count = 0;
  if (!nb::try_cast(object, count)) throw LayoutError(cat("expected a number of bits, but got ", brief_repr(object)));
  return count;
}

Tiler tiler_of(nb::handle object, int depth = 0) {
  if (nb::isinstance<Layout>(object)) return {nb::cast<Layout>(object)};
  if (!has_items(object, depth)) return {Layout(nested_of(object).value, 1)};
  Tiler tiler;
  for (const nb::handle item : object) tiler.modes.push_back(tiler_of(item, depth + 1));
  return tiler;
}

nb::object to_python(const Nested& nested) {
  if (nested.is_leaf()) return nb::int_(nested.value);
  nb::list items;
  for (const Nested& item : nested.items) items.append(to_python(item));
  return nb::tuple(items);
}

nb::object arguments_of(const Layout& layout) {
  return nb::make_tuple(to_python(layout.shape()), to_python(layout.stride()));
}
nb::object arguments_of(const Swizzle& swizzle) {
  return nb::make_tuple(swizzle.bits(), swizzle.base(), swizzle.shift());
}
nb::object arguments_of(const ComposedLayout& layout) {
  return nb::make_tuple(layout.swizzle, layout.offset, layout.layout);
}

ComposedLayout composed(const Layout& layout) { return {{}, 0, layout}; }
ComposedLayout composed(const Swizzle& swizzle) { return {swizzle, 0, Layout(1, 1)}; }
ComposedLayout composed(const ComposedLayout& layout) { return layout; }

/// Adds what the three kinds of function have in common: they are values, and kernels can call them.
template <class Function>
nb::class_<Function> function_class(nb::module_& module, const char* name, const char* doc) {
  nb::class_<Function> type(module, name, doc);
  type.attr("__module__") = "lanewise.layout";
  type.def(nb::self == nb::self)  // NOLINT(misc-redundant-expression)
      .def("__hash__", [](const Function& self) { return nb::hash(arguments_of(self)); })
      .def("__str__", [](const Function& self) { return to_string(self); })
      .def("__repr__", [name](const Function& self) { return cat(name, text_of(arguments_of(self))); })
      .def("__reduce__", [](const Function& self) { return nb::make_tuple(nb::type<Function>(), arguments_of(self)); })
      .def("__call__",
           [](const Function& self, const nb::args& coordinate) {
             return composed(self)(nested_of(coordinate.size() == 1 ? coordinate[0] : nb::handle(coordinate)));
           })
      .def_prop_ro("_call_in_kernel", [](const Function& self) {
        const ComposedLayout whole = composed(self);
        return nb::make_tuple(hook("Intrinsic")("layout.__call__"),
                              nb::make_tuple(to_python(whole.layout.shape()), to_python(whole.layout.stride()),
                                             whole.offset, whole.swizzle.mask(), whole.swizzle.shift()));
      });
  return type;
}

template <class Function>
void add_extents(nb::class_<Function>& type) {
  type.def_prop_ro("shape", [](const Function& self) { return to_python(composed(self).layout.shape()); })
      .def_prop_ro("size", [](const Function& self) { return composed(self).layout.size(); })
      .def_prop_ro("rank", [](const Function& self) { return composed(self).layout.modes().size(); })
      .def("_repr_svg_", [](nb::handle self) { return hook("layout_svg")(self); });
}

void bind_functions(nb::module_& module) {
  function_class<Swizzle>(module, "Swizzle",
                          "Exclusive-ors `bits` bits of an offset, `shift` up, into those at `base`.")
      .def(
          "__init__",
          [](Swizzle* self, nb::handle bits, nb::handle base, nb::handle shift) {
            new (self) Swizzle(bit_count_of(bits), bit_count_of(base), bit_count_of(shift));
          },
          "bits"_a.none(), "base"_a.none(), "shift"_a.none())
      .def_prop_ro("bits", &Swizzle::bits)
      .def_prop_ro("base", &Swizzle::base)
      .def_prop_ro("shift", &Swizzle::shift);

  auto plain = function_class<Layout>(module, "Layout", "A function from coordinates to offsets: `shape:stride`.");
  add_extents(plain);
  plain
      .def(
          "__init__",
          [](Layout* self, nb::handle shape, nb::handle stride) {
            new (self) Layout(stride.is_none() ? Layout::compact(nested_of(shape))
                                               : Layout::of(nested_of(shape), nested_of(stride)));
          },
          "shape"_a.none(), "stride"_a = nb::none(), "Without a stride, the layout is compact and column-major.")
      .def_prop_ro("stride", [](const Layout& self) { return to_python(self.stride()); })
      .def_prop_ro("cosize", &Layout::cosize)
      .def("__len__", [](const Layout& self) { return self.modes().size(); })
      .def("__getitem__", [](const Layout& self, int64_t mode) {
        const auto rank = static_cast<int64_t>(self.modes().size());
        if (mode < -rank || mode >= rank) throw nb::index_error(cat(to_string(self), " has no mode ", mode).c_str());
        return self.modes()[(mode + rank) % rank];
      });

  auto whole = function_class<ComposedLayout>(module, "ComposedLayout", "`swizzle(offset + layout(coordinate))`.");
  add_extents(whole);
  whole.def(nb::init<Swizzle, int64_t, Layout>(), "swizzle"_a, "offset"_a, "layout"_a)
      .def_ro("swizzle", &ComposedLayout::swizzle)
      .def_ro("offset", &ComposedLayout::offset)
      .def_ro("layout", &ComposedLayout::layout);

  nb::class_<TiledCopy>(module, "TiledCopy")
      .def(nb::init<const Layout&, const Layout&>(), "threads"_a, "values"_a)
      .def_ro("owners", &TiledCopy::owners, "From the tile's coordinates to `thread + threads.size * value`.")
      .def_ro("layout", &TiledCopy::layout, "From (thread, value) to the tile's column-major index.")
      .def_prop_ro("tile", [](const TiledCopy& self) { return to_python(self.tile()); })
      .def("partition", &TiledCopy::partition, "data"_a,
           "From (thread, value) to an offset in `data`, with a third mode for the tile if `data` holds several.");
}

/// Adds an operation on a layout and a tiler. On a composed layout it leaves the swizzle outside.
void add_tiling(nb::module_& module, const char* name, Layout (*operation)(const Layout&, const Tiler&),
                const char* doc) {
  module.def(
      name, [operation](const Layout& layout, nb::handle tiler) { return operation(layout, tiler_of(tiler)); },
      "layout"_a, "tiler"_a, doc);
  module.def(
      name,
      [operation](ComposedLayout whole, nb::handle tiler) {
        whole.layout = operation(whole.layout, tiler_of(tiler));
        return whole;
      },
      "layout"_a, "tiler"_a);
}

void bind_algebra(nb::module_& module) {
  module.def("make_layout", [](const nb::args& modes) {
    std::vector<Layout> layouts;
    if (!nb::try_cast(modes, layouts)) throw LayoutError("make_layout takes layouts, which become its modes");
    return Layout(std::move(layouts));
  });
  module.def("flatten", layout::flatten, "layout"_a, "The same modes, without nesting.");
  module.def("coalesce", coalesce, "layout"_a, "The same function of an index, with the fewest modes.");
  module.def("complement", complement, "layout"_a, "size"_a = 1, "Where copies of it fill its gaps and reach `size`.");
  module.def("right_inverse", right_inverse, "layout"_a, "`layout(result(i)) == i`.");
  module.def("left_inverse", left_inverse, "layout"_a, "`result(layout(i)) == i`.");
  module.def("blocked_product", blocked_product, "block"_a, "tiler"_a, "Copies of `block`, side by side.");
  module.def("raked_product", raked_product, "block"_a, "tiler"_a, "Copies of `block`, interleaved.");
  add_tiling(module, "composition", composition, "`layout(tiler(c))`.");
  module.def(
      "composition", [](const Swizzle& swizzle, const Layout& layout) { return ComposedLayout{swizzle, 0, layout}; },
      "layout"_a, "tiler"_a);
  add_tiling(module, "logical_divide", logical_divide, "(within a tile, which tile), in each mode of the tiler.");
  add_tiling(module, "zipped_divide", zipped_divide, "(within a tile, which tile).");
  add_tiling(
      module, "tiled_divide", [](const Layout& a, const Tiler& b) { return unpack_rest(zipped_divide(a, b)); },
      "(within a tile, which tile along the first mode, along the second, ...).");
  add_tiling(module, "logical_product", logical_product, "(within a copy, which copy), in each mode of the tiler.");
  add_tiling(module, "zipped_product", zipped_product, "(within a copy, which copy).");
  add_tiling(
      module, "tiled_product", [](const Layout& a, const Tiler& b) { return unpack_rest(zipped_product(a, b)); },
      "(within a copy, which copy along the first mode, along the second, ...).");
  module.def(
      "recover",
      [](const nb::ndarray<const int64_t, nb::c_contig, nb::device::cpu>& table) -> nb::object {
        const auto found = recover({table.data(), table.size()}, {table.shape_ptr(), table.ndim()});
        if (!found) return nb::none();
        return *found == composed(found->layout) ? nb::cast(found->layout) : nb::cast(*found);
      },
      "table"_a, "The simplest layout with `layout(i, j, ...) == table[i, j, ...]`, or None.");
}

/// For each name, the operation of `lanewise.ops` and the facts that its arguments follow from.
nb::dict hardware_copies() {
  nb::dict copies;
  for (const ir::Instruction& copy : ir::kInstructions) {
    if (copy.bytes == 0 || !copy.cache.empty()) continue;
    const std::string name(copy.name);
    copies[name.c_str()] = nb::make_tuple(name.substr(0, name.find('.')), copy.matrices > 0 ? 2 : 0, 8 * copy.matrices,
                                          copy.bytes, 1, copy.is_transposed, false);
  }
  for (const BlockCopy& copy : block_copies()) {
    using enum BlockCopy::Kind;
    copies[copy.name().c_str()] = nb::make_tuple(copy.kind == Store ? "block_store_2d" : "block_load_2d", copy.bits / 8,
                                                 copy.rows, copy.columns() * copy.bits / 8, copy.blocks,
                                                 copy.kind == TransposedLoad, copy.kind == PackedLoad);
  }
  return copies;
}

}  // namespace

void bind_layouts(nb::module_& module) {
  bind_functions(module);
  bind_algebra(module);
  module.def("hardware_copies", hardware_copies);
}

}  // namespace lanewise::bindings
