#include "solvers/inputs.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::solvers {
namespace {

void require(bool holds, const auto&... message) {
  if (!holds) throw LaunchError(cat(message...));
}

void check_shape(std::string_view name, const Array& array, const Extents& shape) {
  if (array.shape() == shape) return;
  throw LaunchError(cat(name, " must have the shape ", to_string(shape), ", but has ", to_string(array.shape())));
}

void check_vector(std::string_view name, const Array& array) {
  if (array.ndim() != 1)
    throw LaunchError(cat(name, " must be a vector, but has the shape ", to_string(array.shape())));
}

void check_device(std::string_view name, const Array& array, Device device) {
  const std::optional<Device> own = array.device();
  if (own && *own != device) {
    throw LaunchError(cat(name, " is on ", own->filter(), ", but the solver runs on ", device.filter()));
  }
}

void check_reals(std::string_view name, const Array& array, const Array& b, Device device) {
  const DType& type = array.element();
  if (type != Scalar::Float32 && type != Scalar::Float64) {
    throw LaunchError(cat(name, " must hold float32 or float64, but holds ", to_string(type)));
  }
  if (type != b.element()) {
    throw LaunchError(cat(name, " holds ", to_string(type), " and b holds ", to_string(b.element()),
                          "\nhelp: convert one, so that they have the same type"));
  }
  check_device(name, array, device);
}

/// A negative index reads as a huge one.
template <class Index>
void check_indices(const CsrMatrix& a, int64_t rows, int64_t columns) {
  const auto reader = [](const Array& array) {
    return [first = array.data(), stride = array.geometry().strides[0]](uint64_t position) {
      Index index = 0;
      std::memcpy(&index, first + static_cast<int64_t>(position) * stride, sizeof(Index));
      return uint64_t{index};
    };
  };
  const auto start_of = reader(a.indptr), column_of = reader(a.indices);
  for (int64_t row = 0; row < rows; ++row) {
    require(start_of(row) <= start_of(row + 1), "A's indptr must not decrease or be negative, but does at row ", row);
  }
  const uint64_t end = start_of(rows);
  require(end <= static_cast<uint64_t>(a.data.size()), "A's indptr ends at ", end, ", but A has ", a.data.size(),
          " entries");
  for (uint64_t entry = start_of(0); entry < end; ++entry) {
    if (column_of(entry) < static_cast<uint64_t>(columns)) continue;
    throw LaunchError(cat("A's indices[", entry, "] is outside its ", columns, " columns"));
  }
}

/// So that kernels need no test for a negative index.
Array as_unsigned(const Array& indices) {
  return indices.view(indices.geometry().viewed_as(indices.element().size() == 4 ? Scalar::UInt32 : Scalar::UInt64));
}

}  // namespace

void check_sparse(const CsrMatrix& a, int64_t rows, int64_t columns) {
  check_vector("A's data", a.data);
  check_shape("A's indices", a.indices, a.data.shape());
  check_shape("A's indptr", a.indptr, {rows + 1});
  const DType& index = a.indices.element();
  if (index.record() != nullptr || !is_integer(index.scalar()) || index.size() < 4 || index != a.indptr.element()) {
    throw LaunchError(cat("A's indices and indptr must hold the same integers, of 32 or 64 bits, but hold ",
                          to_string(index), " and ", to_string(a.indptr.element())));
  }
  if (a.indices.device() || a.indptr.device()) return;
  index.size() == 4 ? check_indices<uint32_t>(a, rows, columns) : check_indices<uint64_t>(a, rows, columns);
}

void check_system(Device device, const Matrix& a, int64_t rows, const Array& b, const Options& options) {
  check_vector("b", b);
  const int64_t size = b.size();
  if (const auto* sparse = std::get_if<CsrMatrix>(&a)) {
    check_reals("A", sparse->data, b, device);
    check_device("A's indices", sparse->indices, device);
    check_device("A's indptr", sparse->indptr, device);
    require(sparse->indptr.size() == rows + 1, "A has ", sparse->indptr.size() - 1, " rows, but b has ", size,
            " elements");
    check_sparse(*sparse, rows, size);
  } else {
    check_reals("A", std::get<Array>(a), b, device);
    check_shape(cat("for a b of ", size, " elements, A"), std::get<Array>(a), {rows, size});
  }
  check_device("b", b, device);
  if (options.x0) {
    check_reals("x0", *options.x0, b, device);
    check_shape("x0", *options.x0, b.shape());
  }
  const auto is_tolerance = [](double value) { return std::isfinite(value) && value >= 0; };
  require(is_tolerance(options.rtol.value_or(0)), "rtol must be finite and not negative");
  require(is_tolerance(options.atol), "atol must be finite and not negative");
  require(options.maxiter.value_or(0) >= 0, "maxiter must not be negative");
}

Array resident(const Queue& queue, const Array& array) {
  const bool is_in_reach = array.device() || queue.device().info().backend == "cpu";
  if (is_in_reach && array.geometry().is_contiguous(Order::C) && array.type().unit >= array.element().size()) {
    return array;
  }
  Array copy = queue.empty(array.element(), array.shape());
  queue.copy(copy, array);
  return copy;
}

std::vector<Array> resident_parts(const Queue& queue, const Matrix& a) {
  const auto* sparse = std::get_if<CsrMatrix>(&a);
  if (sparse == nullptr) return {resident(queue, std::get<Array>(a))};
  return {resident(queue, sparse->data), as_unsigned(resident(queue, sparse->indices)),
          as_unsigned(resident(queue, sparse->indptr))};
}

}  // namespace lanewise::solvers
