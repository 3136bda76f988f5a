#include "saved/archive.h"

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <tuple>
#include <utility>
#include <variant>

#include "frontend/limits.h"
#include "saved/image_format.h"
#include "support/text.h"

namespace lanewise::saved {
namespace {

/// Of statements, expressions and types together. Everything that walks them recurses.
constexpr int kMaxDepth = 4 * frontend::kMaxNesting;

class Writer {
 public:
  void operator()(const auto&... values) { (write(values), ...); }
  std::string take() { return std::move(bytes_); }

 private:
  void write(const std::integral auto& integer) {
    const auto wide = static_cast<int64_t>(integer);
    uint64_t rest = (static_cast<uint64_t>(wide) << 1) ^ static_cast<uint64_t>(wide >> 63);
    for (; rest >= 0x80; rest >>= 7) bytes_ += static_cast<char>(rest | 0x80);
    bytes_ += static_cast<char>(rest);
  }

  void write(std::string_view text) {
    write(text.size());
    bytes_ += text;
  }
  void write(const std::string& text) { write(std::string_view(text)); }

  template <class Item>
  void write(const std::vector<Item>& items) {
    write(items.size());
    for (const Item& item : items) write(item);
  }

  template <class Item>
  void write(const std::optional<Item>& item) {
    write(item.has_value());
    if (item) write(*item);
  }

  template <class... Alternatives>
  void write(const std::variant<Alternatives...>& choice) {
    std::visit([&]<class Alternative>(const Alternative& value) { (*this)(Alternative::kTag, value); }, choice);
  }

  void write(const v1::Element& element) {
    write(element.is_record);
    element.is_record ? (*this)(element.fields, element.size) : write(element.scalar);
  }

  void write(const v1::Node& node) {
    (*this)(node.op, node.type);
    node.is_constant() ? write(node.bits) : (*this)(node.id, node.unit, node.operands);
  }

  template <class Structure>
  void write(const Structure& value) {
    // The lists of members serve the reader too, so they are not const.
    std::apply(*this, const_cast<Structure&>(value).stored());
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }
  bool is_at_end() const { return rest_.empty(); }

 private:
  template <class Value>
  Value next() {
    Value value = {};
    read(value);
    return value;
  }

  std::string_view take(size_t count) {
    if (count > rest_.size()) throw Invalid("it ends too soon");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  std::string_view text() { return take(next<uint32_t>()); }

  void nested(auto&& read_inner) {
    if (++depth_ > kMaxDepth) throw Invalid(cat("something is nested more than ", kMaxDepth, " deep"));
    read_inner();
    --depth_;
  }

  template <std::integral Integer>
  void read(Integer& integer) {
    uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
      if (shift >= 64) throw Invalid("a number is too long");
      const auto byte = static_cast<uint8_t>(take(1)[0]);
      bits |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    const auto wide = static_cast<int64_t>((bits >> 1) ^ -(bits & 1));
    integer = static_cast<Integer>(wide);
    if (static_cast<int64_t>(integer) != wide) throw Invalid("a number is out of range");
  }

  void read(std::string& value) { value = text(); }

  /// Nothing is reserved, so a false length costs no memory.
  template <class Item>
  void read(std::vector<Item>& items) {
    for (auto count = next<uint32_t>(); count > 0; --count) read(items.emplace_back());
  }

  template <class Item>
  void read(std::optional<Item>& item) {
    if (next<bool>()) read(item.emplace());
  }

  template <class... Alternatives>
  void read(std::variant<Alternatives...>& choice) {
    const std::string_view tag = text();
    nested([&] {
      const bool is_known =
          ((tag == Alternatives::kTag && (read(choice.template emplace<Alternatives>()), true)) || ...);
      if (!is_known) refuse_name(tag);
    });
  }

  void read(v1::Element& element) {
    read(element.is_record);
    nested([&] { element.is_record ? (*this)(element.fields, element.size) : read(element.scalar); });
  }

  void read(v1::Node& node) {
    (*this)(node.op, node.type);
    nested([&] { node.is_constant() ? read(node.bits) : (*this)(node.id, node.unit, node.operands); });
  }

  template <class Structure>
  void read(Structure& value) {
    std::apply(*this, value.stored());
  }

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

void refuse_name(std::string_view name) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
  const bool shows = name.size() < 50 && std::ranges::all_of(name, is_plain);
  throw Invalid(shows ? cat("the name '", name, "' is unknown") : "a name is unknown");
}

template <class Stored>
std::string to_bytes(const Stored& stored) {
  Writer write;
  write(stored);
  return write.take();
}

template <class Stored>
Stored from_bytes(std::string_view bytes) {
  Reader read(bytes);
  Stored stored;
  read(stored);
  if (!read.is_at_end()) throw Invalid("something follows the last kernel");
  return stored;
}

template std::string to_bytes(const std::vector<v1::Entry>&);
template std::string to_bytes(const v1::ImageContents&);
template std::string to_bytes(const v1::KernelCode&);
template std::vector<v1::Entry> from_bytes(std::string_view);
template v1::ImageContents from_bytes(std::string_view);
template v1::KernelCode from_bytes(std::string_view);

}  // namespace lanewise::saved
