#include "lanewise/queue.h"

#include <array>
#include <cstring>
#include <stdexcept>

#include "lanewise/kernel.h"
#include "runtime/device/device_state.h"
#include "runtime/kernel/launch.h"
#include "runtime/kernel/numbers.h"
#include "runtime/memory/copy.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise {

Queue::Queue(Device device)
    : state_(runtime::traced_handle(device.state().create_queue(runtime::StreamKind::Independent))) {}

Queue Queue::linked(Device device) {
  return Queue(runtime::traced_handle(device.state().create_queue(runtime::StreamKind::Linked)));
}

Queue Queue::adopt(Device device, uintptr_t native_handle) { return Queue(device.state().adopt_queue(native_handle)); }

Event Queue::submit(const Kernel& kernel, const LaunchShape& shape, const std::vector<Argument>& arguments,
                    const std::vector<Event>& depends) const {
  runtime::KernelState& typed = kernel.state_for(arguments);
  runtime::Arguments words;
  typed.bind(arguments, words);
  return runtime::submit(typed, shape, words, *state_, depends);
}

void Queue::launch(const Kernel& kernel, const LaunchShape& shape, const std::vector<Argument>& arguments) const {
  runtime::KernelState& typed = kernel.state_for(arguments);
  runtime::Arguments words;
  typed.bind(arguments, words);
  runtime::launch(typed, shape, words, state_.get());
}

Event Queue::copy(const Array& target, const Array& source, const std::vector<Event>& depends) const {
  runtime::EventState event = state_->commence(depends);
  runtime::copy(*state_, target, source, runtime::Returns::OnceSourceIsRead);
  return state_->conclude(std::move(event));
}

Event Queue::fill(const Array& target, Number value, const std::vector<Event>& depends) const {
  const Scalar type = target.element().scalar();
  if (target.element().record() != nullptr || (is_complex(value.type) && !is_complex(type))) {
    throw std::invalid_argument(
        cat("an array of ", to_string(target.element()), " cannot be filled with a ", name_of(value.type)));
  }
  const Number converted = runtime::convert(value, type);
  const size_t part_bytes = size_of(part_of(type));
  std::array<std::byte, sizeof(converted.words)> element = {};
  for (size_t part = 0; part < converted.words.size(); ++part) {
    std::memcpy(&element[part * part_bytes], &converted.words[part], part_bytes);
  }
  runtime::EventState event = state_->commence(depends);
  runtime::fill(*state_, target, element.data());
  return state_->conclude(std::move(event));
}

Event Queue::barrier(const std::vector<Event>& depends) const {
  const auto traced = runtime::trace_barrier(*state_, depends.size());
  return state_->conclude(state_->commence(depends));
}

Array Queue::empty(DType element, ShapeLike shape, Order order) const {
  return {*this, Geometry::dense(std::move(element), std::move(shape), order)};
}

Array Queue::zeros(DType element, ShapeLike shape, Order order) const {
  Array target = empty(std::move(element), std::move(shape), order);
  runtime::fill(*state_, target, std::vector<std::byte>(target.element().size()).data());
  return target;
}

Array Queue::to_device(const Array& source) const {
  Array target = empty(source.element(), source.shape(), source.geometry().order());
  runtime::copy(*state_, target, source, runtime::Returns::OnceSourceIsRead);
  return target;
}

void Queue::read(const Array& source, Scalar element, void* target) const {
  runtime::copy(*state_, Array::on_host(target, Geometry::dense(element, source.shape())), source,
                runtime::Returns::OnceHostIsDone);
  wait();
}

void Queue::wait() const { state_->wait(); }

bool Queue::done() const { return state_->is_idle(); }

Device Queue::device() const { return Device(state_->device()); }

uintptr_t Queue::native_handle() const { return state_->native_handle(); }

}  // namespace lanewise
