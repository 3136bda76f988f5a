// Texture fetches, and reads and writes of surfaces.
#pragma once

#include "../texture_types.h"
#include "maths.h"
#include "texture_descriptor.h"

namespace __lanewise {

using Texture = __lanewise_texture;
__device__ inline const Texture& texture_of(unsigned long long object) {
  return *reinterpret_cast<const Texture*>(object & -alignof(Texture));  // This spares each read a test.
}

template <class Vector>
__device__ decltype(Vector::x) channel_of(int);
template <class Number>
__device__ Number channel_of(long);

/// What a fetch of `Result` gives. As in the hardware, each channel is 32 bits, which the caller takes as it likes.
template <class Result>
struct Texel {
  using Channel = decltype(channel_of<Result>(0));
  static constexpr int kChannels = sizeof(Result) / sizeof(Channel);
  static constexpr bool kIsFloat = __is_same(Channel, float);
  static_assert(sizeof(Channel) <= 4 && kChannels != 3, "a texture has 1, 2 or 4 channels of at most 32 bits");

  __device__ Result result() const {
    if constexpr (kChannels == 1) return Result{channel(0)};
    if constexpr (kChannels == 2) return Result{channel(0), channel(1)};
    if constexpr (kChannels == 4) return Result{channel(0), channel(1), channel(2), channel(3)};
  }
  __device__ Channel channel(int k) const { return kIsFloat ? Channel(real(k)) : Channel(words[k]); }
  __device__ float real(int k) const { return __builtin_bit_cast(float, words[k]); }
  __device__ void add(const Texel& other, float weight) {
    unrolled<kChannels>([&](int k) { words[k] = __builtin_bit_cast(unsigned, fmaf(weight, other.real(k), real(k))); });
  }

  unsigned words[kChannels];
};

__device__ inline unsigned read_channel(const Texture& texture, const char* texel, int k) {
  if (k >= texture.channels) return 0;
  if (texture.channel_bits == 32) return reinterpret_cast<const unsigned*>(texel)[k];
  const bool is_byte = texture.channel_bits == 8, is_signed = texture.channel_kind == cudaChannelFormatKindSigned;
  const unsigned short bits =
      is_byte ? reinterpret_cast<const unsigned char*>(texel)[k] : reinterpret_cast<const unsigned short*>(texel)[k];
  if (texture.channel_kind == cudaChannelFormatKindFloat) {
    return __builtin_bit_cast(unsigned, float(__lanewise_op<_Float16>("bitcast", bits)));
  }
  const int value = !is_signed ? bits : is_byte ? static_cast<signed char>(bits) : static_cast<short>(bits);
  if (texture.read_mode != cudaReadModeNormalizedFloat) return value;
  return __builtin_bit_cast(unsigned, fmaxf(value / float((is_byte ? 0xff : 0xffff) >> int{is_signed}), -1));
}

/// Where a coordinate falls among the texels of one axis.
class Axis {
 public:
  __device__ Axis(float x, int extent, int mode, bool is_normalised, bool is_filtered) : extent_(extent), mode_(mode) {
    if (mode == cudaAddressModeWrap) x -= floorf(x);
    if (mode == cudaAddressModeMirror) x -= 2 * floorf(x / 2);
    if (is_normalised) x = __lanewise_op<float>("mul_rn", x, float(extent));
    x = x != x ? 0 : fminf(fmaxf(x, -2), 0x1p30F);
    if (is_filtered) x -= 0.5F;
    first_ = floorf(x);
    fraction_ = is_filtered ? floorf((x - floorf(x)) * 256 + 0.5F) / 256 : 0;  // The hardware keeps eight bits.
  }

  /// The index of the first texel or the next, or -1 for the border.
  __device__ int index(bool next) const {
    int k = first_ + next;
    if (mode_ == cudaAddressModeBorder) return unsigned(k) < unsigned(extent_) ? k : -1;
    if (mode_ == cudaAddressModeWrap) k = k < 0 ? k + extent_ : k >= extent_ ? k - extent_ : k;
    if (mode_ == cudaAddressModeMirror) k = k >= extent_ ? 2 * extent_ - 1 - k : k;
    return __lanewise_op<int>("min", __lanewise_op<int>("max", k, 0), extent_ - 1);
  }
  __device__ float weight(bool next) const { return next ? fraction_ : 1 - fraction_; }

 private:
  int extent_, mode_, first_;
  float fraction_;
};

/// `kAxes` coordinates within a slice.
template <int kAxes>
struct Place {
  float x, y, z;
  int slice;
  bool is_face;
};
__device__ inline Place<1> place(float x, int layer = 0) { return {x, 0, 0, layer, false}; }
__device__ inline Place<2> place(float x, float y, int layer = 0) { return {x, y, 0, layer, false}; }
__device__ inline Place<3> place(float x, float y, float z) { return {x, y, z, 0, false}; }

/// Where a direction meets a cube map.
__device__ inline Place<2> face(float x, float y, float z, int layer = 0) {
  const bool on_z = fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y), on_y = !on_z && fabsf(y) >= fabsf(x);
  const float major = on_z ? z : on_y ? y : x, sign = major < 0 ? -1 : 1;
  const float s = on_z ? sign * x : on_y ? x : -sign * z, t = on_y ? sign * z : -y;
  const int side = (on_z ? 4 : on_y ? 2 : 0) + (major < 0);
  return {(s / fabsf(major) + 1) / 2, (t / fabsf(major) + 1) / 2, 0, 6 * layer + side, true};
}

template <class Result>
__device__ Texel<Result> read_texel(const Texture& texture, int x, int y, int z) {
  Texel<Result> texel;
  const char* at = texture.data + (0LL + x) * texture.texel_bytes + y * texture.row_bytes + z * texture.slice_bytes;
  unrolled<texel.kChannels>([&](int k) {
    texel.words[k] =
        (x | y | z) < 0 ? __builtin_bit_cast(unsigned, texture.border_color[k]) : read_channel(texture, at, k);
  });
  return texel;
}

template <class Result, int kAxes>
__device__ Texel<Result> sample(const Texture& texture, Place<kAxes> at) {
  const bool is_filtered = Texel<Result>::kIsFloat && texture.filter_mode == cudaFilterModeLinear;
  const auto axis = [&](int k, float coordinate, int extent) {
    return Axis(coordinate, extent, at.is_face ? cudaAddressModeClamp : texture.address_mode[k],
                at.is_face || texture.normalized_coordinates, is_filtered);
  };
  const Axis x = axis(0, at.x, texture.width), y = axis(1, at.y, texture.height), z = axis(2, at.z, texture.depth);
  const int slice = at.slice < 0 ? 0 : at.slice < texture.depth ? at.slice : texture.depth - 1;
  Texel<Result> sum = {};
  // The hardware reads a line as a plane at y = 0, so half of what it filters may be the border above.
  const bool has_rows = kAxes > 1 || texture.address_mode[1] == cudaAddressModeBorder;
  for (int corner = 0; corner < (!is_filtered ? 1 : kAxes == 3 ? 8 : has_rows ? 4 : 2); ++corner) {
    const float weight =
        x.weight(corner & 1) * (has_rows ? y.weight(corner & 2) : 1) * (kAxes > 2 ? z.weight(corner & 4) : 1);
    if (is_filtered && weight == 0) continue;
    const Texel<Result> texel = read_texel<Result>(texture, x.index(corner & 1), has_rows ? y.index(corner & 2) : 0,
                                                   kAxes > 2 ? z.index(corner & 4) : slice);
    if (!is_filtered) sum = texel;
    if (is_filtered) sum.add(texel, weight);
  }
  return sum;
}

template <class Result, int kAxes>
__device__ Texel<Result> sample(const Texture& texture, Place<kAxes> at, float level) {
  level = fminf(fmaxf(level + texture.level_bias, texture.min_level), texture.max_level);
  level = fmaxf(fminf(level, texture.levels - 1), 0);
  const bool is_blended = Texel<Result>::kIsFloat && texture.mipmap_filter_mode == cudaFilterModeLinear;
  const int first = is_blended ? level : level + 0.5F;
  const float fraction = is_blended ? floorf((level - first) * 256) / 256 : 0;
  Texel<Result> sum = {};
  for (int k = 0; k <= (fraction != 0); ++k) {
    const Texel<Result> texel = sample<Result>((&texture)[first + k], at);
    if (is_blended) {
      sum.add(texel, k == 0 ? 1 - fraction : fraction);
    } else {
      sum = texel;
    }
  }
  return sum;
}

/// The level at which the longer of two steps spans one texel.
__device__ inline float level_for(const Texture& texture, float4 across, float4 down) {
  const auto texels = [&](float4 step) {
    return hypotf(hypotf(step.x * texture.width, step.y * texture.height), step.z * texture.depth);
  };
  return log2f(fmaxf(texels(across), texels(down)));
}
__device__ inline float4 step(float x) { return {x, 0, 0, 0}; }
__device__ inline float4 step(float2 v) { return {v.x, v.y, 0, 0}; }
__device__ inline float4 step(float4 v) { return v; }

template <class Result>
__device__ Texel<Result> fetch(const Texture& texture, int x) {
  Texel<Result> texel = {};
  if (unsigned(x) < unsigned(texture.width)) {
    const char* at = texture.data + (0LL + x) * texture.texel_bytes;
    unrolled<texel.kChannels>([&](int k) { texel.words[k] = read_channel(texture, at, k); });
  }
  return texel;
}

/// One channel of each of the four texels that a filter would blend, anticlockwise from the lower left.
template <class Result>
__device__ Texel<Result> gather(const Texture& texture, float s, float t, int channel) {
  const Axis x(s, texture.width, texture.address_mode[0], texture.normalized_coordinates, true);
  const Axis y(t, texture.height, texture.address_mode[1], texture.normalized_coordinates, true);
  Texel<Result> texel;
  unrolled<4>([&](int k) {
    const int column = x.index(k == 1 || k == 2), row = y.index(k < 2);
    texel.words[k] =
        (column | row) < 0
            ? __builtin_bit_cast(unsigned, texture.border_color[channel])
            : read_channel(texture, texture.data + column * texture.texel_bytes + row * texture.row_bytes, channel);
  });
  return texel;
}

/// The texel of a surface, which is null if it lies outside and the mode lets that pass. `x` counts bytes.
template <class Type>
__device__ Type* on_surface(const Texture& surface, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
  const auto within = [](int k, int last) { return k < 0 ? 0 : k > last ? last : k; };
  const int column = within(x, surface.width * surface.texel_bytes - int{sizeof(Type)});
  const int row = within(y, surface.height - 1), slice = within(z, surface.depth - 1);
  if (mode != cudaBoundaryModeClamp && (column != x || row != y || slice != z)) {
    if (mode == cudaBoundaryModeTrap) __lanewise_raise(700, "a surface was accessed outside its bounds");
    return nullptr;
  }
  return reinterpret_cast<Type*>(surface.data + column + row * surface.row_bytes + slice * surface.slice_bytes);
}

}  // namespace __lanewise

#define __LANEWISE_LIST(...) __VA_ARGS__
// Each fetch has a form that returns the result, and one that stores it.
#define __LANEWISE_FETCH(name, parameters, ...)                                              \
  template <class Result>                                                                    \
  __device__ Result name(cudaTextureObject_t object, __LANEWISE_LIST parameters) {           \
    const __lanewise_texture& texture = __lanewise::texture_of(object);                      \
    return __VA_ARGS__.result();                                                             \
  }                                                                                          \
  template <class Result, class... Arguments>                                                \
  __device__ void name(Result* result, cudaTextureObject_t object, Arguments... arguments) { \
    *result = name<Result>(object, arguments...);                                            \
  }
#define __LANEWISE_LEVELS(name, parameters, at)                                           \
  __LANEWISE_FETCH(name, parameters, __lanewise::sample<Result>(texture, __lanewise::at)) \
  __LANEWISE_FETCH(name##Lod, (__LANEWISE_LIST parameters, float level),                  \
                   __lanewise::sample<Result>(texture, __lanewise::at, level))
#define __LANEWISE_FLAT(name, parameters, at, vector)                       \
  __LANEWISE_LEVELS(name, parameters, at)                                   \
  __LANEWISE_FETCH(                                                         \
      name##Grad, (__LANEWISE_LIST parameters, vector across, vector down), \
      __lanewise::sample<Result>(texture, __lanewise::at,                   \
                                 __lanewise::level_for(texture, __lanewise::step(across), __lanewise::step(down))))
__LANEWISE_FLAT(tex1D, (float x), place(x), float)
__LANEWISE_FLAT(tex2D, (float x, float y), place(x, y), float2)
__LANEWISE_FLAT(tex3D, (float x, float y, float z), place(x, y, z), float4)
__LANEWISE_FLAT(tex1DLayered, (float x, int layer), place(x, layer), float)
__LANEWISE_FLAT(tex2DLayered, (float x, float y, int layer), place(x, y, layer), float2)
__LANEWISE_LEVELS(texCubemap, (float x, float y, float z), face(x, y, z))
__LANEWISE_LEVELS(texCubemapLayered, (float x, float y, float z, int layer), face(x, y, z, layer))
__LANEWISE_FETCH(tex1Dfetch, (int x), __lanewise::fetch<Result>(texture, x))
__LANEWISE_FETCH(tex2Dgather, (float x, float y, int channel = 0), __lanewise::gather<Result>(texture, x, y, channel))

#define __LANEWISE_SURFACE(name, parameters, ...)                                                     \
  template <class Type>                                                                               \
  __device__ Type name##read(cudaSurfaceObject_t object, __LANEWISE_LIST parameters,                  \
                             cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                   \
    const Type* at = __lanewise::on_surface<Type>(__lanewise::texture_of(object), __VA_ARGS__, mode); \
    return at != nullptr ? *at : Type();                                                              \
  }                                                                                                   \
  template <class Type, class... Arguments>                                                           \
  __device__ void name##read(Type* result, cudaSurfaceObject_t object, Arguments... arguments) {      \
    *result = name##read<Type>(object, arguments...);                                                 \
  }                                                                                                   \
  template <class Type>                                                                               \
  __device__ void name##write(Type value, cudaSurfaceObject_t object, __LANEWISE_LIST parameters,     \
                              cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                  \
    Type* at = __lanewise::on_surface<Type>(__lanewise::texture_of(object), __VA_ARGS__, mode);       \
    if (at != nullptr) *at = value;                                                                   \
  }
__LANEWISE_SURFACE(surf1D, (int x), x, 0, 0)
__LANEWISE_SURFACE(surf2D, (int x, int y), x, y, 0)
__LANEWISE_SURFACE(surf3D, (int x, int y, int z), x, y, z)
__LANEWISE_SURFACE(surf1DLayered, (int x, int layer), x, 0, layer)
__LANEWISE_SURFACE(surf2DLayered, (int x, int y, int layer), x, y, layer)
__LANEWISE_SURFACE(surfCubemap, (int x, int y, int face), x, y, face)
__LANEWISE_SURFACE(surfCubemapLayered, (int x, int y, int layer_face), x, y, layer_face)
#undef __LANEWISE_SURFACE
#undef __LANEWISE_FLAT
#undef __LANEWISE_LEVELS
#undef __LANEWISE_FETCH
#undef __LANEWISE_LIST
