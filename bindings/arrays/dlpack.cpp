#include <dlpack/dlpack.h>

#include <algorithm>
#include <array>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "bindings/arrays/interop.h"
#include "bindings/arrays/twin.h"
#include "bindings/host.h"
#include "ir/encoding.h"
#include "lanewise/error.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

template <class Wrapper>
constexpr bool kIsVersioned = std::is_same_v<Wrapper, DLManagedTensorVersioned>;
/// Of a capsule that holds a `Wrapper`, before and after a consumer has taken it over.
template <class Wrapper>
constexpr const char* kCapsuleName = kIsVersioned<Wrapper> ? "dltensor_versioned" : "dltensor";
template <class Wrapper>
constexpr const char* kUsedCapsuleName = kIsVersioned<Wrapper> ? "used_dltensor_versioned" : "used_dltensor";

/// DLPack's table of C functions, which a class may offer in place of the much slower `__dlpack__`. Null if it has none
/// that we understand.
const DLPackExchangeAPI* exchange_of(nb::handle type) {
  static auto& known = *new std::vector<std::pair<nb::handle, const DLPackExchangeAPI*>>;
  for (const auto& [seen, exchange] : known) {
    if (seen.is(type)) return exchange;
  }
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* header =
      static_cast<const DLPackExchangeAPIHeader*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION) header = header->prev_api;
  return known.emplace_back(type.inc_ref(), reinterpret_cast<const DLPackExchangeAPI*>(header)).second;
}

/// In the order of `ir::NarrowFloat`. The codes of the 8-bit floats came with DLPack 1.1, and its header may be older.
constexpr std::array<DLDataType, 4> kNarrowDlpackTypes = {{{kDLBfloat, 16, 1}, {10, 8, 1}, {12, 8, 1}, {14, 8, 1}}};

DLDataType dlpack_type_of(const DType& element) {
  const std::optional<ir::Encoding> encoding = ir::encoding_of(element);
  if (const auto* narrow = encoding ? std::get_if<ir::NarrowFloat>(&*encoding) : nullptr)
    return kNarrowDlpackTypes.at(static_cast<size_t>(*narrow));
  if (element.record() != nullptr)
    throw nb::buffer_error(
        cat("DLPack cannot describe an array of ", encoding ? to_string(element) : "records").c_str());
  const Scalar type = element.scalar();
  const DLDataTypeCode code = is_signed(type)     ? kDLInt
                              : is_unsigned(type) ? kDLUInt
                              : is_float(type)    ? kDLFloat
                              : is_complex(type)  ? kDLComplex
                                                  : kDLBool;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(type)), 1};
}

DType element_for(DLDataType type) {
  const auto is_it = [&](DLDataType ours) {
    return ours.code == type.code && ours.bits == type.bits && type.lanes == 1;
  };
  for (int i = 0; i < static_cast<int>(Scalar::Buffer); ++i) {
    if (is_it(dlpack_type_of(static_cast<Scalar>(i)))) return static_cast<Scalar>(i);
  }
  if (const auto* narrow = std::ranges::find_if(kNarrowDlpackTypes, is_it); narrow != kNarrowDlpackTypes.end())
    return ir::encoded_element(static_cast<ir::NarrowFloat>(narrow - kNarrowDlpackTypes.begin()));
  throw Error(cat("tensors of DLPack type ", int{type.code}, " with ", int{type.bits}, " bits are not supported"));
}

Device device_at(int32_t type, int32_t number) {
  if (type == kDLCPU || type == kDLCUDAHost) return Device("cpu");
  if (type == kDLCUDA || type == kDLCUDAManaged) return Device(cat("cuda:", number));
  throw DeviceError(cat("tensors on DLPack device type ", type, " are not supported"));
}

template <class Wrapper>
std::shared_ptr<Wrapper> own(Wrapper* wrapper) {
  return {wrapper, [](Wrapper* held) {
            if (held->deleter == nullptr || !nb::is_alive()) return;
            const nb::gil_scoped_acquire gil;
            held->deleter(held);
          }};
}

template <class Wrapper>
Array view_of(std::shared_ptr<Wrapper> wrapper, Device device) {
  bool writable = true;
  if constexpr (kIsVersioned<Wrapper>) {
    if (wrapper->version.major != DLPACK_MAJOR_VERSION)
      throw Error(cat("DLPack version ", wrapper->version.major, " is not supported"));
    writable = (wrapper->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) ==
               0;  // What is written to a copy would be lost.
  }
  const DLTensor& tensor = wrapper->dl_tensor;
  Geometry geometry = Geometry::dense(element_for(tensor.dtype), Extents(tensor.shape, tensor.shape + tensor.ndim));
  for (int axis = 0; tensor.strides != nullptr && axis < tensor.ndim; ++axis) {
    geometry.strides[axis] = tensor.strides[axis] * geometry.element.size();
  }
  std::byte* data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  return Array::on_device(device, data, std::move(geometry), std::move(wrapper), writable);
}

template <class Wrapper>
Array consume(nb::handle capsule, Device device) {
  auto* wrapper = static_cast<Wrapper*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName<Wrapper>));
  if (wrapper == nullptr) throw nb::python_error();
  PyCapsule_SetName(capsule.ptr(), kUsedCapsuleName<Wrapper>);
  return view_of(own(wrapper), device);
}

DLDevice dlpack_device(const Array& array) {
  const std::optional<Device> device = array.device();
  if (!device || device->info().backend == "cpu") return {kDLCPU, 0};
  return {device->info().backend == "cuda" ? kDLCUDA : kDLOpenCL, device->info().index};
}

template <class Wrapper>
nb::object produce(const Array& array, uint64_t flags) {
  struct Export {
    Wrapper wrapper;
    Array array;
    Extents shape, strides;
  };
  auto held = std::make_unique<Export>(Export{{}, array, array.shape(), array.geometry().strides});
  for (int64_t& stride : held->strides) {
    if (stride % array.element().size() != 0) throw nb::buffer_error("DLPack needs strides that are whole elements");
    stride /= array.element().size();
  }
  Wrapper& wrapper = held->wrapper;
  wrapper.dl_tensor = {array.share(),           dlpack_device(array),
                       array.geometry().ndim(), dlpack_type_of(array.element()),
                       held->shape.data(),      held->strides.data()};
  wrapper.deleter = [](Wrapper* self) { delete static_cast<Export*>(self->manager_ctx); };
  if constexpr (kIsVersioned<Wrapper>) {
    wrapper.version = {1, 0};
    wrapper.flags = flags;
  }
  PyObject* capsule = PyCapsule_New(&wrapper, kCapsuleName<Wrapper>, [](PyObject* self) {
    // A consumer renames the capsule when it takes the tensor over.
    if (PyCapsule_IsValid(self, kCapsuleName<Wrapper>) == 0) return;
    auto* unused = static_cast<Wrapper*>(PyCapsule_GetPointer(self, kCapsuleName<Wrapper>));
    unused->deleter(unused);
  });
  if (capsule == nullptr) throw nb::python_error();
  wrapper.manager_ctx = held.release();
  return nb::steal(capsule);
}

}  // namespace

std::optional<Imported> import_through_exchange(nb::handle value) {
  const DLPackExchangeAPI* exchange = exchange_of(value.type());
  if (exchange == nullptr) return std::nullopt;
  // PyTorch refuses these through its other protocols, since a kernel's writes would escape its gradients.
  static const nb::handle requires_grad = PyUnicode_InternFromString("requires_grad");
  if (nb::getattr(value, requires_grad, nb::none()).ptr() == Py_True) return std::nullopt;
  DLManagedTensorVersioned* given = nullptr;
  if (exchange->managed_tensor_from_py_object_no_sync(value.ptr(), &given) != 0) throw nb::python_error();
  std::shared_ptr<DLManagedTensorVersioned> wrapper = own(given);
  // Only `__dlpack__` refuses a tensor that PyTorch has conjugated lazily.
  if (given->dl_tensor.dtype.code == kDLComplex) return std::nullopt;
  const DLDevice place = given->dl_tensor.device;
  const Device device = device_at(place.device_type, place.device_id);
  Imported imported{view_of(std::move(wrapper), device)};
  if (device.info().backend == "cuda") {
    void* stream = nullptr;
    if (exchange->current_work_stream(place.device_type, place.device_id, &stream) != 0) throw nb::python_error();
    imported.producer =
        stream == nullptr ? device.default_queue() : Queue::adopt(device, reinterpret_cast<uintptr_t>(stream));
  }
  return imported;
}

Array import_dlpack(nb::handle value, const Queue* consumer) {
  const nb::object place = value.attr("__dlpack_device__")();
  const Device device =
      device_at(nb::cast<int32_t>(nb::int_(place[0])), place[1].is_none() ? 0 : nb::cast<int32_t>(place[1]));
  nb::object stream = nb::none();
  if (device.info().backend == "cuda") {
    stream = nb::int_(
        (consumer != nullptr && consumer->device() == device ? *consumer : device.default_queue()).native_handle());
  }
  nb::object capsule;
  try {
    capsule = value.attr("__dlpack__")("stream"_a = stream, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = value.attr("__dlpack__")("stream"_a = stream);
  }
  return PyCapsule_IsValid(capsule.ptr(), kCapsuleName<DLManagedTensorVersioned>) != 0
             ? consume<DLManagedTensorVersioned>(capsule, device)
             : consume<DLManagedTensor>(capsule, device);
}

nb::object export_dlpack(const Array& array, nb::handle stream, nb::handle max_version, bool is_copy) {
  dlpack_type_of(array.element());
  if (dlpack_device(array).device_type == kDLOpenCL) {
    throw nb::buffer_error(
        "an array on OpenCL goes through DLPack only as a copy on the host\nhelp: ask for that, as with "
        "numpy.from_dlpack(a, device=\"cpu\")");
  }
  if (dlpack_device(array).device_type == kDLCPU) {
    publish_address(array);
    for (const runtime::Use& use : array.memory()->unfinished_uses()) use.queue->wait();
  } else if (const int64_t handle = stream.is_none() ? 1 : nb::cast<int64_t>(stream); handle != -1) {
    order_after_uses(Queue::adopt(array.device().value_or(Device()), handle), array);
  }
  if (!max_version.is_none() && nb::cast<int>(max_version[0]) >= 1) {
    return produce<DLManagedTensorVersioned>(
        array, (array.writable() ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY) | (is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0));
  }
  if (!array.writable()) throw nb::buffer_error("a read-only array needs DLPack 1.0 or later");
  return produce<DLManagedTensor>(array, 0);
}

nb::tuple dlpack_device_of(const Array& array) {
  const DLDevice device = dlpack_device(array);
  return nb::make_tuple(int32_t{device.device_type}, device.device_id);
}

}  // namespace lanewise::bindings
