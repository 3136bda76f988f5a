#include "frontend/limits.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "ir/walk.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

struct Size {
  int64_t operations = 0;
  int nesting = 0, calls = 0;
};

class Measurer {
 public:
  explicit Measurer(const ir::Module& module) : module_(module), sizes_(module.functions.size()) {}

  /// `around` holds the nesting and the calls on the way here. A recursive call finds a size of 0.
  Size measure(ir::FunctionId id, Size around) {
    if (!sizes_[id]) {
      sizes_[id].emplace();
      Size size;
      add(module_.functions[id].body, 1, around, size);
      sizes_[id] = size;
    }
    return *sizes_[id];
  }

 private:
  void add(const ir::Block& block, int nesting, Size around, Size& size) {
    for (const ir::Statement& statement : block) {
      Size callee;
      const auto* call = statement.as<ir::Call>();
      if (call != nullptr) {
        const Size here = {0, around.nesting + nesting, around.calls + 1};
        check(here, statement);
        callee = measure(call->callee, here);
        size.calls = std::max(size.calls, callee.calls + 1);
      }
      size.nesting = std::max(size.nesting, nesting + callee.nesting);
      size.operations += 1 + callee.operations + (call != nullptr ? std::ssize(call->arguments) : 0);
      ir::for_each_operand(statement, [&](const ir::Expr& operand) {
        ir::for_each_node(operand, [&](const ir::Expr& node) { size.operations += node->operands.empty() ? 0 : 1; });
      });
      check({size.operations, around.nesting + size.nesting, around.calls + size.calls}, statement);
      ir::for_each_block(statement, [&](const ir::Block& nested) { add(nested, nesting + 1, around, size); });
    }
  }

  void check(Size size, const ir::Statement& statement) const {
    const auto fail = [&](std::string message, std::string help) {
      ir::fail({std::move(message), statement.span, {}, std::move(help)}, module_.sources);
    };
    if (size.operations > kMaxOperations) {
      fail(cat("with the functions that it calls, the kernel has more than ", kMaxOperations, " operations"),
           "call large functions from a loop, not from many places, or split the kernel");
    }
    if (size.calls > kMaxCallDepth) fail(cat("calls nest more than ", kMaxCallDepth, " deep"), "");
    if (size.nesting > kMaxNestingThroughCalls)
      fail(cat("blocks and calls nest more than ", kMaxNestingThroughCalls, " deep"), "");
  }

  const ir::Module& module_;
  std::vector<std::optional<Size>> sizes_;
};

}  // namespace

void check_code_size(const ir::Module& module) { Measurer(module).measure(0, {}); }

void check_memory_size(const ir::Module& module) {
  const auto check = [&](Space space, int64_t limit, const std::string& excess) {
    int64_t total = 0;
    for (const ir::Buffer& buffer : module.buffers) {
      total += buffer.space == space ? buffer.bytes : 0;
      if (total <= limit) continue;
      ir::fail({cat("with '", buffer.name, "', the kernel has more than ", excess),
                buffer.span,
                {},
                "pass a device array in instead"},
               module.sources);
    }
  };
  check(Space::Local, kMaxLocalBytes, cat(kMaxLocalBytes >> 10, " KiB of local arrays"));
  check(Space::Constant, kMaxConstantBytes, cat(kMaxConstantBytes >> 20, " MiB of captured arrays"));
}

}  // namespace lanewise::frontend
