#include "lanewise/queue.h"

#include "lanewise/kernel.h"
#include "runtime/copy.h"
#include "runtime/device_state.h"
#include "runtime/launch.h"
#include "runtime/queue_state.h"

namespace lanewise {

Queue::Queue(Device device)
    : state_(runtime::traced_handle(device.state().create_queue(runtime::StreamKind::Independent))) {}

Queue Queue::linked(Device device) {
  return Queue(runtime::traced_handle(device.state().create_queue(runtime::StreamKind::Linked)));
}

Queue Queue::adopt(Device device, uintptr_t native_handle) { return Queue(device.state().adopt_queue(native_handle)); }

Event Queue::submit(const Kernel& kernel, const LaunchShape& shape, const std::vector<Argument>& arguments,
                    const std::vector<Event>& depends) const {
  runtime::Arguments words;
  kernel.state().bind(arguments, words);
  return runtime::submit(kernel.state(), shape, words, *state_, depends);
}

Event Queue::copy(const Array& target, const Array& source, const std::vector<Event>& depends) const {
  runtime::EventState event = state_->commence(depends);
  runtime::copy(*state_, target, source, runtime::Returns::OnceSourceIsRead);
  return state_->conclude(std::move(event));
}

Event Queue::barrier(const std::vector<Event>& depends) const {
  const auto traced = runtime::trace_barrier(*state_, depends.size());
  return state_->conclude(state_->commence(depends));
}

Array Queue::empty(DType element, Extents shape, Order order) const {
  return {*this, Geometry::dense(std::move(element), std::move(shape), order)};
}

Array Queue::to_device(const Array& source) const {
  Array target = empty(source.element(), source.shape(), source.geometry().order());
  runtime::copy(*state_, target, source, runtime::Returns::OnceSourceIsRead);
  return target;
}

void Queue::wait() const { state_->wait(); }

bool Queue::done() const { return state_->is_idle(); }

Device Queue::device() const { return Device(state_->device()); }

uintptr_t Queue::native_handle() const { return state_->native_handle(); }

}  // namespace lanewise
