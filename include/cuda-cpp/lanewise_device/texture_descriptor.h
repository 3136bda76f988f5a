/* What a cudaTextureObject_t or cudaSurfaceObject_t is the address of. The runtime fills it, and kernels read it. */
#pragma once

struct __lanewise_texture {
  /* The texel (x, y, z) starts x * texel_bytes + y * row_bytes + z * slice_bytes from here. A layer is a slice, and so
   * is each face of a cube map. */
  char* data;
  unsigned long long row_bytes, slice_bytes;
  int width, height, depth; /* Each is at least 1. */
  int texel_bytes;
  int channels;     /* 1, 2 or 4. */
  int channel_bits; /* 8, 16 or 32. */
  int channel_kind; /* A cudaChannelFormatKind. */

  /* The rest is zero for a surface. */
  int address_mode[3]; /* Each a cudaTextureAddressMode. Wrap and mirror come only with normalised coordinates. */
  int filter_mode;     /* A cudaTextureFilterMode. */
  int read_mode;       /* A cudaTextureReadMode. */
  int normalized_coordinates;
  float border_color[4];

  /* There is a descriptor for each level of a mipmap. They follow each other, and the object is the first. */
  int levels;
  int mipmap_filter_mode;
  float level_bias, min_level, max_level;
};
