// A device with memory of its own, made from the CPU's, which holds the runtime to the rules of `backend.h`.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <memory>

#include "runtime/backend.h"
#include "runtime/device/device_state.h"
#include "runtime/memory/transfer.h"

namespace lanewise::runtime {

class DiscreteDriver final : public Driver {
 public:
  /// Like every device, it lasts as long as the process.
  static Device create() {
    static auto& all = *new std::vector<std::unique_ptr<DeviceState>>;
    static Backend& backend = *cpu::make_backend().release();
    return Device(*all.emplace_back(std::make_unique<DeviceState>(backend, std::make_unique<DiscreteDriver>())));
  }
  static DiscreteDriver& of(Device device) { return static_cast<DiscreteDriver&>(device.state().driver()); }

  int64_t uploaded_bytes = 0, downloaded_bytes = 0;
  size_t free_bytes = size_t{1} << 30;

  const DeviceInfo& info() const override { return info_; }
  Traits traits() const override { return {}; }
  MemoryInfo memory() override { return {static_cast<int64_t>(free_bytes), info_.memory_bytes}; }
  std::string target_key() override { return cpu_.target_key(); }
  std::string compile(const ir::Module& module, const ir::Assumptions& assumptions) override {
    return cpu_.compile(module, assumptions);
  }
  std::shared_ptr<Program> load(std::string_view code, const std::shared_ptr<const ir::Module>& module,
                                const ir::Assumptions& assumptions) override {
    return cpu_.load(code, module, assumptions);
  }

  std::byte* allocate(size_t bytes, MemoryKind kind) override {
    if (bytes > free_bytes) return nullptr;
    free_bytes -= bytes;
    std::byte* memory = cpu_.allocate(bytes, kind);
    if (kind == MemoryKind::Device) own_[memory] = bytes;
    return memory;
  }
  void release(std::byte* memory, size_t bytes, MemoryKind kind) noexcept override {
    free_bytes += bytes;
    own_.erase(memory);
    cpu_.release(memory, bytes, kind);
  }
  std::byte* pin(std::byte* memory, size_t /*bytes*/, MemoryKind /*kind*/) override { return memory; }
  void unpin(std::byte* /*memory*/) noexcept override {}
  bool owns(const void* address) override {
    const auto after = own_.upper_bound(static_cast<const std::byte*>(address));
    return after != own_.begin() && address < std::prev(after)->first + std::prev(after)->second;
  }

  std::unique_ptr<Stream> create_stream(StreamKind kind, Listener& listener) override {
    return std::make_unique<Checked>(*this, cpu_.create_stream(kind, listener));
  }
  std::unique_ptr<Stream> adopt_stream(uintptr_t /*native_handle*/, Listener& listener) override {
    return create_stream(StreamKind::Linked, listener);
  }

 private:
  class Checked final : public Stream {
   public:
    Checked(DiscreteDriver& driver, std::unique_ptr<Stream> inner) : driver_(driver), inner_(std::move(inner)) {}

    void copy(const Transfer& transfer, Direction direction) override {
      EXPECT_EQ(driver_.owns(transfer.target), direction != Direction::ToHost);
      EXPECT_TRUE(transfer.axes.empty() || (direction == Direction::Within && driver_.owns(transfer.source)));
      if (direction == Direction::ToDevice) driver_.uploaded_bytes += bytes_of(transfer);
      if (direction == Direction::ToHost) driver_.downloaded_bytes += bytes_of(transfer);
      inner_->copy(transfer, direction);
    }
    void launch(const Launch& launch) override {
      EXPECT_TRUE(driver_.owns(reinterpret_cast<const void*>(launch.words.front())));
      inner_->launch(launch);
    }
    void fill(const Transfer& transfer) override { inner_->fill(transfer); }
    void call(std::function<void()> function) override { inner_->call(std::move(function)); }
    std::shared_ptr<Marker> mark(bool timed) override { return inner_->mark(timed); }
    void wait_for(const std::shared_ptr<Marker>& marker) override { inner_->wait_for(marker); }
    bool wait(std::chrono::nanoseconds patience) override { return inner_->wait(patience); }

   private:
    DiscreteDriver& driver_;
    std::unique_ptr<Stream> inner_;
  };

  Driver& cpu_ = Device("cpu").state().driver();
  DeviceInfo info_{.backend = "discrete", .type = "gpu", .memory_bytes = int64_t{1} << 30};
  std::map<const std::byte*, size_t> own_;
};

}  // namespace lanewise::runtime
