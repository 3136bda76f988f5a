// The folder in which a command of lanewise's leaves its settings, and awaits this process's results.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace lanewise::cudart {

class ToolFolder {
 public:
  /// Absent if `path` is empty, is gone, or is another user's.
  static std::optional<ToolFolder> open(const std::string& path);

  /// Each is a file of its own. Absent if it is not set.
  std::optional<std::string> setting(std::string_view name) const;
  std::optional<uint64_t> number(std::string_view name) const;

  /// This process's file with that ending.
  std::filesystem::path own_file(std::string_view ending) const;
  /// Readers see the whole of it, or what was there before. Nothing happens if the command has ended.
  void publish(std::string_view ending, std::string_view contents) const;

 private:
  explicit ToolFolder(std::filesystem::path path);

  std::filesystem::path path_;
  int64_t start_ns_;
};

}  // namespace lanewise::cudart
