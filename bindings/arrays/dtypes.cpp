#include "bindings/arrays/dtypes.h"

#include <nanobind/stl/string.h>

#include <array>
#include <string>

#include "bindings/arrays/interop.h"
#include "bindings/arrays/numpy.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

nb::object as_numpy_dtype(nb::handle written) {
  static const nb::handle dtype_class = nb::object(numpy().attr("dtype")).release();
  if (nb::isinstance(written, dtype_class)) return nb::borrow(written);
  try {
    return dtype_class(written);
  } catch (const nb::python_error&) {
    // numba's own type objects mean nothing to NumPy, but have its names.
    const nb::object name = nb::getattr(written, "name", nb::none());
    if (!nb::isinstance<nb::str>(name) || !scalar_named(nb::cast<std::string>(name))) throw;
    return dtype_class(name);
  }
}

Record record_of(nb::handle dtype) {
  Record record{.size = nb::cast<int64_t>(dtype.attr("itemsize"))};
  for (const nb::handle name : dtype.attr("names")) {
    const nb::object field = dtype.attr("fields")[name];
    const nb::object type = field[0];
    record.fields.push_back({nb::cast<std::string>(name), dtype_of(type.attr("base")), nb::cast<int64_t>(field[1]),
                             extents_of(type.attr("shape"))});
  }
  return record;
}

std::string why_unsupported(nb::handle dtype) {
  if (!nb::cast<bool>(dtype.attr("isnative")))
    return "it is big-endian; convert with a.astype(a.dtype.newbyteorder('='))";
  switch (nb::cast<std::string>(dtype.attr("kind")).front()) {
    case 'O': return "it holds Python objects; convert to numbers with a.astype(...)";
    case 'S':
    case 'T':
    case 'U': return "it holds text; view the bytes as uint8";
    case 'M':
    case 'm': return "it holds dates or times; view them as int64";
    default: return "expected bool, an integer, float16 to float64, a complex number or a record of those";
  }
}

}  // namespace

DType dtype_of(nb::handle written) {
  const nb::object dtype = as_numpy_dtype(written);
  if (const std::optional<Scalar> scalar = scalar_of_dtype(dtype.ptr())) return *scalar;
  if (!dtype.attr("names").is_none() && nb::cast<int64_t>(dtype.attr("itemsize")) > 0) return DType(record_of(dtype));
  throw Error(cat("the dtype ", nb::str(dtype).c_str(), " is not supported: ", why_unsupported(dtype)));
}

nb::object to_numpy(const DType& type) {
  const Record* record = type.record();
  if (record == nullptr) {
    static std::array<nb::handle, static_cast<size_t>(Scalar::Buffer)> known;
    nb::handle& dtype = known.at(static_cast<size_t>(type.scalar()));
    if (!dtype.is_valid()) dtype = numpy().attr("dtype")(std::string(name_of(type.scalar()))).release();
    return nb::borrow(dtype);
  }
  nb::list names;
  nb::list formats;
  nb::list offsets;
  for (const Field& field : record->fields) {
    names.append(field.name);
    formats.append(nb::make_tuple(to_numpy(field.type), to_tuple(field.shape)));
    offsets.append(field.offset);
  }
  nb::dict description;
  description["names"] = names;
  description["formats"] = formats;
  description["offsets"] = offsets;
  description["itemsize"] = record->size;
  return numpy().attr("dtype")(description);
}

std::optional<ArrayType> device_array_type(nb::handle value) {
  const std::optional<Imported> found = import_array(value, nullptr);
  if (!found) return std::nullopt;
  return found->array.type();
}

}  // namespace lanewise::bindings
