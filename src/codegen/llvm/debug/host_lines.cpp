#include "codegen/llvm/debug/host_lines.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

#include <map>
#include <memory>
#include <mutex>

namespace lanewise::cpu {
namespace {

struct LineTables {
  llvm::object::OwningBinary<llvm::object::ObjectFile> file;
  std::unique_ptr<llvm::DWARFContext> dwarf;
};

LineTables read_line_tables(const std::string& binary) {
  auto file = llvm::object::ObjectFile::createObjectFile(binary);
  if (!file) {
    llvm::consumeError(file.takeError());
    return {};
  }
  auto dwarf = llvm::DWARFContext::create(*file->getBinary(), llvm::DWARFContext::ProcessDebugRelocations::Process,
                                          nullptr, "", llvm::consumeError, llvm::consumeError);
  return {std::move(*file), std::move(dwarf)};
}

}  // namespace

std::vector<HostLine> host_lines(const std::string& binary, uint64_t offset) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, LineTables>;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = known.try_emplace(binary);
  if (is_new) entry->second = read_line_tables(binary);
  if (!entry->second.dwarf) return {};
  using Path = llvm::DILineInfoSpecifier::FileLineInfoKind;
  const auto frames = [&](Path path) { return entry->second.dwarf->getInliningInfoForAddress({offset}, {path}); };
  const llvm::DIInliningInfo given = frames(Path::RelativeFilePath), absolute = frames(Path::AbsoluteFilePath);
  std::vector<HostLine> lines;
  for (uint32_t k = 0; k < given.getNumberOfFrames(); ++k) {
    const llvm::DILineInfo& frame = given.getFrame(k);
    if (frame.Line != 0) lines.push_back({frame.FileName, absolute.getFrame(k).FileName, static_cast<int>(frame.Line)});
  }
  return lines;
}

}  // namespace lanewise::cpu
