// The types that the code of CuPy's ElementwiseKernel and ReductionKernel sees.
#pragma once

#include <cuda_fp16.h>
#include <stddef.h>

/// A half that does its arithmetic as a float.
class float16 {
 public:
  float16() = default;
  template <class Number, class = decltype(static_cast<float>(Number()))>
  __device__ float16(Number value) : bits_(static_cast<_Float16>(value)) {}
  __device__ float16(__half value) : float16(__half2float(value)) {}
  __device__ operator float() const { return bits_; }

  __device__ float16& operator+=(float other) { return *this = *this + other; }
  __device__ float16& operator-=(float other) { return *this = *this - other; }
  __device__ float16& operator*=(float other) { return *this = *this * other; }
  __device__ float16& operator/=(float other) { return *this = *this / other; }

 private:
  _Float16 bits_;
};

/// Calls `visit(axis)` for each axis, from the last. With no loop, an array's fields can all stay in registers.
template <int kAxes>
struct CAxes {
  template <class Visit>
  __device__ static void each(const Visit& visit) {
    visit(kAxes - 1);
    CAxes<kAxes - 1>::each(visit);
  }
};
template <>
struct CAxes<0> {
  template <class Visit>
  __device__ static void each(const Visit&) {}
};

/// A position in a shape, in C order.
template <int kAxes>
struct CIndexer {
  static constexpr int ndim = kAxes;
  typedef ptrdiff_t Position[kAxes > 0 ? kAxes : 1];

  __device__ ptrdiff_t size() const {
    ptrdiff_t count = 1;
    CAxes<kAxes>::each([&](int axis) { count *= shape_[axis]; });
    return count;
  }
  __device__ void set(ptrdiff_t flat) {
    flat_ = flat;
    CAxes<kAxes>::each([&](int axis) {
      position_[axis] = axis == 0 ? flat : flat % shape_[axis];
      if (axis > 0) flat /= shape_[axis];
    });
  }
  __device__ const Position& get() const { return position_; }

  Position shape_, position_;
  ptrdiff_t flat_;
};

template <class Element, int kAxes, bool kIsDense>
struct CArray {
  static constexpr int ndim = kAxes;
  typedef ptrdiff_t Position[kAxes > 0 ? kAxes : 1];

  __device__ ptrdiff_t size() const { return indexer().size(); }
  __device__ const ptrdiff_t* shape() const { return shape_; }
  __device__ const ptrdiff_t* strides() const { return strides_; }

  __device__ Element& operator[](ptrdiff_t flat) const {
    CIndexer<kAxes> index = indexer();
    index.set(flat);
    return at(index);
  }
  template <class Integer, int kCount>
  __device__ Element& operator[](const Integer (&position)[kCount]) const {
    static_assert(kCount >= kAxes, "the array has more axes than the index");
    ptrdiff_t offset = 0;
    CAxes<kAxes>::each([&](int axis) { offset += position[axis] * (strides_[axis] / ptrdiff_t(sizeof(Element))); });
    return data_[offset];
  }
  __device__ Element& at(const CIndexer<kAxes>& index) const {
    return kIsDense ? data_[index.flat_] : (*this)[index.get()];
  }

  __device__ CIndexer<kAxes> indexer() const {
    CIndexer<kAxes> index = {};
    CAxes<kAxes>::each([&](int axis) { index.shape_[axis] = shape_[axis]; });
    return index;
  }

  Element* data_;
  Position shape_, strides_;
};
