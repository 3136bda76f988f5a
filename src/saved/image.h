// The device code inside a CUDA C++ program. Every later release must run the programs that this one builds.
//
// A frame as in `file.h`, around the table of contents of `image_format.h`. Each kernel's code follows with a checksum
// of its own, so a program decodes only the kernels that it launches.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ir/image.h"

namespace lanewise::saved {

/// Throws `Error` rather than write what `decode_image` would refuse.
std::string encode_image(const ir::Image& image);

/// Throws `Error`, which starts with `origin`, unless `contents` are sound and their modules safe to compile.
ir::Image decode_image(std::string_view contents, std::string_view origin);

/// An image that is decoded on demand, from bytes that outlive it. It throws as `decode_image` does.
class StoredImage {
 public:
  StoredImage(std::string_view contents, std::string origin);
  /// Where only its start is known, as in an executable.
  static StoredImage at(const char* start, std::string origin);

  std::string_view bytes() const { return {start_, bytes_}; }
  /// Everything but the kernels' modules.
  const ir::Image& outline() const { return outline_; }
  /// Of `outline().kernels[kernel]`.
  ir::Module module(size_t kernel) const;

 private:
  struct Code {
    std::string_view bytes;
    uint32_t checksum;
  };

  StoredImage(const char* start, size_t most_bytes, std::string origin);

  std::string origin_;
  ir::Image outline_;
  std::vector<Code> code_;
  const char* start_;
  size_t bytes_ = 0;
};

}  // namespace lanewise::saved
