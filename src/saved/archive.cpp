#include "saved/archive.h"

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>
#include <variant>

#include "frontend/limits.h"
#include "saved/fields.h"
#include "saved/validation.h"
#include "support/text.h"

namespace lanewise::saved {
namespace {

/// Of statements, expressions and types together. Everything that walks them recurses.
/// Blocks, and then the expressions in them.
constexpr int kMaxDepth = 4 * frontend::kMaxNesting;

template <class Choice, size_t kCount>
constexpr auto names_from(auto name) {
  Names<Choice, kCount> names;
  for (size_t i = 0; i < kCount; ++i) names[i] = {static_cast<Choice>(i), name(static_cast<Choice>(i))};
  return names;
}

const auto& names_of(Order /*unused*/) { return kOrders; }
const auto& names_of(Space /*unused*/) { return kSpaces; }
const auto& names_of(ir::Op /*unused*/) {
  static constexpr auto kNames = names_from<ir::Op, std::size(ir::kOps)>([](ir::Op op) { return info(op).text; });
  return kNames;
}
const auto& names_of(Scalar /*unused*/) {
  static const auto kNames = names_from<Scalar, static_cast<size_t>(Scalar::Buffer) + 1>(name_of);
  return kNames;
}

template <class Value>
concept Enumeration = std::is_enum_v<Value>;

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

  void write(const Enumeration auto& choice) {
    const auto& names = names_of(choice);
    write(std::find_if(names.begin(), names.end(), [&](const auto& row) { return row.first == choice; })->second);
  }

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
    std::visit([&]<class Alternative>(const Alternative& value) { (*this)(kTag<Alternative>, value); }, choice);
  }

  void write(const DType& element) {
    write(element.record() != nullptr);
    element.record() != nullptr ? write(*element.record()) : write(element.scalar());
  }

  void write(const ir::Expr& node) {
    (*this)(node->op, node->type);
    if (node->op != ir::Op::Constant) return (*this)(node->id, node->unit, node->operands);
    write(is_float(node->type) ? std::bit_cast<int64_t>(node->real) : static_cast<int64_t>(node->range.low));
  }

  template <class Structure>
  void write(const Structure& value) {
    // The lists of fields serve the reader too, so they take nothing const.
    if constexpr (!std::is_empty_v<Structure>) fields(*this, const_cast<Structure&>(value));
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

  [[noreturn]] static void refuse_name(std::string_view name) {
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
    const bool shows = name.size() < 50 && std::all_of(name.begin(), name.end(), is_plain);
    throw Invalid(shows ? cat("the name '", name, "' is unknown") : "a name is unknown");
  }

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

  template <Enumeration Choice>
  void read(Choice& choice) {
    const std::string_view name = text();
    const auto& names = names_of(Choice());
    const auto found = std::find_if(names.begin(), names.end(), [&](const auto& row) { return row.second == name; });
    if (found == names.end()) refuse_name(name);
    choice = found->first;
  }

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
          ((tag == kTag<Alternatives> && (read(choice.template emplace<Alternatives>()), true)) || ...);
      if (!is_known) refuse_name(tag);
    });
  }

  void read(DType& element) {
    nested([&] { element = next<bool>() ? DType(next<Record>()) : DType(next<Scalar>()); });
  }

  void read(ir::Expr& value) {
    ir::Node node = {};
    (*this)(node.op, node.type);
    if (is_complex(node.type)) throw Invalid("an expression is complex");
    if (node.op == ir::Op::Constant) {
      const auto bits = next<int64_t>();
      value = is_float(node.type) ? ir::real_constant(node.type, std::bit_cast<double>(bits))
                                  : ir::constant(node.type, bits);
      return;
    }
    nested([&] { (*this)(node.id, node.unit, node.operands); });
    const ir::Typing typing = info(node.op).typing;
    const bool is_position = typing == ir::Typing::Int32 || typing == ir::Typing::Int64;
    node.range = is_position ? ir::position(node.op)->range : ir::Interval::of(node.type);
    value = std::make_shared<const ir::Node>(std::move(node));
  }

  template <class Structure>
  void read(Structure& value) {
    if constexpr (!std::is_empty_v<Structure>) fields(*this, value);
  }

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

std::string write_entries(const std::vector<Entry>& entries) {
  Writer write;
  write(entries);
  return write.take();
}

std::vector<Entry> read_entries(std::string_view bytes) {
  Reader read(bytes);
  std::vector<Entry> entries;
  read(entries);
  if (!read.is_at_end()) throw Invalid("something follows the last kernel");
  return entries;
}

}  // namespace lanewise::saved
