#pragma once

#include <array>
#include <string>
#include <string_view>

namespace lanewise {

using Uuid = std::array<unsigned char, 16>;

/// As nvidia-smi writes one, after a `kind` such as "GPU".
inline std::string uuid_text(std::string kind, const Uuid& bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (at == 0 || at == 4 || at == 6 || at == 8 || at == 10) kind += '-';
    kind += {kDigits[bytes[at] / 16], kDigits[bytes[at] % 16]};
  }
  return kind;
}

}  // namespace lanewise
