// `print` and `breakpoint`.
#include "frontend/python/encodings/encoded.h"
#include "frontend/python/intrinsics/invocation.h"

namespace lanewise::frontend {
namespace {

/// CUDA's printf takes no more.
constexpr size_t kMaxPrintedValues = 32;

class Line {
 public:
  explicit Line(Builder& builder) : builder_(builder) {}

  void add(const std::string& text) { pieces_.back() += text; }

  void add(const Value& item) {
    const Value value = numeric(builder_, item);
    if (value.type.is<Text>()) return add(value.type.as<Text>()->text);
    if (value.type.is<NoneType>()) return add("None");
    if (value.type.is<Scalar>()) return add_number(value);
    if (value.type.as(Form::Format)) return add_all(items_of(value), "");
    if (format_of<ir::TextFormat>(value.type)) {
      builder_.fail("print() cannot print text that is only known when the kernel runs",
                    "test it with an if statement, and print a literal string in each branch");
    }
    if (!value.type.as(Form::Tuple) && !value.type.as(Form::Vector)) {
      builder_.fail(cat("print() cannot print ", describe(value.type)),
                    format_of<ir::TimeFormat>(value.type) ? "print its count of units, int64(...)"
                    : value.type.is<ArrayType>()          ? "print one element, or print the array on the host"
                                                          : "it prints numbers, strings and tuples of them");
    }
    const std::vector<Value> items = items_of(value);
    add("(");
    add_all(items, ", ");
    add(items.size() == 1 ? ",)" : ")");
  }

  void add_all(const std::vector<Value>& items, const std::string& separator) {
    for (const Value& item : items) {
      if (&item != items.data()) add(separator);
      add(item);
    }
  }

  void emit() {
    if (operands_.size() > kMaxPrintedValues) {
      builder_.fail(cat("print() takes at most ", kMaxPrintedValues, " numbers, but this has ", operands_.size()),
                    "use two calls");
    }
    const ir::SiteId site = builder_.program.site({builder_.focus.span, "print", std::move(pieces_)});
    builder_.emit(ir::Perform{Op::Print, std::move(operands_), std::nullopt, site});
  }

 private:
  void add_number(const Value& value) {
    if (is_complex(value.scalar())) {
      add("(");
      add_number(number(value.real()));
      add(" + ");
      add_number(number(value.imag()));
      return add("j)");
    }
    const Scalar type = value.scalar();
    operands_.push_back(ir::convert(value.real(), is_float(type)     ? Scalar::Float64
                                                  : is_integer(type) ? widened(type)
                                                                     : type));
    pieces_.emplace_back();
  }

  Builder& builder_;
  std::vector<std::string> pieces_ = {""};
  std::vector<Expr> operands_;
};

}  // namespace

void add_print(Table& table) {
  table.add("builtins.breakpoint", "", [](Invocation& call) {
    call.builder.mark(Op::Breakpoint);
    return Value{};
  });
  table.add("builtins.print", "*values sep? end? flush?", [](Invocation& call) {
    const auto text = [&](size_t k, const char* otherwise) -> std::string {
      if (!call.has(k)) return otherwise;
      if (!call[k].type.is<Text>()) call.reject(k, "a string");
      return call[k].type.as<Text>()->text;
    };
    Line line(call.builder);
    line.add_all(items_of(call[0]), text(1, " "));
    line.add(text(2, "\n"));
    line.emit();
    return Value{};
  });
}

}  // namespace lanewise::frontend
