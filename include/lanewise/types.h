// The types of the values that kernels take and hold.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace lanewise {

/// The size of a grid or a block, or a position in one.
struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  constexpr uint32_t operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  constexpr uint64_t count() const { return uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

inline constexpr int kWarpSize = 32;
inline constexpr int kMaxBlockThreads = 1024;

/// Complex numbers never reach the IR, which holds their two parts. `Buffer` exists only there: it names memory.
enum class Scalar : uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  Float32,
  Float64,
  Complex64,
  Complex128,
  Buffer,
};

constexpr bool is_signed(Scalar type) { return type >= Scalar::Int8 && type <= Scalar::Int64; }
constexpr bool is_unsigned(Scalar type) { return type >= Scalar::UInt8 && type <= Scalar::UInt64; }
constexpr bool is_integer(Scalar type) { return is_signed(type) || is_unsigned(type); }
constexpr bool is_float(Scalar type) { return type >= Scalar::Float16 && type <= Scalar::Float64; }
constexpr bool is_complex(Scalar type) { return type == Scalar::Complex64 || type == Scalar::Complex128; }

/// Bytes in memory.
constexpr int size_of(Scalar type) {
  constexpr int kSizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 8, 16, 8};
  return kSizes[static_cast<int>(type)];
}

/// The type of a complex number's parts; any other type itself.
constexpr Scalar part_of(Scalar type) {
  return type == Scalar::Complex64 ? Scalar::Float32 : type == Scalar::Complex128 ? Scalar::Float64 : type;
}

/// NumPy's name, such as "float32".
std::string_view name_of(Scalar type);
std::optional<Scalar> scalar_named(std::string_view name);

struct Record;

/// What an array holds: numbers or records.
class DType {
 public:
  DType(Scalar scalar = Scalar::Float64) : scalar_(scalar) {}  // NOLINT(google-explicit-constructor)
  explicit DType(Record record);

  /// Null for a number.
  const Record* record() const { return record_.get(); }
  /// For a record, the type of its raw bytes.
  Scalar scalar() const { return scalar_; }
  int64_t size() const;
  /// The alignment at which every number in an element is aligned, if its offset in the record allows.
  int alignment() const;
  bool operator==(const DType& other) const;

 private:
  Scalar scalar_;
  std::shared_ptr<const Record> record_;
};

struct Field {
  std::string name;
  DType type;
  int64_t offset = 0;
  std::vector<int64_t> shape;  ///< Empty unless the field is a C-ordered array.
  bool operator==(const Field&) const = default;
};

struct Record {
  std::vector<Field> fields;
  int64_t size = 0;
  bool operator==(const Record&) const = default;
};

enum class Order : uint8_t { C, Fortran, Any };

/// `Generic` is the space of a variable that may hold arrays of several spaces.
enum class Space : uint8_t { Global, Shared, Local, Constant, Generic };

struct ArrayType {
  DType element;
  int ndim = 1;
  Order order = Order::C;
  /// Offsets and strides count this many bytes: a power of two that divides the array's address, its strides and its
  /// element size. It is `element.alignment()` unless the array is unaligned.
  int unit = 1;
  Space space = Space::Global;
  bool operator==(const ArrayType&) const = default;
};

struct Type;

struct NoneType {
  bool operator==(const NoneType&) const = default;
};

struct TupleType {
  std::vector<Type> items;
  std::vector<std::string> names;  ///< One for each item of a named tuple, else empty.
  bool operator==(const TupleType& other) const;
};

/// The type of a kernel's argument.
struct Type : std::variant<NoneType, Scalar, ArrayType, TupleType> {
  using variant::variant;
};

/// As in a signature: "float32", "int64[:, ::1]", "(int32, bool)". Equal text means equal types.
std::string to_string(const Type& type);
std::string to_string(const DType& type);

/// The words that pass a value to a kernel, in order: none for None, one for a real number, two for a complex one,
/// those of each item for a tuple. An array has the address of its first element (`Buffer`), then its extents, then its
/// strides in units (all `Int64`).
std::vector<Scalar> flatten(const Type& type);

}  // namespace lanewise
