// Structures to bytes and back, between two processes of one release on one machine.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "lanewise/error.h"

namespace lanewise::relay {

/// Specialised for each structure that holds more than numbers, by `RELAYED`.
template <class Structure>
struct Members;

/// It takes the structure apart, so a new member stops the build until it is listed.
#define RELAYED(Structure, ...)     \
  template <>                       \
  struct Members<Structure> {       \
    static auto of(auto& value) {   \
      auto& [__VA_ARGS__] = value;  \
      return std::tie(__VA_ARGS__); \
    }                               \
  };

template <class First, class Second>
struct Members<std::pair<First, Second>> {
  static auto of(auto& pair) { return std::tie(pair.first, pair.second); }
};

template <class Value>
concept Plain = std::is_trivially_copyable_v<Value>;

struct Packer {
  std::string bytes;

  void operator()(const auto&... values) { (add(values), ...); }

  template <class Value>
  void add(const Value& value) {
    if constexpr (std::convertible_to<Value, std::string_view>) {
      add(std::string_view(value).size());
      bytes += value;
    } else if constexpr (Plain<Value>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
    } else if constexpr (requires { value.has_value(); }) {
      add(value.has_value());
      if (value) add(*value);
    } else if constexpr (requires { value.begin(); }) {
      add(value.size());
      for (const auto& item : value) add(item);
    } else {
      std::apply(*this, Members<Value>::of(value));
    }
  }
};

/// Throws `Error` if the bytes end too soon.
struct Unpacker {
  std::string_view rest;

  void operator()(auto&... values) { (read(values), ...); }

  template <class Value>
  Value next() {
    Value value = {};
    read(value);
    return value;
  }

  std::string_view take(size_t count) {
    if (count > rest.size()) throw Error("the report of a CUDA C++ program is cut short");
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  }

  template <class Value>
  void read(Value& value) {
    if constexpr (std::same_as<Value, std::string>) {
      value = take(next<size_t>());
    } else if constexpr (Plain<Value>) {
      std::memcpy(static_cast<void*>(&value), take(sizeof(value)).data(), sizeof(value));
    } else if constexpr (requires { value.has_value(); }) {
      if (next<bool>()) value = next<typename Value::value_type>();
    } else if constexpr (requires { typename Value::mapped_type; }) {
      using Entry = std::pair<typename Value::key_type, typename Value::mapped_type>;
      for (auto count = next<size_t>(); count > 0; --count) value.insert(next<Entry>());
    } else if constexpr (requires { value.begin(); }) {
      for (auto count = next<size_t>(); count > 0; --count) read(value.emplace_back());
    } else {
      std::apply(*this, Members<Value>::of(value));
    }
  }
};

}  // namespace lanewise::relay
