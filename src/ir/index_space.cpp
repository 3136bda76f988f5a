#include "ir/index_space.h"

#include <array>

#include "support/text.h"

namespace lanewise::ir {
namespace {

constexpr std::array<std::string_view, 3> kHiddenNames = {"global", "item", "nd_item"};

}  // namespace

Type hidden_type(const IndexSpace& space) {
  TupleType tuple;
  const auto add = [&](std::string_view name, const Type& type) {
    for (int dimension = 0; dimension < space.dimensions; ++dimension) {
      tuple.items.push_back(type);
      tuple.names.push_back(cat(name, dimension));
    }
  };
  add(space.is_guarded ? "size" : "range", space.is_guarded || space.is_folded ? Type(Scalar::Int64) : NoneType());
  if (space.is_folded) {
    add("blocks", Scalar::Int64);
    add("threads", Scalar::Int64);
  }
  return tuple;
}

std::string hidden_name(const IndexSpace& space) { return std::string(kHiddenNames[static_cast<size_t>(space.item)]); }

std::string to_string(const IndexSpace& space) {
  return cat(space.is_folded ? "folded " : "", space.is_guarded ? "Range(" : "NdRange(", space.dimensions, ')');
}

}  // namespace lanewise::ir
