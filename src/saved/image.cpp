#include "saved/image.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "lanewise/device.h"
#include "lanewise/error.h"
#include "saved/archive.h"
#include "saved/conversion.h"
#include "saved/frame.h"
#include "saved/image_format.h"
#include "saved/validation.h"
#include "support/large_stack.h"
#include "support/text.h"

namespace lanewise::saved {
namespace {

constexpr std::string_view kImageMagic = "\x89LWI\r\n\x1A\n";
constexpr uint32_t kImageVersion = 1;

/// In the order of their enumerations.
constexpr std::array<std::string_view, 3> kObjectKinds = {"device", "constant", "managed"};
constexpr std::array<std::string_view, 5> kBindingKinds = {"number", "pointer", "object", "memory", "copy"};

template <class Kind>
Kind kind_named(const auto& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) refuse_name(name);
  return static_cast<Kind>(found - names.begin());
}

bool is_alignment(int bytes) { return bytes > 0 && std::has_single_bit(static_cast<unsigned>(bytes)); }

v1::StaticObject freeze_object(const ir::StaticObject& object) {
  const auto& [symbol, name, kind, bytes, alignment, contents, relocations] = object;
  v1::StaticObject frozen = {symbol, name, cat(kObjectKinds[static_cast<size_t>(kind)]), bytes, alignment, contents};
  for (const auto& [offset, target] : relocations) frozen.relocations.push_back({offset, target});
  return frozen;
}

ir::StaticObject thaw_object(v1::StaticObject frozen, size_t object_count) {
  auto& [symbol, name, kind, bytes, alignment, contents, relocations] = frozen;
  if (bytes < std::ssize(contents) || bytes >= ir::kAllMemoryBytes || !is_alignment(alignment)) {
    throw Invalid("a variable has an impossible size");
  }
  ir::StaticObject object = {symbol, name,      kind_named<ir::StaticObject::Kind>(kObjectKinds, kind),
                             bytes,  alignment, std::move(contents)};
  for (const auto& [offset, target] : relocations) {
    if (offset < 0 || offset > bytes - 8 || target >= object_count) throw Invalid("a variable holds a stray address");
    object.relocations.push_back({offset, target});
  }
  return object;
}

v1::ImageKernel freeze_kernel(const ir::ImageKernel& kernel, std::string_view code) {
  v1::ImageKernel frozen = {kernel.symbol, kernel.name,        {}, {}, static_cast<uint32_t>(code.size()),
                            crc32(code),   kernel.architecture};
  for (const auto& [name, type, bytes, alignment] : kernel.parameters) {
    frozen.parameters.push_back({name, type, bytes, alignment});
  }
  for (const auto& [kind, index, offset, type, unit] : kernel.bindings) {
    frozen.bindings.push_back({cat(kBindingKinds[static_cast<size_t>(kind)]), index, offset, cat(name_of(type)), unit});
  }
  return frozen;
}

bool is_sound(const ir::Binding& binding, const std::vector<ir::Parameter>& parameters, size_t object_count) {
  const auto fits = [&](int bytes) {
    return binding.index < parameters.size() && binding.offset >= 0 &&
           binding.offset <= parameters[binding.index].bytes - bytes;
  };
  switch (binding.kind) {
    case ir::Binding::Kind::Number: return !is_complex(binding.type) && fits(size_of(binding.type));
    case ir::Binding::Kind::Pointer: return is_alignment(binding.unit) && fits(sizeof(void*));
    case ir::Binding::Kind::Object: return binding.index < object_count;
    case ir::Binding::Kind::Copy: return fits(0) && binding.offset > 0;
    case ir::Binding::Kind::Memory: break;
  }
  return true;
}

ir::ImageKernel thaw_kernel(const v1::ImageKernel& frozen, size_t object_count) {
  ir::ImageKernel kernel = {.symbol = frozen.symbol, .name = frozen.name, .architecture = frozen.architecture};
  for (const auto& [name, type, bytes, alignment] : frozen.parameters) {
    if (bytes < 0 || bytes > INT32_MAX || !is_alignment(alignment)) throw Invalid("a parameter has an impossible size");
    kernel.parameters.push_back({name, type, bytes, alignment});
  }
  for (const auto& [kind, index, offset, type, unit] : frozen.bindings) {
    const std::optional<Scalar> scalar = scalar_named(type);
    if (!scalar) refuse_name(type);
    kernel.bindings.push_back({kind_named<ir::Binding::Kind>(kBindingKinds, kind), index, offset, *scalar, unit});
    if (!is_sound(kernel.bindings.back(), kernel.parameters, object_count)) throw Invalid("an argument has no source");
  }
  return kernel;
}

/// A launch writes as many words as the bindings say.
void check_arguments(const ir::Module& module, const std::vector<ir::Binding>& bindings) {
  auto next = module.argument_types.begin();
  const auto expect = [&](int arrays, int numbers) {
    for (int count = 0; count < arrays + numbers; ++count, ++next) {
      if (next == module.argument_types.end()) throw Invalid("a kernel has too few arguments");
      const auto* array = std::get_if<ArrayType>(&*next);
      const auto* number = std::get_if<Scalar>(&*next);
      const bool fits = count < arrays ? array != nullptr && array->ndim == 1 && array->element.size() == 1
                                       : number != nullptr && !is_complex(*number);
      if (!fits) throw Invalid("a kernel's argument has the wrong type");
    }
  };
  for (const ir::Binding& binding : bindings) {
    switch (binding.kind) {
      case ir::Binding::Kind::Number: expect(0, 1); break;
      case ir::Binding::Kind::Pointer: expect(1, 2); break;
      case ir::Binding::Kind::Copy:
      case ir::Binding::Kind::Object: expect(1, 1); break;
      case ir::Binding::Kind::Memory: expect(1, 0); break;
    }
  }
  if (next != module.argument_types.end()) throw Invalid("a kernel has too many arguments");
}

void check_callers(const ir::Module& module) {
  for (const ir::Site& site : module.sites) {
    size_t depth = 0;
    for (uint32_t caller = site.caller; caller != 0; caller = module.sites[caller - 1].caller) {
      if (caller > module.sites.size() || ++depth > module.sites.size()) throw Invalid("a chain of calls has no end");
    }
  }
}

std::string encode_code(const ir::ImageKernel& kernel) {
  try {
    validate(kernel.module);
    check_arguments(kernel.module, kernel.bindings);
    check_callers(kernel.module);
    v1::KernelCode code = {freeze(kernel.module)};
    for (const ir::Site& site : kernel.module.sites) code.callers.push_back(site.caller);
    return to_bytes(code);
  } catch (const Invalid& problem) {
    throw Error(cat("the kernel ", kernel.name, " cannot be stored: ", problem.what()));
  }
}

[[noreturn]] void refuse_image(std::string_view origin, const Invalid& problem) {
  throw Error(cat(origin, " holds device code that is damaged, or is from a later release: ", problem.what()));
}

}  // namespace

std::string encode_image(const ir::Image& image) {
  v1::ImageContents contents;
  std::string all_code;
  for (const ir::ImageKernel& kernel : image.kernels) {
    const std::string code = on_large_stack([&] { return encode_code(kernel); });
    contents.kernels.push_back(freeze_kernel(kernel, code));
    all_code += code;
  }
  for (const ir::StaticObject& object : image.objects) contents.objects.push_back(freeze_object(object));
  std::string encoded = Frame::around(to_bytes(contents), kImageMagic, kImageVersion) + all_code;
  const StoredImage checked(encoded, "the compiled program");
  return encoded;
}

ir::Image decode_image(std::string_view contents, std::string_view origin) {
  const StoredImage stored(contents, std::string(origin));
  ir::Image image = stored.outline();
  for (size_t index = 0; index < image.kernels.size(); ++index) image.kernels[index].module = stored.module(index);
  return image;
}

StoredImage::StoredImage(std::string_view contents, std::string origin)
    : StoredImage(contents.data(), contents.size(), std::move(origin)) {
  if (bytes_ != contents.size()) refuse_image(origin_, Invalid("something follows its end"));
}

StoredImage StoredImage::at(const char* start, std::string origin) {
  return {start, std::numeric_limits<uint32_t>::max(), std::move(origin)};
}

StoredImage::StoredImage(const char* start, size_t most_bytes, std::string origin)
    : origin_(std::move(origin)), start_(start) {
  const auto take = [&](uint64_t count) {
    if (count > most_bytes - bytes_) throw Invalid("it ends too soon");
    return std::string_view(start + std::exchange(bytes_, bytes_ + count), count);
  };
  try {
    const Frame frame = Frame::read(take(Frame::kBytes));
    if (frame.magic != kImageMagic) {
      throw Error(cat(origin_, " holds device code that lanewise did not compile\nhelp: build it with lanewise-nvcc"));
    }
    if (frame.version != kImageVersion) {
      throw Error(cat(origin_, " holds version ", frame.version, " of device code, but lanewise ", version(),
                      " reads version ", kImageVersion, "\nhelp: upgrade lanewise, or build the program again"));
    }
    const std::string_view table = take(frame.payload_bytes);
    if (crc32(table) != frame.checksum) throw Invalid("its checksum does not match");
    auto [kernels, objects] = from_bytes<v1::ImageContents>(table);
    for (const v1::ImageKernel& kernel : kernels) {
      outline_.kernels.push_back(thaw_kernel(kernel, objects.size()));
      code_.push_back({take(kernel.code_bytes), kernel.code_checksum});
    }
    for (v1::StaticObject& object : objects) outline_.objects.push_back(thaw_object(std::move(object), objects.size()));
  } catch (const Invalid& problem) {
    refuse_image(origin_, problem);
  }
}

ir::Module StoredImage::module(size_t kernel) const {
  return on_large_stack([&] {
    try {
      if (crc32(code_[kernel].bytes) != code_[kernel].checksum) throw Invalid("a kernel's checksum does not match");
      const auto [frozen, callers] = from_bytes<v1::KernelCode>(code_[kernel].bytes);
      ir::Module thawed = thaw(frozen);
      if (callers.size() != thawed.sites.size()) throw Invalid("a site has no caller");
      for (size_t site = 0; site < callers.size(); ++site) thawed.sites[site].caller = callers[site];
      thawed.options.is_cpp = true;
      check_callers(thawed);
      complete(thawed);
      check_arguments(thawed, outline_.kernels[kernel].bindings);
      return thawed;
    } catch (const Invalid& problem) {
      refuse_image(origin_, problem);
    }
  });
}

}  // namespace lanewise::saved
