#include "bindings/arrays/interop.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "bindings/arrays/arrays.h"
#include "bindings/arrays/dtypes.h"
#include "bindings/arrays/numpy.h"
#include "bindings/arrays/twin.h"
#include "bindings/host.h"
#include "bindings/launch/sycl.h"
#include "bindings/objects.h"
#include "lanewise/error.h"
#include "runtime/device/device_state.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

/// How the CUDA array interface names the default stream.
constexpr uintptr_t kLegacyStream = 1;

/// None only if there is no such attribute: a producer's own complaint is passed on.
nb::object optional_attribute(nb::handle value, const char* name) {
  if (PyObject* found = PyObject_GetAttrString(value.ptr(), name)) return nb::steal(found);
  if (PyErr_ExceptionMatches(PyExc_AttributeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return nb::none();
}

Device cuda_device_holding(const void* address) {
  const Device current;
  const Device preferred = current.info().backend == "cuda" ? current : Device("cuda");
  const auto& peers = [&]() -> const auto& {
    const auto all = runtime::platforms();
    const auto is_cuda = [&](const auto& platform) { return &platform->backend() == &preferred.state().backend(); };
    return (*std::find_if(all.begin(), all.end(), is_cuda))->devices();
  }();
  if (address == nullptr || preferred.state().driver().owns(address)) return preferred;
  for (const auto& peer : peers) {
    if (peer->driver().owns(address)) return Device(*peer);
  }
  throw DeviceError("the address in this __cuda_array_interface__ is not in the memory of any CUDA device");
}

Array array_at(void* address, Geometry geometry, nb::handle owner, bool writable) {
  if (!twin_passes_for_cuda()) {
    const Device device = cuda_device_holding(geometry.size() == 0 ? nullptr : address);
    return Array::on_device(device, address, std::move(geometry), share_object(owner), writable);
  }
  if (geometry.size() == 0) return {Device("cpu").default_queue(), std::move(geometry)};
  if (std::optional<Array> found = find_twin_array(address, geometry, writable)) return std::move(*found);
  throw DeviceError("the address in this __cuda_array_interface__ is not in the memory of any device");
}

/// The interface has no name for a narrow float, and gives only its size.
bool hides_its_type(const nb::dict& description) {
  const nb::str type(description.attr("get")("typestr"));
  const nb::object fields = description.attr("get")("descr");
  const bool has_fields = !fields.is_none() && (nb::len(fields) != 1 || nb::len(nb::object(fields[0][0])) != 0);
  const std::string_view code = std::string_view(type.c_str()).substr(std::min<size_t>(1, std::strlen(type.c_str())));
  return !has_fields && (code == "V2" || code == "V1" || code == "f1");
}

DType element_of(const nb::dict& description, nb::handle owner) {
  if (hides_its_type(description) && nb::hasattr(owner, "dtype")) return dtype_of(owner.attr("dtype"));
  const nb::object type = description["typestr"];
  const nb::object fields = description.attr("get")("descr");
  if (fields.is_none() || !nb::cast<bool>(type.attr("startswith")("|V"))) return dtype_of(type);
  return dtype_of(nb::module_::import_("numpy.lib.format").attr("descr_to_dtype")(fields));
}

}  // namespace

void Imported::hand_back(const Queue& consumer) const {
  if (!producer) return;
  producer->state().follow(consumer.state());
}

std::optional<Imported> import_array(nb::handle value, const Queue* consumer) {
  if (const DeviceArray* ours = as_device_array(value)) return Imported{ours->array};
  if (const DeviceArray* wrapped = wrapped_array(value)) return Imported{wrapped->array};
  if (const NumpyArray* host = as_numpy_array(value)) {
    if (is_plain_numpy_array(value)) return std::nullopt;
    refuse_if_masked(value);
    const auto memory = runtime::Memory::holding(host->data, 0);
    if (!memory || memory->device() == nullptr) return std::nullopt;
    return Imported{borrow_numpy(value)};
  }
  if (PyType_Check(value.ptr())) return std::nullopt;
  if (std::optional<Imported> stood_in = import_stand_in(value)) return stood_in;
  if (std::optional<Imported> exchanged = import_through_exchange(value)) return exchanged;

  // The CUDA interface says more about an array, but before version 3 nothing about streams. DLPack always does.
  static auto& dlpack_classes = *new std::vector<nb::handle>;
  const auto is_its_class = [&](nb::handle known) { return known.is(value.type()); };
  if (std::any_of(dlpack_classes.begin(), dlpack_classes.end(), is_its_class)) {
    return Imported{import_dlpack(value, consumer)};
  }
  const nb::object description = optional_attribute(value, "__cuda_array_interface__");
  const bool has_dlpack = nb::hasattr(value, "__dlpack__");
  if (!description.is_none()) {
    const bool is_silent_on_streams =
        nb::isinstance<nb::dict>(description) && !nb::borrow<nb::dict>(description).contains("stream");
    if (has_dlpack && nb::isinstance<nb::dict>(description) && hides_its_type(nb::borrow<nb::dict>(description)))
      return Imported{import_dlpack(value, consumer)};
    if (!has_dlpack || !is_silent_on_streams) return import_cuda_interface(description, value);
    if (PyObject_IsTrue(nb::object(description["data"][1]).ptr()) == 1) {
      // As for JAX: the exchange orders our stream after the producer's work, but does not say "read-only".
      import_dlpack(value, consumer);
      return import_cuda_interface(description, value);
    }
    dlpack_classes.push_back(value.type().inc_ref());
  }
  if (!has_dlpack) return std::nullopt;
  return Imported{import_dlpack(value, consumer)};
}

Imported import_cuda_interface(nb::handle given, nb::handle owner) {
  if (!nb::isinstance<nb::dict>(given)) throw nb::type_error("a __cuda_array_interface__ must be a dict");
  const auto description = nb::borrow<nb::dict>(given);
  for (const char* key : {"shape", "typestr", "data"}) {
    if (!description.contains(key)) throw Error(cat("a __cuda_array_interface__ must have the key '", key, '\''));
  }
  const nb::object get = description.attr("get");
  if (!get("mask").is_none()) throw Error("masked arrays are not supported");
  Geometry geometry = Geometry::dense(element_of(description, owner), extents_of(description["shape"]));
  if (const nb::object strides = get("strides"); !strides.is_none()) geometry.strides = extents_of(strides);

  const nb::object data = description["data"];
  auto* address = data[0].is_none() ? nullptr : reinterpret_cast<void*>(nb::cast<uintptr_t>(data[0]));
  if (address == nullptr && geometry.size() != 0)
    throw Error("a __cuda_array_interface__ with elements has no address");
  const bool writable = PyObject_IsTrue(nb::object(data[1]).ptr()) == 0;
  Imported imported{array_at(address, std::move(geometry), owner, writable)};
  const Device device = imported.array.device().value_or(Device());
  if (const nb::object stream = get("stream"); !stream.is_none()) {
    const auto handle = nb::cast<uintptr_t>(stream);
    if (handle == 0) throw Error("stream 0 is not allowed in a __cuda_array_interface__: use None, 1 or 2");
    imported.producer = handle == kLegacyStream ? device.default_queue() : Queue::adopt(device, handle);
  }
  return imported;
}

nb::dict export_cuda_interface(const Array& array, const std::optional<Queue>& stream) {
  const std::optional<Device> device = array.device();
  if (!device || !(device->info().backend == "cuda" || (device->info().backend == "cpu" && twin_passes_for_cuda()))) {
    throw nb::attribute_error(
        "only arrays on a CUDA device, or on the CPU if there is none, have a __cuda_array_interface__");
  }
  publish_address(array);
  array.memory()->lend();
  const Geometry& geometry = array.geometry();
  const std::optional<ir::Encoding> encoding = ir::encoding_of(array.element());
  const bool is_narrow = encoding && std::holds_alternative<ir::NarrowFloat>(*encoding);
  const nb::object dtype = is_narrow ? nb::object() : to_numpy(array.element());
  nb::dict description;
  description["version"] = 3;
  description["shape"] = to_tuple(geometry.shape);
  description["strides"] = geometry.is_contiguous(Order::C) ? nb::none() : nb::object(to_tuple(geometry.strides));
  description["typestr"] = is_narrow ? decode(cat("<V", array.element().size())) : nb::str(dtype.attr("str"));
  if (ir::plain_record(array.element()) != nullptr) description["descr"] = dtype.attr("descr");
  description["data"] =
      nb::make_tuple(geometry.size() == 0 ? 0 : reinterpret_cast<uintptr_t>(array.share()), !array.writable());
  description["stream"] = nb::none();
  if (stream || !array.memory()->unfinished_uses().empty()) {
    const Queue queue = stream ? *stream : device->default_queue();
    order_after_uses(queue, array);
    description["stream"] = std::max(queue.native_handle(), kLegacyStream);
  }
  return description;
}

void order_after_uses(const Queue& queue, const Array& array) {
  for (const runtime::Use& use : array.memory()->unfinished_uses()) queue.state().follow(*use.queue);
}

}  // namespace lanewise::bindings
