#include "runtime/backend.h"

#include "backends/cuda/compiler.h"
#include "backends/cuda/driver.h"
#include "lanewise/error.h"

namespace lanewise::cuda {
namespace {

class Backend final : public runtime::Backend {
 public:
  std::string_view name() const override { return "cuda"; }

  runtime::Discovery discover() override {
    runtime::Discovery found;
    try {
      const int driver_major = start_driver();
      int count = 0;
      api().device_count(&count);
      if (count == 0) fail(Result::NoDevice, api().device_count.symbol);
      for (int index = 0; index < count; ++index) {
        int device = 0;
        api().device_at(&device, index);
        found.devices.push_back(std::make_unique<Driver>(device, index, driver_major));
      }
    } catch (const DeviceError& error) {
      found.reason = error.what();
    }
    return found;
  }

  runtime::TailoredTo tailored_to() const override { return runtime::TailoredTo::Arrays; }
  std::vector<std::string_view> source_formats() const override { return {"cuda", "ptx"}; }

  std::string source(std::string_view format, const ir::Module& module, const ir::Assumptions& assumptions,
                     runtime::Driver* device) override {
    if (format == "cuda") return to_cuda(module, assumptions).text;
    return to_ptx(module, assumptions, device == nullptr ? Target() : dynamic_cast<Driver&>(*device).target());
  }
};

}  // namespace

std::unique_ptr<runtime::Backend> make_backend() { return std::make_unique<Backend>(); }

}  // namespace lanewise::cuda
