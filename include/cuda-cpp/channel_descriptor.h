/* The format of a texel, from its type. */
#pragma once

#include "cuda_runtime_api.h"

#ifdef __cplusplus

namespace __lanewise_host {

inline cudaChannelFormatDesc channels(int count, int bits, cudaChannelFormatKind kind) {
  return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind);
}

template <class Number>
cudaChannelFormatDesc channels_of(int count) {
  const bool is_float = Number(0.5) != 0, is_signed = Number(-1) < Number(1);
  return channels(count, 8 * sizeof(Number),
                  is_float    ? cudaChannelFormatKindFloat
                  : is_signed ? cudaChannelFormatKindSigned
                              : cudaChannelFormatKindUnsigned);
}

template <class Texel>
auto format_of(int) -> decltype(Texel().x, cudaChannelFormatDesc()) {
  return channels_of<decltype(Texel().x)>(sizeof(Texel) / sizeof(Texel().x));
}
template <class Texel>
cudaChannelFormatDesc format_of(...) {
  return channels_of<Texel>(1);
}

}  // namespace __lanewise_host

template <class Texel>
cudaChannelFormatDesc cudaCreateChannelDesc() {
  return __lanewise_host::format_of<Texel>(0);
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return __lanewise_host::channels(1, 16, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return __lanewise_host::channels(2, 16, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return __lanewise_host::channels(4, 16, cudaChannelFormatKindFloat);
}

#endif
