#include "frontend/python/pointers.h"

#include "frontend/python/arrays.h"
#include "frontend/python/conversion.h"
#include "frontend/python/promotion.h"
#include "support/text.h"

namespace lanewise::frontend {

View pointee(Builder& builder, const Value& pointer, const Value& index) {
  const Value step = plain(builder, index);
  if (!step.type.is<Scalar>() || !is_integral(step.scalar())) {
    builder.fail(cat("a pointer's index must be an integer, not ", describe(step.type)),
                 "carray(pointer, shape) gives an array");
  }
  const std::vector<Value> items = items_of(pointer);
  // An unsigned index never wraps.
  const Expr position = ir::convert(items[1].real() + ir::convert(step.real(), Scalar::Int64), Scalar::UInt64);
  return element_view(builder, view_of(items[0]), {&position, 1});
}

}  // namespace lanewise::frontend
