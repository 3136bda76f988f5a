"""`float32x4` and its like, also under CUDA C's names such as `float4`."""
# `make reference` writes this file with tools/write_declarations.py. Edit that.

from lanewise.cuda import _vector

int8x1: "_vector.Vector[_vector.Of1[int]]" = _vector.Vector("int8x1", "char1")
"""Makes a vector of 1 int8, which has .x."""
char1 = int8x1
"""Makes a vector of 1 int8, which has .x."""
int8x2: "_vector.Vector[_vector.Of2[int]]" = _vector.Vector("int8x2", "char2")
"""Makes a vector of 2 int8, which has .x, .y."""
char2 = int8x2
"""Makes a vector of 2 int8, which has .x, .y."""
int8x3: "_vector.Vector[_vector.Of3[int]]" = _vector.Vector("int8x3", "char3")
"""Makes a vector of 3 int8, which has .x, .y, .z."""
char3 = int8x3
"""Makes a vector of 3 int8, which has .x, .y, .z."""
int8x4: "_vector.Vector[_vector.Of4[int]]" = _vector.Vector("int8x4", "char4")
"""Makes a vector of 4 int8, which has .x, .y, .z, .w."""
char4 = int8x4
"""Makes a vector of 4 int8, which has .x, .y, .z, .w."""
int16x1: "_vector.Vector[_vector.Of1[int]]" = _vector.Vector("int16x1", "short1")
"""Makes a vector of 1 int16, which has .x."""
short1 = int16x1
"""Makes a vector of 1 int16, which has .x."""
int16x2: "_vector.Vector[_vector.Of2[int]]" = _vector.Vector("int16x2", "short2")
"""Makes a vector of 2 int16, which has .x, .y."""
short2 = int16x2
"""Makes a vector of 2 int16, which has .x, .y."""
int16x3: "_vector.Vector[_vector.Of3[int]]" = _vector.Vector("int16x3", "short3")
"""Makes a vector of 3 int16, which has .x, .y, .z."""
short3 = int16x3
"""Makes a vector of 3 int16, which has .x, .y, .z."""
int16x4: "_vector.Vector[_vector.Of4[int]]" = _vector.Vector("int16x4", "short4")
"""Makes a vector of 4 int16, which has .x, .y, .z, .w."""
short4 = int16x4
"""Makes a vector of 4 int16, which has .x, .y, .z, .w."""
int32x1: "_vector.Vector[_vector.Of1[int]]" = _vector.Vector("int32x1", "int1")
"""Makes a vector of 1 int32, which has .x."""
int1 = int32x1
"""Makes a vector of 1 int32, which has .x."""
int32x2: "_vector.Vector[_vector.Of2[int]]" = _vector.Vector("int32x2", "int2")
"""Makes a vector of 2 int32, which has .x, .y."""
int2 = int32x2
"""Makes a vector of 2 int32, which has .x, .y."""
int32x3: "_vector.Vector[_vector.Of3[int]]" = _vector.Vector("int32x3", "int3")
"""Makes a vector of 3 int32, which has .x, .y, .z."""
int3 = int32x3
"""Makes a vector of 3 int32, which has .x, .y, .z."""
int32x4: "_vector.Vector[_vector.Of4[int]]" = _vector.Vector("int32x4", "int4")
"""Makes a vector of 4 int32, which has .x, .y, .z, .w."""
int4 = int32x4
"""Makes a vector of 4 int32, which has .x, .y, .z, .w."""
int64x1: "_vector.Vector[_vector.Of1[int]]" = _vector.Vector("int64x1", "long1", "longlong1")
"""Makes a vector of 1 int64, which has .x."""
long1 = int64x1
"""Makes a vector of 1 int64, which has .x."""
longlong1 = int64x1
"""Makes a vector of 1 int64, which has .x."""
int64x2: "_vector.Vector[_vector.Of2[int]]" = _vector.Vector("int64x2", "long2", "longlong2")
"""Makes a vector of 2 int64, which has .x, .y."""
long2 = int64x2
"""Makes a vector of 2 int64, which has .x, .y."""
longlong2 = int64x2
"""Makes a vector of 2 int64, which has .x, .y."""
int64x3: "_vector.Vector[_vector.Of3[int]]" = _vector.Vector("int64x3", "long3", "longlong3")
"""Makes a vector of 3 int64, which has .x, .y, .z."""
long3 = int64x3
"""Makes a vector of 3 int64, which has .x, .y, .z."""
longlong3 = int64x3
"""Makes a vector of 3 int64, which has .x, .y, .z."""
int64x4: "_vector.Vector[_vector.Of4[int]]" = _vector.Vector("int64x4", "long4", "longlong4")
"""Makes a vector of 4 int64, which has .x, .y, .z, .w."""
long4 = int64x4
"""Makes a vector of 4 int64, which has .x, .y, .z, .w."""
longlong4 = int64x4
"""Makes a vector of 4 int64, which has .x, .y, .z, .w."""
uint8x1: "_vector.Vector[_vector.Of1[int]]" = _vector.Vector("uint8x1", "uchar1")
"""Makes a vector of 1 uint8, which has .x."""
uchar1 = uint8x1
"""Makes a vector of 1 uint8, which has .x."""
uint8x2: "_vector.Vector[_vector.Of2[int]]" = _vector.Vector("uint8x2", "uchar2")
"""Makes a vector of 2 uint8, which has .x, .y."""
uchar2 = uint8x2
"""Makes a vector of 2 uint8, which has .x, .y."""
uint8x3: "_vector.Vector[_vector.Of3[int]]" = _vector.Vector("uint8x3", "uchar3")
"""Makes a vector of 3 uint8, which has .x, .y, .z."""
uchar3 = uint8x3
"""Makes a vector of 3 uint8, which has .x, .y, .z."""
uint8x4: "_vector.Vector[_vector.Of4[int]]" = _vector.Vector("uint8x4", "uchar4")
"""Makes a vector of 4 uint8, which has .x, .y, .z, .w."""
uchar4 = uint8x4
"""Makes a vector of 4 uint8, which has .x, .y, .z, .w."""
uint16x1: "_vector.Vector[_vector.Of1[int]]" = _vector.Vector("uint16x1", "ushort1")
"""Makes a vector of 1 uint16, which has .x."""
ushort1 = uint16x1
"""Makes a vector of 1 uint16, which has .x."""
uint16x2: "_vector.Vector[_vector.Of2[int]]" = _vector.Vector("uint16x2", "ushort2")
"""Makes a vector of 2 uint16, which has .x, .y."""
ushort2 = uint16x2
"""Makes a vector of 2 uint16, which has .x, .y."""
uint16x3: "_vector.Vector[_vector.Of3[int]]" = _vector.Vector("uint16x3", "ushort3")
"""Makes a vector of 3 uint16, which has .x, .y, .z."""
ushort3 = uint16x3
"""Makes a vector of 3 uint16, which has .x, .y, .z."""
uint16x4: "_vector.Vector[_vector.Of4[int]]" = _vector.Vector("uint16x4", "ushort4")
"""Makes a vector of 4 uint16, which has .x, .y, .z, .w."""
ushort4 = uint16x4
"""Makes a vector of 4 uint16, which has .x, .y, .z, .w."""
uint32x1: "_vector.Vector[_vector.Of1[int]]" = _vector.Vector("uint32x1", "uint1")
"""Makes a vector of 1 uint32, which has .x."""
uint1 = uint32x1
"""Makes a vector of 1 uint32, which has .x."""
uint32x2: "_vector.Vector[_vector.Of2[int]]" = _vector.Vector("uint32x2", "uint2")
"""Makes a vector of 2 uint32, which has .x, .y."""
uint2 = uint32x2
"""Makes a vector of 2 uint32, which has .x, .y."""
uint32x3: "_vector.Vector[_vector.Of3[int]]" = _vector.Vector("uint32x3", "uint3")
"""Makes a vector of 3 uint32, which has .x, .y, .z."""
uint3 = uint32x3
"""Makes a vector of 3 uint32, which has .x, .y, .z."""
uint32x4: "_vector.Vector[_vector.Of4[int]]" = _vector.Vector("uint32x4", "uint4")
"""Makes a vector of 4 uint32, which has .x, .y, .z, .w."""
uint4 = uint32x4
"""Makes a vector of 4 uint32, which has .x, .y, .z, .w."""
uint64x1: "_vector.Vector[_vector.Of1[int]]" = _vector.Vector("uint64x1", "ulong1", "ulonglong1")
"""Makes a vector of 1 uint64, which has .x."""
ulong1 = uint64x1
"""Makes a vector of 1 uint64, which has .x."""
ulonglong1 = uint64x1
"""Makes a vector of 1 uint64, which has .x."""
uint64x2: "_vector.Vector[_vector.Of2[int]]" = _vector.Vector("uint64x2", "ulong2", "ulonglong2")
"""Makes a vector of 2 uint64, which has .x, .y."""
ulong2 = uint64x2
"""Makes a vector of 2 uint64, which has .x, .y."""
ulonglong2 = uint64x2
"""Makes a vector of 2 uint64, which has .x, .y."""
uint64x3: "_vector.Vector[_vector.Of3[int]]" = _vector.Vector("uint64x3", "ulong3", "ulonglong3")
"""Makes a vector of 3 uint64, which has .x, .y, .z."""
ulong3 = uint64x3
"""Makes a vector of 3 uint64, which has .x, .y, .z."""
ulonglong3 = uint64x3
"""Makes a vector of 3 uint64, which has .x, .y, .z."""
uint64x4: "_vector.Vector[_vector.Of4[int]]" = _vector.Vector("uint64x4", "ulong4", "ulonglong4")
"""Makes a vector of 4 uint64, which has .x, .y, .z, .w."""
ulong4 = uint64x4
"""Makes a vector of 4 uint64, which has .x, .y, .z, .w."""
ulonglong4 = uint64x4
"""Makes a vector of 4 uint64, which has .x, .y, .z, .w."""
float32x1: "_vector.Vector[_vector.Of1[float]]" = _vector.Vector("float32x1", "float1")
"""Makes a vector of 1 float32, which has .x."""
float1 = float32x1
"""Makes a vector of 1 float32, which has .x."""
float32x2: "_vector.Vector[_vector.Of2[float]]" = _vector.Vector("float32x2", "float2")
"""Makes a vector of 2 float32, which has .x, .y."""
float2 = float32x2
"""Makes a vector of 2 float32, which has .x, .y."""
float32x3: "_vector.Vector[_vector.Of3[float]]" = _vector.Vector("float32x3", "float3")
"""Makes a vector of 3 float32, which has .x, .y, .z."""
float3 = float32x3
"""Makes a vector of 3 float32, which has .x, .y, .z."""
float32x4: "_vector.Vector[_vector.Of4[float]]" = _vector.Vector("float32x4", "float4")
"""Makes a vector of 4 float32, which has .x, .y, .z, .w."""
float4 = float32x4
"""Makes a vector of 4 float32, which has .x, .y, .z, .w."""
float64x1: "_vector.Vector[_vector.Of1[float]]" = _vector.Vector("float64x1", "double1")
"""Makes a vector of 1 float64, which has .x."""
double1 = float64x1
"""Makes a vector of 1 float64, which has .x."""
float64x2: "_vector.Vector[_vector.Of2[float]]" = _vector.Vector("float64x2", "double2")
"""Makes a vector of 2 float64, which has .x, .y."""
double2 = float64x2
"""Makes a vector of 2 float64, which has .x, .y."""
float64x3: "_vector.Vector[_vector.Of3[float]]" = _vector.Vector("float64x3", "double3")
"""Makes a vector of 3 float64, which has .x, .y, .z."""
double3 = float64x3
"""Makes a vector of 3 float64, which has .x, .y, .z."""
float64x4: "_vector.Vector[_vector.Of4[float]]" = _vector.Vector("float64x4", "double4")
"""Makes a vector of 4 float64, which has .x, .y, .z, .w."""
double4 = float64x4
"""Makes a vector of 4 float64, which has .x, .y, .z, .w."""
