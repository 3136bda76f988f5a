// The words of Pyccel's CUDA support.
#include "frontend/python/intrinsics/invocation.h"

namespace lanewise::frontend {

void add_pyccel(Table& table) {
  for (const Op op : {Op::ThreadIdx, Op::BlockIdx, Op::BlockDim, Op::GridDim}) {
    table.add(cat("pyccel.cuda.", ir::info(op).text), "dim", [op](Invocation& call) {
      const int64_t axis = call.constant(0);
      if (axis < 0 || axis > 2) call.reject(0, "0, 1 or 2");
      return number(ir::convert(ir::position(op, static_cast<int>(axis)), Scalar::Int64));
    });
  }
}

}  // namespace lanewise::frontend
