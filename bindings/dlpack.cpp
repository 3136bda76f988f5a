#include <nanobind/ndarray.h>

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "host.h"
#include "interop.h"
#include "lanewise/error.h"
#include "runtime/queue_state.h"
#include "support/text.h"
#include "twin.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Code = nb::dlpack::dtype_code;
using Tensor = nb::dlpack::dltensor;

enum DeviceType : int32_t { kCpu = 1, kCuda = 2, kCudaHost = 3, kOpenCl = 4, kCudaManaged = 13 };
constexpr uint64_t kReadOnly = 1, kIsCopy = 2;

struct Managed {
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";
  Tensor tensor;
  void* context;
  void (*deleter)(Managed*);
};

struct Versioned {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";
  uint32_t major, minor;
  void* context;
  void (*deleter)(Versioned*);
  uint64_t flags;
  Tensor tensor;
};

/// DLPack's table of C functions, which a class may offer in place of the much slower `__dlpack__`.
struct Exchange {
  uint32_t major, minor;
  const Exchange* older;
  void* allocate;
  int (*from_object)(void* object, Versioned** tensor);
  void *to_object, *borrow_from_object;
  int (*current_stream)(int32_t device_type, int32_t device_id, void** stream);
};

/// Null if the class has none that we understand.
const Exchange* exchange_of(nb::handle type) {
  static auto& known = *new std::vector<std::pair<nb::handle, const Exchange*>>;
  for (const auto& [seen, exchange] : known) {
    if (seen.is(type)) return exchange;
  }
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* exchange = static_cast<const Exchange*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (exchange != nullptr && exchange->major != 1) exchange = exchange->older;
  return known.emplace_back(type.inc_ref(), exchange).second;
}

nb::dlpack::dtype dlpack_type_of(Scalar type) {
  const Code code = is_signed(type)     ? Code::Int
                    : is_unsigned(type) ? Code::UInt
                    : is_float(type)    ? Code::Float
                    : is_complex(type)  ? Code::Complex
                                        : Code::Bool;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(type)), 1};
}

Scalar scalar_of(nb::dlpack::dtype type) {
  for (int i = 0; i < static_cast<int>(Scalar::Buffer); ++i) {
    if (dlpack_type_of(static_cast<Scalar>(i)) == type) return static_cast<Scalar>(i);
  }
  const bool is_bfloat = type.code == static_cast<uint8_t>(Code::Bfloat);
  throw Error(cat("tensors of ",
                  is_bfloat ? "bfloat16" : cat("DLPack type ", int{type.code}, " with ", int{type.bits}, " bits"),
                  " are not supported"));
}

Device device_at(int32_t type, int32_t number) {
  if (type == kCpu || type == kCudaHost) return Device("cpu");
  if (type == kCuda || type == kCudaManaged) return Device(cat("cuda:", number));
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
  if constexpr (std::is_same_v<Wrapper, Versioned>) {
    if (wrapper->major != 1) throw Error(cat("DLPack version ", wrapper->major, " is not supported"));
    writable = (wrapper->flags & (kReadOnly | kIsCopy)) == 0;  // What is written to a copy would be lost.
  }
  const Tensor& tensor = wrapper->tensor;
  Geometry geometry = Geometry::dense(scalar_of(tensor.dtype), Extents(tensor.shape, tensor.shape + tensor.ndim));
  for (int axis = 0; tensor.strides != nullptr && axis < tensor.ndim; ++axis) {
    geometry.strides[axis] = tensor.strides[axis] * geometry.element.size();
  }
  std::byte* data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  return Array::on_device(device, data, std::move(geometry), std::move(wrapper), writable);
}

template <class Wrapper>
Array consume(nb::handle capsule, Device device) {
  auto* wrapper = static_cast<Wrapper*>(PyCapsule_GetPointer(capsule.ptr(), Wrapper::kName));
  if (wrapper == nullptr) throw nb::python_error();
  PyCapsule_SetName(capsule.ptr(), Wrapper::kUsedName);
  return view_of(own(wrapper), device);
}

nb::dlpack::device dlpack_device(const Array& array) {
  const std::optional<Device> device = array.device();
  if (!device || device->info().backend == "cpu") return {kCpu, 0};
  return {device->info().backend == "cuda" ? kCuda : kOpenCl, device->info().index};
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
  wrapper.tensor = {array.share(),           dlpack_device(array),
                    array.geometry().ndim(), dlpack_type_of(array.element().scalar()),
                    held->shape.data(),      held->strides.data()};
  wrapper.deleter = [](Wrapper* self) { delete static_cast<Export*>(self->context); };
  if constexpr (std::is_same_v<Wrapper, Versioned>) {
    wrapper.major = 1;
    wrapper.flags = flags;
  }
  PyObject* capsule = PyCapsule_New(&wrapper, Wrapper::kName, [](PyObject* self) {
    // A consumer renames the capsule when it takes the tensor over.
    if (PyCapsule_IsValid(self, Wrapper::kName) == 0) return;
    auto* unused = static_cast<Wrapper*>(PyCapsule_GetPointer(self, Wrapper::kName));
    unused->deleter(unused);
  });
  if (capsule == nullptr) throw nb::python_error();
  wrapper.context = held.release();
  return nb::steal(capsule);
}

}  // namespace

std::optional<Imported> import_through_exchange(nb::handle value) {
  const Exchange* exchange = exchange_of(value.type());
  if (exchange == nullptr) return std::nullopt;
  // PyTorch refuses these through its other protocols, since a kernel's writes would escape its gradients.
  static const nb::handle requires_grad = PyUnicode_InternFromString("requires_grad");
  if (nb::getattr(value, requires_grad, nb::none()).ptr() == Py_True) return std::nullopt;
  Versioned* given = nullptr;
  if (exchange->from_object(value.ptr(), &given) != 0) throw nb::python_error();
  std::shared_ptr<Versioned> wrapper = own(given);
  // Only `__dlpack__` refuses a tensor that PyTorch has conjugated lazily.
  if (given->tensor.dtype.code == static_cast<uint8_t>(Code::Complex)) return std::nullopt;
  const nb::dlpack::device place = given->tensor.device;
  const Device device = device_at(place.device_type, place.device_id);
  Imported imported{view_of(std::move(wrapper), device)};
  if (device.info().backend == "cuda") {
    void* stream = nullptr;
    if (exchange->current_stream(place.device_type, place.device_id, &stream) != 0) throw nb::python_error();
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
  return PyCapsule_IsValid(capsule.ptr(), Versioned::kName) != 0 ? consume<Versioned>(capsule, device)
                                                                 : consume<Managed>(capsule, device);
}

nb::object export_dlpack(const Array& array, nb::handle stream, nb::handle max_version, bool is_copy) {
  if (array.element().record() != nullptr) throw nb::buffer_error("DLPack cannot describe an array of records");
  if (dlpack_device(array).device_type == kOpenCl) {
    throw nb::buffer_error(
        "an array on OpenCL goes through DLPack only as a copy on the host\nhelp: ask for that, as with "
        "numpy.from_dlpack(a, device=\"cpu\")");
  }
  if (dlpack_device(array).device_type == kCpu) {
    publish_address(array);
    for (const runtime::Use& use : array.memory()->unfinished_uses()) use.queue->wait();
  } else if (const int64_t handle = stream.is_none() ? 1 : nb::cast<int64_t>(stream); handle != -1) {
    order_after_uses(Queue::adopt(array.device().value_or(Device()), handle), array);
  }
  if (!max_version.is_none() && nb::cast<int>(max_version[0]) >= 1) {
    return produce<Versioned>(array, (array.writable() ? 0 : kReadOnly) | (is_copy ? kIsCopy : 0));
  }
  if (!array.writable()) throw nb::buffer_error("a read-only array needs DLPack 1.0 or later");
  return produce<Managed>(array, 0);
}

nb::tuple dlpack_device_of(const Array& array) {
  const nb::dlpack::device device = dlpack_device(array);
  return nb::make_tuple(device.device_type, device.device_id);
}

}  // namespace lanewise::bindings
