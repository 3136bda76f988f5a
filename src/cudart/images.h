// The device code of the program and of its libraries, which registers itself before `main`.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cudart/api.h"
#include "runtime/kernel/image_binding.h"
#include "runtime/kernel/kernel_state.h"
#include "saved/image.h"

namespace lanewise::cudart {

class Image;

/// A kernel. It is decoded when it is first needed, and lasts as long as the process.
class Function {
 public:
  Function(Image& image, size_t index) : image_(image), index_(index) {}

  Image& image() const { return image_; }
  const ir::ImageKernel& outline() const;
  runtime::KernelState& state() {
    runtime::KernelState* known = state_.load(std::memory_order_acquire);
    return known != nullptr ? *known : decode();
  }
  int64_t most_dynamic_shared_bytes();

  /// As `cudaFuncSetAttribute` has set them, or -1.
  std::atomic<int> opted_shared_bytes = -1, carveout = -1;

 private:
  runtime::KernelState& decode();

  Image& image_;
  size_t index_;
  std::once_flag decoding_;
  std::shared_ptr<runtime::KernelState> owner_;
  std::atomic<runtime::KernelState*> state_ = nullptr;
};

class Image {
 public:
  /// An image that cannot be read has nothing in it, and `check` says why. It lasts as long as the process.
  static Image& at(const char* start, const std::string& origin);

  void check() const;
  const saved::StoredImage& stored() const { return *stored_; }
  /// Null, or absent, if there is none.
  Function* function(std::string_view symbol) const;
  std::optional<size_t> object(std::string_view symbol) const;

  /// They are loaded when they are first needed.
  const runtime::LoadedObjects& objects();
  /// Host code has a variable in the place of the object. A managed one lives there.
  void add_shadow(size_t object, std::byte* shadow);
  /// Host code may use a managed variable before it calls the runtime.
  void load_if_managed();
  /// The variables get their first values again.
  void reset();
  /// Its library is about to go.
  void unload();

 private:
  Image(const char* start, const std::string& origin);
  void prefer_debug_builds();
  void initialize_home(size_t object) const;

  std::optional<saved::StoredImage> stored_;
  std::string problem_;
  std::unordered_map<std::string_view, std::unique_ptr<Function>> functions_;
  std::unordered_map<std::string_view, size_t> object_numbers_;
  std::vector<std::byte*> homes_;
  std::mutex mutex_;
  std::optional<runtime::LoadedObjects> objects_;
};

/// `kernel` is a `__global__` function's address on the host, or a handle from `handle_of`.
Function& function_at(const void* kernel);
cudaFunction_t handle_of(Function& function);
/// The device's memory behind a variable that host code names.
const runtime::Reachable& variable_at(const void* symbol);

void reset_images();

}  // namespace lanewise::cudart
