#include "bindings/arrays/dtypes.h"

#include <nanobind/stl/string.h>

#include <array>
#include <string>

#include "bindings/arrays/interop.h"
#include "bindings/arrays/numpy.h"
#include "bindings/hooks.h"
#include "bindings/objects.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

/// Type objects, ours and numba's, have NumPy's names.
std::optional<DType> named_type(nb::handle written) {
  const nb::object name =
      nb::isinstance<nb::str>(written) ? nb::borrow(written) : nb::getattr(written, "name", nb::none());
  return nb::isinstance<nb::str>(name) ? element_named(nb::cast<std::string>(name)) : std::nullopt;
}

std::optional<ir::Encoding> encoding_of_dtype(nb::handle dtype) {
  if (!nb::cast<bool>(dtype.attr("isnative"))) return std::nullopt;
  const char kind = nb::cast<std::string>(dtype.attr("kind")).front();
  if (kind != 'S' && kind != 'U') return ir::encoding_named(nb::cast<std::string>(dtype.attr("name")));
  return ir::encoding_named(cat(kind, nb::cast<int64_t>(dtype.attr("itemsize")) / (kind == 'U' ? 4 : 1)));
}

nb::object numpy_dtype_of(const ir::Encoding& encoding) {
  const std::string name = ir::encoding_name(encoding);
  return std::holds_alternative<ir::NarrowFloat>(encoding) ? hook("narrow_float_dtype")(name)
                                                           : numpy().attr("dtype")(name);
}

/// Null if the name alone says what it is, so that NumPy need not know the type.
nb::object as_numpy_dtype(nb::handle written) {
  static const nb::handle dtype_class = nb::object(numpy().attr("dtype")).release();
  if (nb::isinstance(written, dtype_class)) return nb::borrow(written);
  if (PyLong_Check(written.ptr())) {
    throw nb::type_error(cat("expected a dtype, but got ", brief_repr(written),
                             "\nhelp: a shape of several axes is one tuple, as in (4, 4)")
                             .c_str());
  }
  return named_type(written) ? nb::object() : dtype_class(written);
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
    case 'U': return "text must have a fixed length; convert with a.astype(\"U20\") or the like";
    case 'M':
    case 'm': return "its unit of time is a multiple; convert it to a plain one with a.astype(...)";
    default: return "expected bool, an integer, float16 to float64, a complex number or a record of those";
  }
}

}  // namespace

std::optional<DType> element_named(std::string_view name) {
  if (const std::optional<Scalar> scalar = scalar_named(name)) return *scalar;
  const std::optional<ir::Encoding> encoding = ir::encoding_named(name);
  return encoding ? std::optional(ir::encoded_element(*encoding)) : std::nullopt;
}

DType dtype_of(nb::handle written) {
  const nb::object dtype = as_numpy_dtype(written);
  if (!dtype.is_valid()) return *named_type(written);
  if (const std::optional<Scalar> scalar = scalar_of_dtype(dtype.ptr())) return *scalar;
  if (!dtype.attr("names").is_none() && nb::cast<int64_t>(dtype.attr("itemsize")) > 0) return DType(record_of(dtype));
  if (const std::optional<ir::Encoding> encoding = encoding_of_dtype(dtype)) return ir::encoded_element(*encoding);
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
  if (const std::optional<ir::Encoding> encoding = ir::encoding_of(type)) return numpy_dtype_of(*encoding);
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

std::optional<EncodedNumber> encoded_number(nb::handle value) {
  if (!is_instance(value, "numpy", "generic")) return std::nullopt;
  const std::optional<ir::Encoding> encoding = encoding_of_dtype(value.attr("dtype"));
  if (!encoding || std::holds_alternative<ir::TextFormat>(*encoding)) return std::nullopt;
  const bool is_time = std::holds_alternative<ir::TimeFormat>(*encoding);
  return EncodedNumber{*encoding, is_time ? value.attr("view")("int64") : value.attr("astype")("float32")};
}

std::optional<ArrayType> device_array_type(nb::handle value) {
  const std::optional<Imported> found = import_array(value, nullptr);
  if (!found) return std::nullopt;
  return found->array.type();
}

}  // namespace lanewise::bindings
