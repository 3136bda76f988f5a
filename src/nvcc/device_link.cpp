#include "nvcc/device_link.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Compression.h>

#include <algorithm>
#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <cstring>
#include <sstream>

#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::nvcc {

void serialize(auto& archive, Snapshot::File& file) { archive(file.path, file.contents, file.same_as); }

void serialize(auto& archive, RelocatableUnit& unit) {
  archive(unit.snapshot.arguments, unit.snapshot.folder, unit.snapshot.files, unit.options.fast_math,
          unit.options.fuses_products);
}

namespace {

namespace zlib = llvm::compression::zlib;

/// Clang's code for a relocatable object puts the device code here, and calls a function whose name starts so.
constexpr std::string_view kSection = "__nv_relfatbin", kRegistration = "__cudaRegisterLinkedBinary";
/// Then come the sizes before and after compression.
constexpr std::string_view kUnitMark = "lanewise " LANEWISE_VERSION " device sources\n";

template <class Value>
Value checked(llvm::Expected<Value> result, const std::string& name) {
  if (!result) throw Error(cat("cannot read ", name, ": ", llvm::toString(result.takeError())));
  return std::move(*result);
}

/// Takes the first unit off `bytes`.
RelocatableUnit unpack(std::string_view& bytes, const std::string& name) {
  uint32_t sizes[2] = {};
  const size_t start = kUnitMark.size() + sizeof sizes;
  if (!bytes.starts_with(kUnitMark) || bytes.size() < start)
    throw Error(cat(name, " was not compiled by this version of lanewise-nvcc; compile it again"));
  std::memcpy(sizes, &bytes[kUnitMark.size()], sizeof sizes);
  const std::string_view packed = bytes.substr(start, sizes[1]);
  llvm::SmallVector<uint8_t> plain;
  if (llvm::errorToBool(zlib::decompress(llvm::arrayRefFromStringRef(packed), plain, sizes[0])))
    throw Error(cat("the device code in ", name, " is damaged; compile it again"));
  bytes.remove_prefix(start + packed.size());
  std::istringstream stream(llvm::toStringRef(plain).str());
  RelocatableUnit unit;
  cereal::BinaryInputArchive{stream}(unit);
  return unit;
}

std::string c_literal(const std::string& bytes) {
  std::string text = "\"";
  for (const unsigned char byte : bytes) {
    text += '\\';
    for (const int shift : {6, 3, 0}) text += static_cast<char>('0' + (byte >> shift & 7));
  }
  return text + '"';
}

}  // namespace

std::string pack(const RelocatableUnit& unit) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(unit);
  llvm::SmallVector<uint8_t> packed;
  zlib::compress(llvm::arrayRefFromStringRef(stream.view()), packed, zlib::BestSpeedCompression);
  const uint32_t sizes[2] = {static_cast<uint32_t>(stream.view().size()), static_cast<uint32_t>(packed.size())};
  return cat(kUnitMark, std::string_view(reinterpret_cast<const char*>(sizes), sizeof sizes),
             llvm::toStringRef(packed).str());
}

void DeviceLink::add(const std::string& path) {
  const auto file = llvm::MemoryBuffer::getFile(path, false, false);
  if (!file) throw Error(cat("cannot read ", path, ": ", file.getError().message()));
  if (llvm::identify_magic((*file)->getBuffer()) != llvm::file_magic::archive)
    return add_object((*file)->getBuffer(), path);
  const auto archive = checked(llvm::object::Archive::create(**file), path);
  std::vector<llvm::object::Archive::Child> members;
  llvm::Error error = llvm::Error::success();
  for (const auto& member : archive->children(error)) members.push_back(member);
  if (error) throw Error(cat("cannot read ", path, ": ", llvm::toString(std::move(error))));
  for (const auto& member : members)
    add_object(checked(member.getBuffer(), path), cat(path, '(', checked(member.getName(), path).str(), ')'));
}

void DeviceLink::add_object(std::string_view contents, const std::string& name) {
  if (llvm::identify_magic(contents) != llvm::file_magic::elf_relocatable) return;
  const auto object = checked(llvm::object::ObjectFile::createObjectFile({contents, name}), name);
  bool is_new = false;
  for (const llvm::object::SymbolRef& symbol : object->symbols()) {
    const llvm::StringRef text = checked(symbol.getName(), name);
    if (!text.starts_with(kRegistration) ||
        !std::ranges::all_of(text, [](char c) { return c == '_' || llvm::isAlnum(c); }))
      continue;
    if ((checked(symbol.getFlags(), name) & llvm::object::SymbolRef::SF_Undefined) == 0) {
      defined_.insert(text.str());
    } else {
      is_new |= wanted_.insert(text.str()).second;
    }
  }
  if (!is_new) return;
  for (const llvm::object::SectionRef& section : object->sections()) {
    if (checked(section.getName(), name) != llvm::StringRef(kSection)) continue;
    // `ld -r` joins the sections of several objects, with zeros between them.
    for (std::string_view bytes = checked(section.getContents(), name); !bytes.empty();) {
      units_.push_back(unpack(bytes, name));
      bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
    }
  }
}

bool DeviceLink::is_needed() const { return !std::ranges::includes(defined_, wanted_); }

ir::Image DeviceLink::lower() const {
  if (units_.empty()) return {};
  // Functions are inlined from one unit into another, so a liberty is taken only if all allow it.
  frontend::cuda::LoweringOptions options = units_[0].options;
  std::vector<clang::ASTContext*> trees;
  for (const RelocatableUnit& unit : units_) {
    trees.push_back(parse_device_code(unit.snapshot));
    options.fast_math &= unit.options.fast_math;
    options.fuses_products &= unit.options.fuses_products;
  }
  ir::Image image = frontend::cuda::lower(trees, options);
  frontend::cuda::add_debug_builds(image, trees, options);
  return image;
}

std::string DeviceLink::registration(const std::string& encoded_image) const {
  std::string source = cat("_Alignas(8) static const char image[] = ", c_literal(encoded_image), R"(;
static const struct { int magic, version; const void *image, *unused; } wrapper = {0x466243b1, 1, image, 0};
void** __cudaRegisterFatBinary(const void*);
void __cudaRegisterFatBinaryEnd(void**), __cudaUnregisterFatBinary(void**);
int atexit(void (*)(void));
static void** handle;
static void unregister(void) { __cudaUnregisterFatBinary(handle); }
static void add(void (*register_symbols)(void**)) {
  if (!handle) handle = __cudaRegisterFatBinary(&wrapper), atexit(unregister);
  register_symbols(handle);
  __cudaRegisterFatBinaryEnd(handle);
}
)");
  // A library may hold a link of its own objects. The program's link has them too, and comes first.
  for (const std::string& name : wanted_)
    source += cat("__attribute__((weak, visibility(\"hidden\"))) void ", name, "(void (*f)(void**)) { add(f); }\n");
  return source;
}

}  // namespace lanewise::nvcc
