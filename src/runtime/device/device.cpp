#include "lanewise/device.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <charconv>
#include <optional>

#include "lanewise/error.h"
#include "lanewise/queue.h"
#include "runtime/device/device_state.h"
#include "runtime/errors.h"
#include "runtime/host.h"
#include "runtime/queue/queue_state.h"
#include "runtime/tool.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise {
namespace {

using runtime::DeviceState;

constexpr std::array<std::string_view, 3> kBackends = {"cpu", "cuda", "opencl"};
constexpr std::array<std::string_view, 3> kTypes = {"cpu", "gpu", "accelerator"};

thread_local DeviceState* selected_device = nullptr;

struct Filter {
  std::string backend, type;
  std::optional<int> number;  ///< Counts the devices that match the rest.
};

/// The parts of `text`, in lower case and without the spaces around them.
std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else if (letter != ' ' || !parts.back().empty()) {
      parts.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  for (std::string& part : parts) part.erase(part.find_last_not_of(' ') + 1);
  return parts;
}

std::optional<int> parse_number(const std::string& text) {
  int number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc() || end != text.data() + text.size() || number < 0) return std::nullopt;
  return number;
}

Filter parse(std::string_view alternative, std::string_view whole) {
  const auto is_among = [](const auto& names, const std::string& part) {
    return std::find(names.begin(), names.end(), part) != names.end();
  };
  Filter filter;
  for (const std::string& part : split(alternative, ':')) {
    if (part.empty()) continue;
    const bool type_is_open = !filter.number && filter.type.empty();
    if (type_is_open && filter.backend.empty() && is_among(kBackends, part)) {
      filter.backend = part;
    } else if (type_is_open && is_among(kTypes, part)) {
      filter.type = part;
    } else if (!filter.number && parse_number(part)) {
      filter.number = parse_number(part);
    } else {
      throw DeviceError(cat("the device filter '", whole, "' is not valid at '", part,
                            "': expected backend:type:number, each part optional, with a back end of ",
                            join(kBackends, ", "), " and a type of ", join(kTypes, ", ")));
    }
  }
  return filter;
}

/// Appends to `reasons` why the back ends that were tried have no devices.
DeviceState* find(const Filter& filter, std::string& reasons) {
  int skip = filter.number.value_or(0);
  bool backend_exists = false;
  for (const auto& platform : runtime::platforms()) {
    const std::string_view name = platform->backend().name();
    if (!filter.backend.empty() && filter.backend != name) continue;
    backend_exists = true;
    if (platform->devices().empty()) reasons += cat('\n', name, ": ", platform->reason());
    for (const auto& device : platform->devices()) {
      if ((filter.type.empty() || filter.type == device->driver().info().type) && skip-- == 0) return device.get();
    }
  }
  if (!backend_exists) reasons += cat('\n', filter.backend, ": this build of lanewise has no such back end");
  return nullptr;
}

DeviceState& find(std::string_view text) {
  std::vector<Filter> alternatives;
  for (const std::string& alternative : split(text, ',')) alternatives.push_back(parse(alternative, text));
  std::string reasons;
  for (const Filter& filter : alternatives) {
    if (DeviceState* device = find(filter, reasons)) return *device;
  }
  const std::string present = join(devices(), ", ", [](const Device& device) { return device.filter(); });
  throw runtime::MissingDeviceError(cat("no device matches '", text, "'; there are: ", present, reasons));
}

DeviceState& find_process_default() {
  const std::string filter = settings::device();
  if (filter.empty()) return find("cuda,cpu");
  try {
    return find(filter);
  } catch (const DeviceError& error) {
    throw runtime::MissingDeviceError(cat("LANEWISE_DEVICE: ", error.what()));
  }
}

DeviceState& default_device() {
  if (const auto tool = runtime::active_tool()) return tool->device();
  if (selected_device != nullptr) return *selected_device;
  static DeviceState& process_default = find_process_default();
  return process_default;
}

}  // namespace

Device::Device() : state_(&default_device()) {}

Device::Device(std::string_view filter) : state_(&find(filter)) {}

const DeviceInfo& Device::info() const { return state_->driver().info(); }

std::string Device::filter() const { return info().backend == "cpu" ? "cpu" : cat(info().backend, ':', info().index); }

MemoryInfo Device::memory() const { return state_->driver().memory(); }

Queue Device::default_queue() const { return Queue(state_->default_queue().shared_from_this()); }

void Device::synchronize() const {
  const runtime::TracedWait traced("device", *state_, nullptr);
  state_->finish();
  if (!state_->traits().shares_host_memory) state_->pool().synchronize();
  runtime::deliver_output();
  for (const auto known = state_->queues(); const auto& queue : *known) queue->reports().throw_error();
}

void Device::trim() const {
  state_->finish();
  state_->pool().trim();
}

void Device::select() const { selected_device = state_; }

std::string_view version() { return LANEWISE_VERSION; }

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const auto& platform : runtime::platforms()) {
    for (const auto& device : platform->devices()) all.emplace_back(*device);
  }
  return all;
}

std::vector<MissingBackend> missing_backends() {
  std::vector<MissingBackend> missing;
  for (const auto& platform : runtime::platforms()) {
    if (platform->devices().empty()) missing.push_back({std::string(platform->backend().name()), platform->reason()});
  }
  return missing;
}

DeviceScope::DeviceScope(Device device) : outer_(selected_device) { device.select(); }

DeviceScope::~DeviceScope() { selected_device = outer_; }

}  // namespace lanewise
