#include "bindings/launch/cuda_arguments.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "bindings/arrays/numpy.h"
#include "bindings/arrays/twin.h"
#include "bindings/host.h"
#include "bindings/objects.h"
#include "runtime/device/device_state.h"
#include "runtime/kernel/kernel_state.h"
#include "runtime/kernel/numbers.h"
#include "support/allocations.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using runtime::Memory;
using runtime::Reachable;

std::optional<Scalar> scalar_of_cpp_type(std::string_view name) {
  using enum Scalar;
  static const std::map<std::string_view, Scalar> scalars = {{"bool", Bool},        {"char", Int8},
                                                             {"signed char", Int8}, {"unsigned char", UInt8},
                                                             {"short", Int16},      {"unsigned short", UInt16},
                                                             {"int", Int32},        {"unsigned int", UInt32},
                                                             {"long", Int64},       {"unsigned long", UInt64},
                                                             {"long long", Int64},  {"unsigned long long", UInt64},
                                                             {"__half", Float16},   {"float", Float32},
                                                             {"double", Float64}};
  const auto found = scalars.find(name);
  return found != scalars.end() ? std::optional(found->second) : std::nullopt;
}

std::string_view without_qualifiers(std::string_view type) {
  for (const std::string_view word : {"const ", "volatile "}) {
    if (type.starts_with(word)) type.remove_prefix(word.size());
  }
  for (const std::string_view word : {"__restrict", "restrict", "volatile", "const"}) {
    if (type.ends_with(word) && type.find('*') != std::string::npos) type.remove_suffix(word.size());
    if (type.ends_with(' ')) type.remove_suffix(1);
  }
  return type;
}

/// Bytes may be anything, and an integer's sign does not matter.
bool may_point_to(Scalar declared, const TypeCode& array) {
  if (is_integer(declared) && size_of(declared) == 1) return true;
  if (array.table_entry != 0) return false;
  return part_of(array.scalar) == declared ||
         (is_integer(declared) && is_integer(array.scalar) && size_of(declared) == size_of(array.scalar));
}

void copy_bytes(std::byte* place, size_t room, const void* data, size_t bytes) {
  std::memcpy(place, data, std::min(room, bytes));
}

}  // namespace

std::shared_ptr<Memory> make_reachable(runtime::DeviceState& cpu,
                                       std::vector<runtime::ImageArguments::Target> targets) {
  const auto entries = std::make_shared<std::vector<std::shared_ptr<Reachable>>>();
  const auto enter = [&](const std::shared_ptr<Memory>& memory) {
    const auto first = reinterpret_cast<uintptr_t>(memory->data()), last = first + memory->bytes() - 1;
    if (memory->bytes() == 0) return;
    const auto near = allocations::nearest(first + memory->bytes() / 2);
    const bool is_taken = near && near->address <= last && first < near->address + near->bytes;
    entries->push_back(is_taken ? Reachable::holding(first)
                                : Reachable::create(memory, memory->bytes(), Reachable::Kind::Device));
  };
  for (const std::shared_ptr<Memory>& memory : all_twin_memory()) enter(memory);
  std::ranges::sort(targets, {}, &runtime::ImageArguments::Target::data);
  for (auto next = targets.begin(); next != targets.end();) {
    if (next->array.memory != nullptr) {
      enter((next++)->array.memory->shared_from_this());
      continue;
    }
    // NumPy's arrays that overlap become one.
    const std::byte *begin = next->data, *end = begin + 1;
    nb::list owners;
    for (; next != targets.end() && next->array.memory == nullptr && next->data < end; ++next) {
      end = std::max(end, next->data + next->bytes);
      owners.append(nb::handle(static_cast<PyObject*>(next->array.owner)));
    }
    enter(Memory::borrow(nullptr, const_cast<std::byte*>(begin), end - begin, share_object(owners)));
  }
  return Memory::adopt(cpu, nullptr, ir::kAllMemoryBytes, entries);
}

CudaArguments::CudaArguments(const ir::ImageKernel& kernel, std::shared_ptr<const runtime::LoadedObjects> objects,
                             bool is_raw)
    : bindings_(kernel.bindings), objects_(std::move(objects)), is_raw_(is_raw) {
  for (const ir::Parameter& declared : kernel.parameters) {
    std::string_view type = without_qualifiers(declared.type);
    // A pointer to an array is written `float (*)[4]`.
    const bool is_pointer = type.ends_with('*') || (type.ends_with(']') && type.find("(*") != std::string::npos);
    if (is_pointer) type = without_qualifiers(type.substr(0, type.ends_with('*') ? type.size() - 1 : type.find("(*")));
    parameters_.push_back(
        {declared.type, bytes_, static_cast<size_t>(declared.bytes), is_pointer, scalar_of_cpp_type(type)});
    bytes_ += declared.bytes;
  }
}

void CudaArguments::read_number(const Parameter& parameter, const Number& number, std::byte* place) const {
  if (is_raw_ ||
      (!parameter.scalar && is_complex(number.type) && parameter.bytes == static_cast<size_t>(size_of(number.type)))) {
    std::array words = number.words;
    if (number.type == Scalar::Complex64) words = {words[0] | words[1] << 32};
    return copy_bytes(place, parameter.bytes, words.data(), sizeof words);
  }
  std::optional<Scalar> wanted = parameter.is_pointer ? Scalar::UInt64 : parameter.scalar;
  if (!wanted && is_integer(number.type)) {
    // An enumeration is one integer, if the kernel reads it at all.
    const auto index = static_cast<uint32_t>(&parameter - parameters_.data());
    const auto found = std::ranges::find_if(bindings_, [&](const ir::Binding& each) {
      return each.kind <= ir::Binding::Kind::Pointer && each.index == index;
    });
    if (found == bindings_.end()) return;
    if (found->kind == ir::Binding::Kind::Number && is_integer(found->type) &&
        static_cast<size_t>(size_of(found->type)) == parameter.bytes)
      wanted = found->type;
  }
  if (!wanted || (parameter.is_pointer && !is_integer(number.type)))
    throw Error(cat("expected ", parameter.is_pointer ? "an array" : "a NumPy record or bytes", " for `",
                    parameter.type, "`, but got a number"));
  copy_bytes(place, parameter.bytes, runtime::convert_argument(number, *wanted).words.data(), sizeof(uint64_t));
}

std::optional<CudaArguments::Target> CudaArguments::read(const Parameter& parameter, PyObject* value, std::byte* place,
                                                         Call& call) const {
  if (value == Py_None && (parameter.is_pointer || is_raw_)) return {};
  const bool is_structure = !parameter.is_pointer && !parameter.scalar;
  if (is_raw_ ? PyBytes_Check(value) : is_structure && PyObject_CheckBuffer(value) != 0 && !numpy_number(value)) {
    const auto bytes = nb::steal<nb::bytes>(PyBytes_FromObject(value));
    if (!bytes.is_valid()) throw nb::python_error();
    if (!is_raw_ && bytes.size() != parameter.bytes)
      throw Error(cat('`', parameter.type, "` has ", parameter.bytes, " bytes, but got ", bytes.size()));
    copy_bytes(place, parameter.bytes, bytes.data(), bytes.size());
    return {};
  }

  const size_t first_code = call.codes().size(), first_word = call.arguments().words.size();
  call.add(value);
  const TypeCode code = call.codes()[first_code];
  const uint64_t* words = call.arguments().words.data() + first_word;
  if (code.kind == TypeCode::Kind::Number) {
    read_number(parameter, {code.scalar, {words[0], is_complex(code.scalar) ? words[1] : 0}}, place);
    return {};
  }
  if (code.kind != TypeCode::Kind::Array || (!parameter.is_pointer && !is_raw_))
    throw Error(cat("expected ",
                    parameter.is_pointer ? "an array"
                    : is_structure       ? "a NumPy record or bytes"
                                         : "a number",
                    " for `", parameter.type, "`, but got ", type_name_of(value)));

  const runtime::ArrayArgument array = call.arguments().arrays[call.arguments().arrays.size() - 1];
  if (array.memory != nullptr && array.memory->device() != nullptr &&
      !array.memory->device()->traits().shares_host_memory)
    throw Error(
        "CUDA C++ runs on the CPU, but the array is on another device\nhelp: make it inside `with "
        "lanewise.Device(\"cpu\"):`");
  copy_bytes(place, parameter.bytes, words, sizeof(uint64_t));
  if (is_raw_ && array.memory != nullptr) return Target{array.memory->data(), array.memory->bytes(), array};

  const DType element = std::get<ArrayType>(types_of({&code, 1})[0]).element;
  if (!code.is_c && !code.is_fortran)
    throw Error("a pointer needs an array with no gaps\nhelp: pass a contiguous copy");
  if (parameter.scalar && !may_point_to(*parameter.scalar, code))
    throw Error(cat("`", parameter.type, "` needs an array of ", to_string(DType(*parameter.scalar)),
                    ", but got one of ", to_string(element)));
  size_t bytes = element.size();
  for (int axis = 0; axis < code.ndim; ++axis) bytes *= words[1 + axis];
  return Target{reinterpret_cast<const std::byte*>(words[0]), bytes, array};
}

void CudaArguments::operator()(const Dispatcher::Declaration& declared, const Overload& overload,
                               std::span<PyObject* const> values, Call& call) const {
  declared.check_count(values.size(), false);
  std::vector<std::byte> bytes(bytes_);
  std::vector<const void*> places;
  std::vector<std::optional<Target>> targets;
  for (const Parameter& parameter : parameters_) {
    places.push_back(&bytes[parameter.offset]);
    try {
      targets.push_back(read(parameter, values[targets.size()], &bytes[parameter.offset], call));
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      declared.refuse(targets.size(), error.what());
    }
  }

  const auto resolve = [&](const ir::Binding& pointer) -> std::optional<Target> {
    if (pointer.offset == 0 && targets[pointer.index]) return targets[pointer.index];
    const std::byte* address = nullptr;
    std::memcpy(static_cast<void*>(&address), &bytes[parameters_[pointer.index].offset + pointer.offset],
                sizeof address);
    const std::shared_ptr<Memory> memory = twin_memory_holding(address);
    if (!memory) return {};
    call.kept.push_back(memory);
    return Target{memory->data(), memory->bytes(), {memory.get(), nullptr, true}};
  };
  runtime::DeviceState& cpu = twin_device().state();
  const auto bound = std::make_shared<runtime::ImageArguments>(cpu, bindings_, places.data(), *objects_, resolve);
  call.kept.push_back(bound);

  runtime::Arguments& arguments = call.arguments();
  arguments.words.resize(0);
  arguments.arrays.resize(0);
  for (const uint64_t word : bound->arguments.words) arguments.words.push_back(word);
  for (const runtime::ArrayArgument& array : bound->arguments.arrays) arguments.arrays.push_back(array);
  size_t array = 0;
  for (const ir::Binding& binding : bindings_) {
    if (binding.kind == ir::Binding::Kind::Memory) {
      std::vector<Target> given;
      for (const std::optional<Target>& target : targets) {
        if (!target || target->bytes == 0 ||
            (!target->array.writable && overload.kernel.state().arrays()[array].is_written))
          continue;
        given.push_back(*target);
        call.waits |= target->array.memory == nullptr || target->array.memory->device() == nullptr;
      }
      const std::shared_ptr<Memory> reachable = make_reachable(cpu, given);
      arguments.arrays[array].memory = reachable.get();
      call.kept.push_back(reachable);
    }
    array += binding.kind != ir::Binding::Kind::Number ? 1 : 0;
  }
  call.device = &cpu;
}

}  // namespace lanewise::bindings
