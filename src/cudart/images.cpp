#include "cudart/images.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>

#include "cudart/device.h"
#include "ir/debug_builds.h"
#include "lanewise/error.h"
#include "support/settings.h"

namespace lanewise::cudart {
namespace {

/// What host code knows by an address of its own.
struct Symbol {
  Image* image;
  Function* function = nullptr;
  std::optional<size_t> object = {};
};

struct Registry {
  runtime::SpinLock lock;
  std::vector<Image*> images;
  std::unordered_map<const void*, Symbol> symbols;
};

Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

std::optional<Symbol> symbol_at(const void* address) {
  std::unique_lock lock(registry().lock);
  const auto found = registry().symbols.find(address);
  if (found == registry().symbols.end()) return std::nullopt;
  const Symbol symbol = found->second;
  lock.unlock();
  symbol.image->check();
  return symbol;
}

void add_symbol(const void* address, Symbol symbol) {
  const std::lock_guard lock(registry().lock);
  // Of a template, each file that uses it has a copy, and the linker keeps one host function for them all.
  Symbol& known = registry().symbols.try_emplace(address, symbol).first->second;
  if (known.function == nullptr && !known.object) known = symbol;
}

/// What Clang's host code hands over.
struct FatBinaryWrapper {
  int magic, version;
  const char* data;
};

Image& image_of(void** handle) { return *reinterpret_cast<Image*>(handle); }

}  // namespace

const ir::ImageKernel& Function::outline() const { return image_.stored().outline().kernels[index_]; }

runtime::KernelState& Function::decode() {
  std::call_once(decoding_, [&] {
    // A launch tests the kernel's own limit, which can change.
    const KernelOptions options = {.max_shared_bytes = device().driver().info().max_shared_bytes};
    owner_ = std::make_shared<runtime::KernelState>(image_.stored().module(index_), options);
    state_ = owner_.get();
    if (settings::debugs_every_kernel() && !owner_->module().options.debuggable)
      std::fprintf(stderr, "lanewise: the debugger cannot enter kernel %s\n", outline().name.c_str());
  });
  return *owner_;
}

int64_t Function::most_dynamic_shared_bytes() {
  const int opted = opted_shared_bytes;
  return opted >= 0 ? opted : std::max<int64_t>(kDefaultSharedBytes - state().usage().static_shared_bytes, 0);
}

Image& Image::at(const char* start, const std::string& origin) {
  auto* image = new Image(start, origin);
  const std::lock_guard lock(registry().lock);
  return *registry().images.emplace_back(image);
}

Image::Image(const char* start, const std::string& origin) {
  try {
    stored_ = saved::StoredImage::at(start, origin);
  } catch (const Error& error) {
    problem_ = error.what();
    return;
  }
  const auto& [kernels, objects] = stored_->outline();
  for (size_t k = 0; k < kernels.size(); ++k)
    functions_.emplace(kernels[k].symbol, std::make_unique<Function>(*this, k));
  if (settings::debugs_every_kernel()) prefer_debug_builds();
  for (size_t k = 0; k < objects.size(); ++k) object_numbers_.emplace(objects[k].symbol, k);
  homes_.resize(objects.size());
}

void Image::prefer_debug_builds() {
  for (auto& [symbol, function] : functions_) {
    const auto debugged = functions_.find(ir::debug_symbol(std::string(symbol)));
    if (debugged != functions_.end()) function.swap(debugged->second);
  }
}

void Image::check() const {
  if (!stored_) throw Error(problem_);
}

Function* Image::function(std::string_view symbol) const {
  const auto found = functions_.find(symbol);
  return found != functions_.end() ? found->second.get() : nullptr;
}

std::optional<size_t> Image::object(std::string_view symbol) const {
  const auto found = object_numbers_.find(symbol);
  return found != object_numbers_.end() ? std::optional(found->second) : std::nullopt;
}

const runtime::LoadedObjects& Image::objects() {
  const std::lock_guard lock(mutex_);
  if (!objects_) objects_.emplace(device(), stored_->outline().objects, homes_);
  return *objects_;
}

void Image::add_shadow(size_t object, std::byte* shadow) {
  if (stored_->outline().objects[object].kind != ir::StaticObject::Kind::Managed || homes_[object] != nullptr) return;
  homes_[object] = shadow;
  initialize_home(object);
}

void Image::initialize_home(size_t object) const {
  const ir::StaticObject& declared = stored_->outline().objects[object];
  std::memcpy(homes_[object], declared.contents.data(), declared.contents.size());
}

void Image::reset() {
  std::unique_lock lock(mutex_);
  objects_.reset();
  for (const auto& [symbol, function] : functions_) function->opted_shared_bytes = function->carveout = -1;
  for (size_t object = 0; object < homes_.size(); ++object) {
    if (homes_[object] == nullptr) continue;
    std::memset(homes_[object], 0, stored_->outline().objects[object].bytes);
    initialize_home(object);
  }
  lock.unlock();
  load_if_managed();
}

void Image::load_if_managed() {
  if (std::ranges::any_of(homes_, [](const std::byte* home) { return home != nullptr; })) objects();
}

void Image::unload() {
  const std::lock_guard lock(registry().lock);
  std::erase(registry().images, this);
  std::erase_if(registry().symbols, [&](const auto& entry) { return entry.second.image == this; });
}

Function& function_at(const void* kernel) {
  const std::optional<Symbol> symbol = symbol_at(kernel);
  if (!symbol || symbol->function == nullptr) fail(cudaErrorInvalidDeviceFunction, "the function is not a kernel");
  return *symbol->function;
}

cudaFunction_t handle_of(Function& function) {
  add_symbol(&function, {&function.image(), &function});
  return reinterpret_cast<cudaFunction_t>(&function);
}

const runtime::Reachable& variable_at(const void* address) {
  const std::optional<Symbol> symbol = symbol_at(address);
  if (!symbol || !symbol->object) {
    fail(cudaErrorInvalidSymbol,
         "the symbol is no __device__, __constant__ or __managed__ variable. Pass the variable itself, not its address "
         "or its name");
  }
  return symbol->image->objects()[*symbol->object];
}

void reset_images() {
  std::unique_lock lock(registry().lock);
  const std::vector<Image*> images = registry().images;
  lock.unlock();
  for (Image* image : images) image->reset();
}

extern "C" {

void __lanewise_confirm_runtime(const char* text) {
  static std::atomic_flag has_warned;
  Dl_info used = {}, own = {};
  if (dladdr(text, &used) == 0 || dladdr(&has_warned, &own) == 0 || used.dli_fbase == own.dli_fbase ||
      has_warned.test_and_set())
    return;
  std::fprintf(stderr,
               "warning: lanewise compiled this program, but its CUDA calls go to the runtime in %s, which cannot run "
               "its kernels\nhelp: link it with lanewise's libcudart; give CMake "
               "-DCUDAToolkit_ROOT=$(lanewise-nvcc --lanewise-home) in a new build folder\n",
               used.dli_fname);
}

void** __cudaRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  Dl_info file = {};
  const bool is_named = dladdr(wrapper, &file) != 0 && file.dli_fname != nullptr;
  return reinterpret_cast<void**>(&Image::at(wrapper->data, is_named ? file.dli_fname : "the program"));
}

void __cudaRegisterFatBinaryEnd(void** handle) {
  api([&] { image_of(handle).load_if_managed(); });
}

void __cudaUnregisterFatBinary(void** handle) { image_of(handle).unload(); }

int __cudaRegisterFunction(void** handle, const void* on_host, const char* symbol, ...) {
  Image& image = image_of(handle);
  add_symbol(on_host, {&image, image.function(symbol)});
  return 0;
}

void __cudaRegisterVar(void** handle, std::byte* shadow, const char* symbol, ...) {
  Image& image = image_of(handle);
  const std::optional<size_t> object = image.object(symbol);
  if (object) image.add_shadow(*object, shadow);
  add_symbol(shadow, {.image = &image, .object = object});
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&] { given(pointer) = variable_at(symbol).data; });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return api([&] { given(bytes) = variable_at(symbol).bytes; });
}

}  // extern "C"
}  // namespace lanewise::cudart
