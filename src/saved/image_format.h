// Version 1 of an image, which is frozen as `format.h` is, and stores its choices by name too.
#pragma once

#include "saved/format.h"

namespace lanewise::saved::v1 {

#define STORED(...) \
  auto stored() { return std::tie(__VA_ARGS__); }

struct Relocation {
  int64_t offset;
  uint32_t target;
  STORED(offset, target)
};

struct StaticObject {
  std::string symbol, name, kind;
  int64_t bytes;
  int alignment;
  std::string contents;
  std::vector<Relocation> relocations;
  STORED(symbol, name, kind, bytes, alignment, contents, relocations)
};

struct Parameter {
  std::string name, type;
  int64_t bytes;
  int alignment;
  STORED(name, type, bytes, alignment)
};

struct Binding {
  std::string kind;
  uint32_t index;
  int64_t offset;
  std::string type;
  int unit;
  STORED(kind, index, offset, type, unit)
};

struct ImageKernel {
  std::string symbol, name;
  std::vector<Parameter> parameters;
  std::vector<Binding> bindings;
  uint32_t code_bytes, code_checksum;
  int architecture;
  STORED(symbol, name, parameters, bindings, code_bytes, code_checksum, architecture)
};

struct ImageContents {
  std::vector<ImageKernel> kernels;
  std::vector<StaticObject> objects;
  STORED(kernels, objects)
};

struct KernelCode {
  Module module;
  std::vector<uint32_t> callers;  ///< Of each site.
  STORED(module, callers)
};

#undef STORED

}  // namespace lanewise::saved::v1
