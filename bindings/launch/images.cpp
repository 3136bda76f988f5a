// The compiled device code of a CUDA C++ source.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings/arrays/arrays.h"
#include "bindings/arrays/twin.h"
#include "bindings/bindings.h"
#include "bindings/language/lowering.h"
#include "bindings/launch/cuda_arguments.h"
#include "ir/debug_builds.h"
#include "runtime/kernel/cache.h"
#include "saved/image.h"
#include "support/large_stack.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

class LoadedImage {
 public:
  /// It shares the variables that the `earlier` images of the same source have too.
  LoadedImage(const nb::bytes& contents, const std::vector<const LoadedImage*>& earlier)
      : contents_(contents), stored_({contents.c_str(), contents.size()}, "the compiled CUDA C++") {
    std::vector<std::shared_ptr<runtime::Reachable>> shared;
    for (const ir::StaticObject& object : outline().objects) {
      shared.emplace_back();
      for (const LoadedImage* other : earlier) {
        const auto& known = other->outline().objects;
        const auto found = std::ranges::find(known, object.symbol, &ir::StaticObject::symbol);
        if (found != known.end() && !object.symbol.starts_with('.'))
          shared.back() = other->objects_->share(found - known.begin());
      }
    }
    objects_ = std::make_shared<runtime::LoadedObjects>(twin_device().state(), outline().objects,
                                                        std::span<std::byte* const>(), shared);
  }

  const ir::Image& outline() const { return stored_.outline(); }

  /// Makes a new dispatcher that kernel's.
  void load(size_t index, Dispatcher& dispatcher, bool is_raw) const {
    const auto& kernels = outline().kernels;
    const auto debugged =
        std::ranges::find(kernels, ir::debug_symbol(kernels.at(index).symbol), &ir::ImageKernel::symbol);
    if (debugged != kernels.end()) index = debugged - kernels.begin();
    const ir::ImageKernel& kernel = kernels[index];
    Dispatcher::Declaration declared{.name = kernel.name, .is_saved = true};
    for (const ir::Parameter& parameter : kernel.parameters) declared.parameters.push_back(parameter.name);
    const KernelOptions options = {.max_shared_bytes = twin_device().info().max_shared_bytes};
    std::vector<std::unique_ptr<Overload>> overloads;
    on_large_stack([&] {
      ir::Module module = stored_.module(index);
      if (module.options.debuggable) give_sources_files(module, ".cu");
      overloads.push_back(std::make_unique<Overload>(Kernel(std::move(module), options), std::vector<nb::object>()));
    });
    dispatcher.adopt(std::move(declared), std::move(overloads));
    dispatcher.binder = CudaArguments(kernel, objects_, is_raw);
  }

  DeviceArray variable(size_t index) const {
    const int64_t bytes = outline().objects.at(index).bytes;
    const runtime::Reachable& object = (*objects_)[index];
    return {Array(object.memory, object.data, Geometry::dense(Scalar::UInt8, Extents{bytes})), nb::none()};
  }

 private:
  nb::bytes contents_;
  saved::StoredImage stored_;
  std::shared_ptr<const runtime::LoadedObjects> objects_;
};

/// The symbol and the name of each.
std::vector<std::pair<std::string, std::string>> names_of(const auto& items) {
  std::vector<std::pair<std::string, std::string>> names;
  for (const auto& item : items) {
    if (!item.symbol.ends_with(ir::debug_symbol(""))) names.emplace_back(item.symbol, item.name);
  }
  return names;
}

std::string cache_key(const nb::bytes& key) { return runtime::build_id() + std::string(key.c_str(), key.size()); }

}  // namespace

void bind_images(nb::module_& module) {
  nb::class_<LoadedImage>(module, "Image")
      .def(nb::init<const nb::bytes&, const std::vector<const LoadedImage*>&>(), "contents"_a, "earlier"_a)
      .def_prop_ro("kernels", [](const LoadedImage& self) { return names_of(self.outline().kernels); })
      .def_prop_ro("variables", [](const LoadedImage& self) { return names_of(self.outline().objects); })
      .def("load", &LoadedImage::load, "index"_a, "kernel"_a, "raw"_a)
      .def("variable", &LoadedImage::variable, "index"_a);
  module.def("twin_make_reachable", [] {
    const Geometry empty = Geometry::dense(Scalar::UInt8, Extents{0});
    return DeviceArray(Array(make_reachable(twin_device().state(), {}), nullptr, empty), nb::none());
  });
  module.def("load_cached", [](const nb::bytes& key) -> std::optional<nb::bytes> {
    const auto cache = runtime::DiskCache::from_environment();
    const std::optional<std::string> found = cache ? cache->load(cache_key(key)) : std::nullopt;
    return found ? std::optional(nb::bytes(found->data(), found->size())) : std::nullopt;
  });
  module.def("store_cached", [](const nb::bytes& key, const nb::bytes& value) {
    if (const auto cache = runtime::DiskCache::from_environment())
      cache->store(cache_key(key), {value.c_str(), value.size()});
  });
}

}  // namespace lanewise::bindings
