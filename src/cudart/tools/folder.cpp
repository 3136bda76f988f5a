#include "cudart/tools/folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <utility>

#include "runtime/backend.h"
#include "support/text.h"

namespace lanewise::cudart {

ToolFolder::ToolFolder(std::filesystem::path path) : path_(std::move(path)), start_ns_(runtime::now_ns()) {}

std::optional<ToolFolder> ToolFolder::open(const std::string& path) {
  struct stat status = {};
  if (path.empty() || stat(path.c_str(), &status) != 0 || status.st_uid != getuid()) return std::nullopt;
  return ToolFolder(path);
}

std::optional<std::string> ToolFolder::setting(std::string_view name) const {
  std::ifstream file(path_ / cat(name, ".setting"), std::ios::binary);
  return file ? std::optional(std::string(std::istreambuf_iterator<char>(file), {})) : std::nullopt;
}

std::optional<uint64_t> ToolFolder::number(std::string_view name) const {
  const std::optional<std::string> text = setting(name);
  return text ? std::optional<uint64_t>(std::strtoull(text->c_str(), nullptr, 10)) : std::nullopt;
}

std::filesystem::path ToolFolder::own_file(std::string_view ending) const {
  return path_ / cat(start_ns_, '-', getpid(), ending);
}

void ToolFolder::publish(std::string_view ending, std::string_view contents) const {
  const std::filesystem::path draft = own_file(".draft");
  std::ofstream file(draft, std::ios::binary);
  file << contents;
  file.close();
  std::error_code command_has_ended;
  if (file) std::filesystem::rename(draft, own_file(ending), command_has_ended);
}

}  // namespace lanewise::cudart
