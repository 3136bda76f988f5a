#include "passes/pointers/resolve_addresses.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "analysis/call_graph.h"
#include "ir/access.h"
#include "ir/addresses.h"
#include "ir/blocks.h"
#include "passes/lower/window_addresses.h"
#include "passes/pointers/addressing.h"
#include "passes/pointers/guards.h"
#include "passes/pointers/low_zeros.h"
#include "passes/pointers/trace_pointers.h"
#include "passes/simplify/remove_dead_code.h"
#include "support/sizes.h"
#include "support/text.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr int64_t kMostFrames = 1024, kMostStackBytes = int64_t{64} << 10;

/// The buffers whose addresses `function` takes.
void add_addressed(const Function& function, std::map<BufferId, int64_t>& buffers) {
  for_each_node(function.body, [&](const Expr& node) {
    if (node->op == Op::Address) buffers.try_emplace(node->operands[0]->id);
  });
}

/// Gives each function but the kernel the start of its frame as a last parameter, if any has local objects.
void add_stack(Module& module) {
  std::vector<std::map<BufferId, int64_t>> frames(module.functions.size());
  std::vector<int64_t> sizes(frames.size());
  for (FunctionId id = 1; id < frames.size(); ++id) {
    add_addressed(module.functions[id], frames[id]);
    std::erase_if(frames[id], [&](const auto& entry) { return module.buffers[entry.first].space != Space::Local; });
    for (auto& [object, offset] : frames[id]) {
      offset = sizes[id];
      sizes[id] += rounded_up(module.buffers[object].bytes, 16);
    }
  }
  const int64_t largest = std::ranges::max(sizes);
  if (largest == 0) return;
  const auto stack = static_cast<BufferId>(module.buffers.size());
  const bool recurses = std::ranges::count(analysis::call_graph(module).recursive, true) > 0;
  const int64_t bytes = recurses ? std::max(2 * largest, std::min(largest * kMostFrames, kMostStackBytes))
                                 : std::reduce(sizes.begin(), sizes.end());
  module.buffers.push_back({.name = "stack", .space = Space::Local, .element = Scalar::UInt8, .bytes = bytes});
  for (FunctionId id = 0; id < frames.size(); ++id) {
    Function& function = module.functions[id];
    if (id != 0) function.parameters.push_back(function.add_variable({"frame", Scalar::Int64}));
    // It counts sixteen bytes, so that its alignment shows.
    const Expr frame = id == 0 ? int64(0) : function.read(function.parameters.back());
    const Expr next = displace(frame, sizes[id] / 16);
    rewrite_nodes(function.body, [&](const Expr& node) {
      const auto found = node->op == Op::Address ? frames[id].find(node->operands[0]->id) : frames[id].end();
      if (found == frames[id].end()) return node;
      return make(Op::Add, {address_of(stack), displace(make(Op::Mul, {frame, int64(16)}), found->second)});
    });
    for_each_statement(function.body, [&](Statement& statement) {
      if (auto* call = statement.as<Call>()) call->arguments.push_back(next);
    });
    if (sizes[id] == 0) continue;
    function.body.insert(
        function.body.begin(),
        raise_if(module, make(Op::Gt, {next, int64(bytes / 16)}), {function.span}, DeviceFault::IllegalAddress,
                 cat("the recursion needs more than ", bytes, " bytes for its local objects")));
  }
}

bool is_untraced(const Access& access) { return access.buffer->op == Op::Buffer && access.buffer_id() == kMemory; }

/// A buffer in which an untraced pointer is looked for.
struct Candidate {
  BufferId id;
  Expr start, bytes;
};

std::vector<Candidate> candidates_in(const Module& module, const std::map<BufferId, int64_t>& windows,
                                     const AddressOptions& options) {
  std::vector<Candidate> candidates;
  for (const auto& [id, start] : windows) {
    const Buffer& buffer = module.buffers[id];
    candidates.push_back({id, options.keeps_addresses ? address_of(id) : int64(start),
                          buffer.is_dynamic ? position(Op::DynamicSharedBytes) : int64(buffer.bytes)});
  }
  if (!options.only_memory) return candidates;
  std::map<BufferId, int64_t> addressed;
  for (const Function& function : module.functions) add_addressed(function, addressed);
  for (const auto& [id, end] : *options.only_memory) {
    if (addressed.contains(id)) candidates.push_back({id, address_of(id), make(Op::Sub, {end, address_of(id)})});
  }
  return candidates;
}

void look_up_untraced(Module& module, Function& function, const std::vector<Candidate>& candidates,
                      bool searches_allocations) {
  guard_accesses(function, is_untraced, [&](const Access& access, Expr& chosen, Expr& offset, Block& out) {
    const Site at = module.sites[access.site];
    const Expr& address = offset;
    const Expr is_lost =
        searches_allocations ? make(Op::Not, {make(Op::Reachable, {address, int64(access.width())})}) : boolean(true);
    Block search = {raise_if(module, is_lost, at, DeviceFault::IllegalAddress,
                             cat("a ", access.writes() ? "write" : "read",
                                 " through a pointer that is null, freed, the host's, or outside its allocation"))};
    if (!candidates.empty()) {
      chosen = function.read(function.add_variable({"", Scalar::Buffer}));
      out.push_back({Assign{chosen->id, buffer(searches_allocations ? kMemory : candidates.front().id)}, at.span});
    }
    for (const auto& [id, start, bytes] : candidates) {
      const std::optional<Wide> fixed = integer_value(start);
      const Expr within = fixed ? displace(address, static_cast<int64_t>(-*fixed)) : make(Op::Sub, {address, start});
      const Expr is_inside = make(Op::Lt, {convert(within, Scalar::UInt64), convert(bytes, Scalar::UInt64)});
      Block found = {{Assign{chosen->id, buffer(id)}, at.span}, {Assign{address->id, within}, at.span}};
      search = {{If{is_inside, std::move(found), std::move(search)}, at.span}};
    }
    append(out, std::move(search));
  });
}

int shift_of(const Access& access) { return std::countr_zero(static_cast<unsigned>(access.width())); }

/// Makes `offsets` count the largest unit that they can, and every access count its own size.
void scale_offsets(Module& module, Function& function, const std::vector<VariableId>& offsets) {
  const LowZeros before(module, function);
  const size_t known = function.variables.size();
  std::vector<int> shifts(known);
  for (const VariableId id : offsets) shifts[id] = std::min(before.of(function.read(id)), 3);
  const auto shift_of_variable = [&](VariableId id) { return id < known ? shifts[id] : 0; };
  guard_accesses(
      function, [&](const Access& access) { return before.of(access.offset) < shift_of(access); },
      [&](const Access& access, Expr& /*buffer*/, Expr& offset, Block& out) {
        out.push_back(raise_if(
            module, convert(make(Op::And, {offset, int64(access.width() - 1)}), Scalar::Bool),
            module.sites[access.site], DeviceFault::MisalignedAddress,
            cat("the address of an access to ", access.width(), " bytes is not a multiple of ", access.width())));
      });
  LowZeros after = before;
  for (const VariableId id : offsets) after.note_division(id, shifts[id]);
  rewrite_nodes(function.body, [&](const Expr& node) {
    // A pointer that walks to an end is then a counter with a bound.
    for (int side = 0; side < 2 && is_comparison(node->op); ++side) {
      const Node& own = *node->operands[side];
      const int shift =
          own.op == Op::Mul && own.operands[0]->op == Op::Variable ? shift_of_variable(own.operands[0]->id) : 0;
      if (shift > 0 && after.of(node->operands[1 - side]) >= shift)
        return make(node->op, {after.divide(node->operands[0], shift), after.divide(node->operands[1], shift)});
    }
    if (node->op == Op::Variable && shift_of_variable(node->id) > 0)
      return make(Op::Mul, {node, int64(1 << shifts[node->id])});
    if (node->op != Op::Load) return node;
    const Access access(*node);
    return load(node->type, access.buffer, after.divide(access.offset, shift_of(access)), access.width(), access.site);
  });
  for_each_statement(function.body, [&](Statement& statement) {
    if (auto* assign = statement.as<Assign>()) {
      assign->value = after.divide(assign->value, shift_of_variable(assign->target));
    } else if (const std::optional<Access> write = access_of(statement)) {
      statement.as<Perform>()->operands[1] = after.divide(write->offset, shift_of(*write));
      statement.as<Perform>()->unit = static_cast<uint8_t>(write->width());
    }
  });
}

/// Decides the tests of alignment that it can, so that they keep no address alive.
void fold_alignments(const Module& module, Function& function) {
  const LowZeros zeros(module, function);
  rewrite_nodes(function.body, [&](const Expr& node) {
    if (node->op != Op::And || !can_hold_address(node->type) || node->operands[1]->op != Op::Constant) return node;
    const bool is_zero = node->operands[1]->range.within({0, (Wide{1} << zeros.of(node->operands[0])) - 1});
    return is_zero ? constant(node->type, 0) : node;
  });
}

}  // namespace

void resolve_addresses(Module& module, const AddressOptions& options) {
  add_stack(module);
  const auto protect_constants = [&](const Access& write, const std::set<BufferId>& origins, Block& out) {
    for (const auto& [id, bytes] : options.constants) {
      if (!origins.contains(id)) continue;
      const Expr within = convert(make(Op::Sub, {write.offset, address_of(id)}), Scalar::UInt64);
      out.push_back(raise_if(module, make(Op::Lt, {within, constant(Scalar::UInt64, bytes)}), module.sites[write.site],
                             DeviceFault::IllegalAddress,
                             cat("a write to '", module.buffers[id].name, "', which is constant for kernels")));
    }
  };
  std::vector<std::vector<VariableId>> offsets;
  for (Function& function : module.functions) {
    offsets.push_back(trace_pointers(module, function, protect_constants));
    fold_alignments(module, function);
  }
  remove_dead_code(module);
  const std::map<BufferId, int64_t> windows = window_addresses(module, false);
  const std::vector<Candidate> candidates = candidates_in(module, windows, options);
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    Function& function = module.functions[id];
    look_up_untraced(module, function, candidates, !options.only_memory);
    rewrite_nodes(function.body, [&](const Expr& node) {
      const auto found = node->op == Op::Address ? windows.find(node->operands[0]->id) : windows.end();
      return found != windows.end() && !options.keeps_addresses ? int64(found->second) : node;
    });
    scale_offsets(module, function, offsets[id]);
  }
}

}  // namespace lanewise::passes
