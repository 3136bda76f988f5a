#include "codegen/c/library.h"

#include <algorithm>
#include <stdexcept>

#include "codegen/c/code.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

/// The operations whose meaning in the IR is undefined, or another, in C.
constexpr Routine kPortable[] = {
    {"add", kSigned, "wrapping_add_$S", "$F $T $N($T a, $T b) { return ($U)a + ($U)b; }"},
    {"sub", kSigned, "wrapping_sub_$S", "$F $T $N($T a, $T b) { return ($U)a - ($U)b; }"},
    {"mul", kSigned, "wrapping_mul_$S", "$F $T $N($T a, $T b) { return ($U)a * ($U)b; }"},
    {"neg", kSigned, "wrapping_neg_$S", "$F $T $N($T a) { return 0 - ($U)a; }"},
    {"wrapping_abs", kSigned, "wrapping_abs_$S", "$F $T $N($T a) { return a < 0 ? 0 - ($U)a : ($U)a; }"},
    {"mulhi", kIntegers, "mulhi_$S", "$F $T $N($T a, $T b) { return ((unsigned)a * (unsigned)b) >> $B; }"},

    // These divide without a branch, so that divisions by the same number share its reciprocal.
    {"floordiv", kUnsigned, "floordiv_$S", "$F $T $N($T a, $T b) { return (b == 0 ? 0 : a) / (b == 0 ? 1 : b); }"},
    {"mod", kUnsigned, "mod_$S", "$F $T $N($T a, $T b) { return a % (b == 0 ? 1 : b); }"},
    {"floordiv_by_natural", kSigned, "floordiv_by_natural_$S", R"($F $T $N($T a, $T b) {
  const $T sign = a < 0 ? -1 : 0;
  return b == 0 ? 0 : (($U)(a ^ sign) / ($U)(b == 0 ? 1 : b)) ^ sign;
})"},
    {"mod_by_natural", kSigned, "mod_by_natural_$S", R"($F $T $N($T a, $T b) {
  const $U divisor = b == 0 ? 1 : b;
  const $U rest = ($U)(a < 0 ? ~a : a) % divisor;
  return a < 0 ? divisor - 1 - rest : rest;
})"},
    {"floordiv", kSigned, "floordiv_$S", R"($F $T $N($T a, $T b) {
  const bool gives_zero = b == 0 || (b == -1 && ($U)a == ($U)1 << ($B - 1));
  const $T dividend = gives_zero ? 0 : a, divisor = gives_zero ? 1 : b;
  return dividend / divisor - (dividend % divisor != 0 && (a < 0) != (b < 0));
})"},
    {"mod", kSigned, "mod_$S", R"($F $T $N($T a, $T b) {
  const $T rest = a % (b == 0 || b == -1 ? 1 : b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
})"},

    {"shl", kIntegers, "shift_left_$S", "$F $T $N($T a, $T count) { return ($U)count < $B ? ($U)a << count : 0; }"},
    {"shr", kUnsigned, "shift_right_$S", "$F $T $N($T a, $T count) { return count < $B ? a >> count : 0; }"},
    {"shr", kSigned, "shift_right_$S", "$F $T $N($T a, $T count) { return a >> (($U)count < $B ? count : $B - 1); }"},

    {"wrap", kIntegers, "wrap_index_$S",
     "$F $T $N($T index, $T extent) { return index < 0 ? index + extent : index; }"},
    // In a third of the instructions, and the same from -extent on.
    {"wrap_first", kSigned, "wrap_first_index_$S",
     "$F $T $N($T index, $T extent) { return min(($U)index, ($U)index + ($U)extent); }"},

    // The next value of a loop's counter, or `stop` if it would get that far.
    {"advance", kUnsigned, "advance_$S",
     "$F $T $N($T i, $T stop, $T step) { return stop - i > step ? i + step : stop; }"},
    {"advance", kSigned, "advance_$S", R"($F $T $N($T i, $T stop, $T step) {
  const bool goes_on = step > 0 ? ($U)stop - ($U)i > ($U)step : ($U)i - ($U)stop > 0 - ($U)step;
  return goes_on ? i + step : stop;
})"},
};

constexpr std::string_view kSuffixes[] = {"bool", "i8",  "i16", "i32", "i64", "u8",
                                          "u16",  "u32", "u64", "f16", "f32", "f64"};

const Routine* first_row(const Dialect& dialect, auto matches) {
  for (const std::span<const Routine> table :
       {dialect.routines[0], dialect.routines[1], std::span<const Routine>(kPortable)}) {
    const auto row = std::find_if(table.begin(), table.end(), matches);
    if (row != table.end()) return &*row;
  }
  return nullptr;
}

}  // namespace

std::string Library::type_name(Scalar type) {
  const std::string_view name = dialect_.type_names.at(static_cast<size_t>(type));
  return name.empty() ? routine("type", type) : std::string(name);
}

std::string Library::element_name(Scalar type, Space space, bool is_const) {
  if (!dialect_.has_address_spaces()) return cat(is_const ? "const " : "", type_name(type));
  const bool is_volatile = caution_.is_volatile && !is_const && space != Space::Local;
  return cat(space == Space::Local ? "" : cat(dialect_.address_spaces.at(static_cast<size_t>(space)), ' '),
             is_const && space != Space::Constant ? "const " : "", is_volatile ? "volatile " : "",
             caution_.may_alias && size_of(type) > 1 ? routine("aliased", type) : type_name(type));
}

std::optional<std::string> Library::find(std::string_view job, Scalar type, Space space) {
  const Routine* row =
      first_row(dialect_, [&](const Routine& r) { return r.job == job && (r.types & types(type)) != 0; });
  if (row == nullptr) return std::nullopt;
  std::string name = expand(row->name, type, space, "");
  if (!row->definition.empty() && defined_.insert(name).second) {
    const std::string definition = expand(row->definition, type, space, name);
    definitions_ += cat(definition, "\n\n");
  }
  return name;
}

std::string Library::routine(std::string_view job, Scalar type, Space space) {
  if (auto name = find(job, type, space)) return *std::move(name);
  throw std::logic_error(cat("the C printer has no routine for ", job, " on ", name_of(type)));
}

std::string Library::function(ir::Op op, Scalar type, Space space) {
  const ir::OpInfo& row = ir::info(op);
  if (row.spelling.empty()) return routine(row.text, type, space);
  if (auto name = find(row.text, type, space)) return *std::move(name);
  return cat(row.spelling, type == Scalar::Float32 && row.effect == ir::Effect::None ? dialect_.float_suffix : "");
}

bool Library::has_name(std::string_view name) const {
  const size_t stem = name.rfind('_') + 1;
  const bool suffixed = std::find(std::begin(kSuffixes), std::end(kSuffixes), name.substr(stem)) != std::end(kSuffixes);
  const std::string pattern = suffixed ? cat(name.substr(0, stem), "$S") : std::string(name);
  return first_row(dialect_, [&](const Routine& row) { return row.name == pattern; }) != nullptr;
}

std::string Library::expand(std::string_view pattern, Scalar type, Space space, std::string_view name) {
  std::string text;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '$') {
      text += pattern[at];
      continue;
    }
    switch (pattern[++at]) {
      case 'T': text += type_name(type); break;
      case 'U': text += type_name(unsigned_like(type)); break;
      case 'B': text += cat(8 * size_of(type)); break;
      case 'S': text += kSuffixes[static_cast<size_t>(type)]; break;
      case 'F': {
        const bool takes_shared = dialect_.must_inline(pattern) ||
                                  (pattern.find("$A") != std::string_view::npos &&
                                   dialect_.must_inline(dialect_.address_spaces.at(static_cast<size_t>(space))));
        text += takes_shared ? dialect_.inline_function : dialect_.helper;
        break;
      }
      case 'A': text += dialect_.address_spaces.at(static_cast<size_t>(space)); break;
      case 'N': text += name; break;
      default: {
        const size_t end = pattern.find(')', at);
        text += routine(pattern.substr(at + 1, end - at - 1), type, space);
        at = end;
      }
    }
  }
  return text;
}

}  // namespace lanewise::c
