#include "codegen/c/names.h"

#include "ir/walk.h"
#include "support/text.h"
#include "support/utf8.h"

namespace lanewise::c {
namespace {

constexpr bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_word_character(char c) { return is_capital(c) || (c >= 'a' && c <= 'z') || is_digit(c) || c == '_'; }

/// As in "u03b1".
std::string spelled_out(char32_t point) {
  std::string digits;
  for (; point != 0 || digits.size() < 4; point /= 16) digits.insert(digits.begin(), "0123456789abcdef"[point % 16]);
  return 'u' + digits;
}

std::string identifier(std::string_view wanted) {
  std::string name;
  while (!wanted.empty()) {
    if (static_cast<unsigned char>(wanted.front()) > 0x7F) {
      name += spelled_out(take_character(wanted));
      continue;
    }
    if (is_word_character(wanted.front())) {
      name += wanted.front();
    } else if (!name.empty() && wanted.size() > 1) {
      name += '_';
    }
    wanted.remove_prefix(1);
  }
  // These beginnings belong to the C compiler.
  while (name.size() > 1 && name[0] == '_' && (name[1] == '_' || is_capital(name[1]))) name.erase(0, 1);
  return name.empty() || is_digit(name[0]) ? "tmp" + name : name;
}

}  // namespace

bool has_word(std::string_view words, std::string_view word) {
  return words.find(cat(' ', word, ' ')) != std::string_view::npos;
}

bool is_vector_type(std::string_view elements, std::string_view name) {
  const size_t stem = name.find_last_not_of("0123456789") + 1;
  return has_word(" 1 2 3 4 8 16 ", name.substr(stem)) && has_word(elements, name.substr(0, stem));
}

bool looks_like_c_macro(std::string_view name) {
  constexpr std::string_view kLimited =
      " BC_BASE BC_DIM CHAR DBL FLT HOST_NAME INT IOV LINE LLONG LONG NAME PATH RAND SCHAR SHRT SIZE SSIZE TMP UCHAR "
      "UINT"
      " ULLONG ULONG USHRT ";
  constexpr std::string_view kConstants = " 1_PI 2_PI 2_SQRTPI E LN10 LN2 LOG10E LOG2E PI PI_2 PI_4 SQRT1_2 SQRT2 ";
  if (name.starts_with("M_")) return has_word(kConstants, name.substr(2, name.size() - (name.ends_with("_F") ? 4 : 2)));
  return (name.ends_with("_MIN") || name.ends_with("_MAX")) && has_word(kLimited, name.substr(0, name.size() - 4));
}

void Names::reserve_functions(const ir::Module& module) {
  // Only the functions that are called are kept from variables, so that `y1` and `gamma` usually stay as they are.
  for (const ir::Function& function : module.functions) {
    ir::for_each_node(function.body, [&](const ir::Expr& node) {
      const std::string_view spelling = ir::info(node->op).spelling;
      if (is_float(node->type) && !spelling.empty()) {
        visible_.insert(cat(spelling, node->type == Scalar::Float64 ? "" : library_.dialect().float_suffix));
      }
    });
  }
}

std::string Names::declare(std::string_view wanted) {
  const std::string stem = identifier(wanted);
  std::string name = stem;
  int& number = last_numbers_.try_emplace(stem, 1).first->second;
  const int earlier_number = number;
  while (!is_free(name)) {
    // A whole family of names may be reserved by its beginning.
    const bool reserved = library_.dialect().is_keyword(cat(stem, "_2"));
    name = cat(reserved ? "my_" : "", stem, stem.ends_with('_') ? "" : "_", ++number);
  }
  visible_.insert(name);
  if (!scopes_.empty()) scopes_.back().push_back({name, stem, earlier_number});
  return name;
}

void Names::close_scope() {
  for (auto declared = scopes_.back().rbegin(); declared != scopes_.back().rend(); ++declared) {
    visible_.erase(declared->name);
    last_numbers_[declared->stem] = declared->earlier_number;
  }
  scopes_.pop_back();
}

bool Names::is_free(const std::string& name) const {
  const Dialect& dialect = library_.dialect();
  return !visible_.contains(name) && !dialect.is_keyword(name) && !library_.has_name(name) &&
         !(scopes_.empty() && (dialect.is_predeclared(name) || name == "_"));
}

}  // namespace lanewise::c
