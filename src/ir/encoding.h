// Element types that are none of the IR's scalars, but an encoding on top of them: narrow floats, dates and text.
//
// As in C's `struct bfloat16 { uint16_t bits; }`, such an element is a record of one field, and such an argument a
// tuple of one item. The field or item is called `<NAME>`, with NumPy's name for the type. So the runtime, the passes,
// the generators and saved files carry them unchanged, and only front ends and bindings ask what they mean.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "lanewise/types.h"

namespace lanewise::ir {

/// A float32 holds each of their values exactly.
enum class NarrowFloat : uint8_t {
  BFloat16,
  E4M3,  ///< It has no infinity.
  E5M2,
  E8M0,  ///< A power of two or NaN, with no sign and no zero.
};

/// From the coarsest to the finest. `Generic` takes on the unit of whatever it meets.
enum class TimeUnit : uint8_t {
  Generic,
  Years,
  Months,
  Weeks,
  Days,
  Hours,
  Minutes,
  Seconds,
  Milliseconds,
  Microseconds,
  Nanoseconds,
  Picoseconds,
  Femtoseconds,
  Attoseconds,
};

/// An int64 that counts units, since 1970 if it is a date. The lowest int64 is NaT.
struct TimeFormat {
  bool is_date;
  TimeUnit unit;
  bool operator==(const TimeFormat&) const = default;
};

/// Bytes or code points, padded with zeros.
struct TextFormat {
  bool is_bytes;
  int64_t length;
  bool operator==(const TextFormat&) const = default;
};

using Encoding = std::variant<NarrowFloat, TimeFormat, TextFormat>;

/// Such as "bfloat16", "datetime64[D]" or "U12".
std::string encoding_name(const Encoding& encoding);
std::optional<Encoding> encoding_named(std::string_view name);

DType encoded_element(const Encoding& encoding);
/// A narrow float is passed as the float32 of its value, a time as its count, and text as a tuple of its units.
TupleType encoded_argument(const Encoding& encoding);

std::optional<Encoding> encoding_of(const DType& element);
std::optional<Encoding> encoding_of(const TupleType& argument);

/// numba's `CPointer` is passed in the same manner: as all the memory that it may reach, and its index in that.
TupleType pointer_argument(const DType& element);
/// Null unless `argument` is a pointer.
const ArrayType* memory_of_pointer(const TupleType& argument);

/// Null for a number, and for an encoding.
inline const Record* plain_record(const DType& element) { return encoding_of(element) ? nullptr : element.record(); }

}  // namespace lanewise::ir
