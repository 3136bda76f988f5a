#include "bindings/arrays/array_operations.h"

#include <algorithm>
#include <numeric>

#include "bindings/arrays/dtypes.h"
#include "bindings/arrays/interop.h"
#include "bindings/arrays/numpy.h"
#include "bindings/launch/queues.h"
#include "bindings/objects.h"
#include "runtime/memory/copy.h"
#include "runtime/memory/record_gaps.h"
#include "runtime/queue/queue_state.h"
#include "runtime/queue/tentative.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

DeviceArray derived(const DeviceArray& from, Array view, nb::handle stream = nb::none()) {
  return {std::move(view), queue_of(stream) ? stream : nb::handle(from.stream)};
}

bool host_can_use(const Array& array) {
  return array.memory()->is_ordinary() || array.memory()->kind() != runtime::MemoryKind::Device;
}

void copy_on(const Queue& queue, nb::handle stream, const Array& target, const Array& source,
             runtime::RecordGaps gaps = runtime::RecordGaps::MayHoldData) {
  runtime::copy(queue.state(), target, source, runtime::Returns::OnceHostIsDone, runtime::Visibility::Explicit, gaps);
  if (!queue_of(stream) && (host_can_use(target) || host_can_use(source))) queue.wait();
}

/// A NumPy array that has the type of its memory's owner leaves no field out.
runtime::RecordGaps gaps_in(const NumpyArray& array) {
  const NumpyArray* owner = array.base == nullptr ? &array : as_numpy_array(array.base);
  const bool is_whole = owner != nullptr && owner->base == nullptr && owner->dtype == array.dtype;
  return is_whole ? runtime::RecordGaps::ArePadding : runtime::RecordGaps::MayHoldData;
}

Extents without_ones(Extents shape) {
  std::erase(shape, 1);
  return shape;
}

/// `other` in the shape of `array`, from which it may differ only by axes of one element.
Array matched(const Array& other, const Array& array) {
  check_same_element(array, other);
  if (other.shape() == array.shape()) return other;
  if (without_ones(other.shape()) != without_ones(array.shape())) {
    throw nb::value_error(
        cat("incompatible shape: ", to_string(array.shape()), " vs. ", to_string(other.shape())).c_str());
  }
  return other.view(other.geometry().reshaped(array.shape()).value_or(other.geometry()));
}

struct Selection {
  Array view;
  bool is_element;
};

Array field_of(const Array& array, nb::handle name) {
  const Record* record = ir::plain_record(array.element());
  if (record == nullptr)
    throw nb::index_error(cat("an array of ", to_string(array.element()), " has no fields").c_str());
  const auto field = std::ranges::find(record->fields, nb::str(name).c_str(), &Field::name);
  if (field == record->fields.end()) throw nb::value_error(cat("no field of name ", brief_repr(name)).c_str());
  Geometry geometry = Geometry::dense(field->type, Extents(field->shape));
  geometry.shape.insert(geometry.shape.begin(), array.shape().begin(), array.shape().end());
  geometry.strides.insert(geometry.strides.begin(), array.geometry().strides.begin(), array.geometry().strides.end());
  const Array view = array.view(std::move(geometry), field->offset);
  const auto lies_inside = [&](const Field& other) {
    const auto end = [](const Field& f) { return f.offset + Geometry::dense(f.type, Extents(f.shape)).bytes(); };
    return &other != &*field && other.offset < end(*field) && field->offset < end(other);
  };
  if (field->type.record() != nullptr && std::ranges::any_of(record->fields, lies_inside)) keep_gaps(view);
  return view;
}

Selection select(Array array, nb::handle key) {
  if (nb::isinstance<nb::str>(key)) {
    const Array field = field_of(array, key);
    return {field, field.ndim() == 0};
  }
  const nb::tuple indices = nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
  int ellipses = 0;
  int unnamed_axes = array.geometry().ndim();
  for (const nb::handle index : indices) {
    ellipses += index.is(nb::ellipsis()) ? 1 : 0;
    unnamed_axes -= index.is(nb::ellipsis()) || index.is_none() ? 0 : 1;
  }
  if (ellipses > 1) throw nb::index_error("an index can have only one ellipsis");
  if (unnamed_axes < 0) {
    throw nb::index_error(cat("too many indices for an array of ", array.geometry().ndim(), " dimensions").c_str());
  }

  int axis = 0;
  for (const nb::handle index : indices) {
    const NumpyArray* numpy_index = as_numpy_array(index);
    if (index.is(nb::ellipsis())) {
      axis += unnamed_axes;
    } else if (index.is_none()) {
      Geometry wider = array.geometry();
      wider.shape.insert(wider.shape.begin() + axis, 1);
      wider.strides.insert(wider.strides.begin() + axis++, 0);
      array = array.view(std::move(wider));
    } else if (nb::isinstance<nb::slice>(index)) {
      const auto [start, stop, step, count] = nb::borrow<nb::slice>(index).compute(array.shape()[axis]);
      array = array.slice(axis++, start, static_cast<int64_t>(count), step);
    } else if (PyIndex_Check(index.ptr()) != 0 && !PyBool_Check(index.ptr()) &&
               (numpy_index == nullptr || numpy_index->ndim == 0)) {
      array = array.at(axis, extents_of(index).front());
    } else {
      throw nb::index_error(
          cat("a device array takes integers, slices, ... and None as indices, not ", type_name_of(index)).c_str());
    }
  }
  const bool is_element = array.geometry().ndim() == 0 && ellipses == 0;
  return {std::move(array), is_element};
}

}  // namespace

void keep_gaps(const Array& view) {
  if (runtime::runs_between_gaps(view.element())) view.share();
}

nb::object copy_to_host(const DeviceArray& self, nb::handle into, nb::handle stream) {
  const Array& array = self.array;
  nb::object host =
      into.is_none() ? empty_numpy(array.shape(), array.element(), array.geometry().order()) : nb::borrow(into);
  const Array target = matched(borrow_numpy(host), array);
  copy_on(self.queue_for(stream), stream, target, array, gaps_in(*as_numpy_array(host)));
  return host;
}

nb::object as_numpy(const DeviceArray& self, nb::handle dtype, nb::handle copy) {
  if (copy.is(nb::bool_(false))) throw nb::value_error("a device array becomes a NumPy array only by a copy");
  const runtime::TentativeWaits tentative;
  return numpy().attr("asarray")(copy_to_host(self, nb::none(), nb::none()), dtype);
}

nb::object compare_elements(const DeviceArray& self, nb::handle other, int operation) {
  if (other.is_none()) return nb::borrow(nb::not_implemented());
  nb::object theirs = nb::borrow(other);
  if (const DeviceArray* ours = as_device_array(other)) {
    theirs = copy_to_host(*ours, nb::none(), nb::none());
  } else if (const std::optional<Imported> found = import_array(other, nullptr)) {
    if (found->producer) found->producer->wait();
    theirs = copy_to_host({found->array, nb::none()}, nb::none(), nb::none());
  }
  PyObject* result = PyObject_RichCompare(copy_to_host(self, nb::none(), nb::none()).ptr(), theirs.ptr(), operation);
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

void copy_to_device(const DeviceArray& self, nb::handle source, nb::handle stream) {
  const Queue queue = self.queue_for(stream);
  const Imported from = any_array(source, queue);
  copy_on(queue, stream, self.array, matched(from.array, self.array));
  from.hand_back(queue);
}

DeviceArray duplicate(const DeviceArray& self, Order order, nb::handle stream) {
  const Queue queue = self.queue_for(stream);
  Array twin = queue.empty(self.array.element(), self.array.shape(), order);
  copy_on(queue, stream, twin, self.array);
  return derived(self, std::move(twin), stream);
}

nb::object to_device(nb::handle source, nb::handle stream, bool copy, nb::handle into) {
  if (!into.is_none()) {
    if (copy) into.attr("copy_to_device")(source, stream);
    return nb::borrow(into);
  }
  const std::optional<Queue> given = queue_of(stream);
  const Queue queue = given ? *given : Device().default_queue();
  const Imported imported = any_array(source, queue);
  const Array& from = imported.array;
  if (from.device() == queue.device()) {
    // A plain NumPy array is the host's even while it is mapped, and so is another library's tensor on the CPU.
    const bool is_numpy = as_numpy_array(source) != nullptr;
    if (as_device_array(source) != nullptr || (is_numpy && !is_plain_numpy_array(source))) return nb::borrow(source);
    if (!host_can_use(from)) return nb::cast(DeviceArray(from, stream));
  }
  Array array = queue.empty(from.element(), from.shape(), from.geometry().order());
  if (copy) copy_on(queue, stream, array, from);
  imported.hand_back(queue);
  return nb::cast(DeviceArray(std::move(array), stream));
}

nb::object get_item(const DeviceArray& self, nb::handle key, nb::handle stream) {
  auto [view, is_element] = select(self.array, key);
  DeviceArray part = derived(self, std::move(view), stream);
  if (!is_element) return nb::cast(std::move(part));
  if (ir::plain_record(part.array.element()) != nullptr) return nb::cast(DeviceRecord{std::move(part)});
  return copy_to_host(part, nb::none(), nb::none())[nb::tuple()];
}

void set_item(const DeviceArray& self, nb::handle key, nb::handle value, nb::handle stream) {
  const Array target = select(self.array, key).view;
  const Queue queue = self.queue_for(stream);
  nb::object converted = nb::borrow(value);
  if (import_array(value, &queue)) {
    const Imported source = existing_array(value, queue);
    if (source.array.element() == target.element()) {
      copy_on(queue, stream, target, source.array);
      return source.hand_back(queue);
    }
    converted = copy_to_host({source.array, nb::cast(queue)}, nb::none(), nb::none());
  }
  const Array source = borrow_numpy(numpy().attr("asarray")(converted, to_numpy(target.element())));
  if (source.geometry().size() != 1 || !source.memory()->is_ordinary()) return copy_on(queue, stream, target, source);
  runtime::fill(queue.state(), target, source.data());
  if (!queue_of(stream) && host_can_use(target)) queue.wait();
}

DeviceArray reshape(const DeviceArray& self, const Extents& shape, Order order, nb::handle stream) {
  if (std::optional<Geometry> geometry = self.array.geometry().reshaped(shape, order)) {
    return derived(self, self.array.view(std::move(*geometry)), stream);
  }
  return reshape(duplicate(self, order, stream), shape, order, stream);
}

DeviceArray transpose(const DeviceArray& self, nb::handle axes) {
  Extents identity(self.array.shape().size());
  std::iota(identity.begin(), identity.end(), 0);
  const Extents order = axes.is_none() ? Extents(identity.rbegin(), identity.rend()) : extents_of(axes);
  const DeviceArray view = derived(self, self.array.view(self.array.geometry().transposed(order)));
  return order == identity ? view : duplicate(view, Order::C, nb::none());
}

DeviceArray squeeze(const DeviceArray& self, nb::handle axes, nb::handle stream) {
  const int ndim = self.array.geometry().ndim();
  std::vector<bool> dropped(ndim);
  for (int axis = 0; axis < ndim; ++axis) dropped[axis] = axes.is_none() && self.array.shape()[axis] == 1;
  for (int64_t axis : axes.is_none() ? Extents() : extents_of(axes)) {
    axis += axis < 0 ? ndim : 0;
    if (axis < 0 || axis >= ndim || self.array.shape()[axis] != 1) {
      throw nb::value_error("cannot select an axis to squeeze out which has size not equal to one");
    }
    dropped[axis] = true;
  }
  Array view = self.array;
  for (int axis = ndim - 1; axis >= 0; --axis) {
    if (dropped[axis]) view = view.at(axis, 0);
  }
  return derived(self, std::move(view), stream);
}

std::vector<DeviceArray> split(const DeviceArray& self, int64_t section, nb::handle stream) {
  if (self.array.geometry().ndim() != 1) throw nb::value_error("only an array of one dimension can be split");
  if (section < 1) throw nb::value_error(cat("a section needs at least one element, got ", section).c_str());
  std::vector<DeviceArray> parts;
  for (int64_t start = 0, size = self.array.shape()[0]; start < size; start += std::min(section, size)) {
    parts.push_back(derived(self, self.array.slice(0, start, std::min(section, size - start)), stream));
  }
  return parts;
}

}  // namespace lanewise::bindings
