// The words of numba-dppy and numba-dpex.
#include <algorithm>
#include <array>

#include "frontend/python/arrays.h"
#include "frontend/python/intrinsics/invocation.h"
#include "frontend/python/sycl/work_items.h"

namespace lanewise::frontend {
namespace {

// The values that numba-dpex and OpenCL give these.
enum class MemoryOrder : uint8_t { Relaxed, Acquire, Consume, Release, AcquireRelease, Sequential };
enum class MemoryScope : uint8_t { WorkItem, SubGroup, WorkGroup, Device, System };
enum class AddressSpace : uint8_t { Private, Global, Constant, Local, Generic };
constexpr int64_t kGlobalFence = 2;

constexpr int kMaxDimensions = 3;

/// Answers `query` for the dimension that argument `k` gives, of which there are `count`.
Value along(Invocation& call, size_t k, Query query, int count) {
  Builder& builder = call.builder;
  int& named = builder.program.sycl_use.dimensions;
  if (const std::optional<ir::Wide> known = builder.integer(call.integer(k))) {
    if (*known < 0 || *known >= count) {
      call.reject(k,
                  count == 1   ? "0"
                  : count == 2 ? "0 or 1"
                               : "0, 1 or 2",
                  count == kMaxDimensions ? "" : cat("the range has ", counted(count, "dimension")));
    }
    named = std::max(named, static_cast<int>(*known) + 1);
    return number(ask(builder, query, static_cast<int>(*known)));
  }
  named = kMaxDimensions;
  const Expr given = builder.share(call.as(k, Scalar::Int64));
  Expr answer = ask(builder, query, kMaxDimensions);
  for (int dimension = index_space(builder).dimensions; dimension-- > 0;) {
    answer = select(eq(given, ir::int64(dimension)), ask(builder, query, dimension), answer);
  }
  return number(answer);
}

Expr linear_id(Builder& builder, Query id, Query size) {
  Expr flat = ask(builder, id, 0);
  for (int dimension = 1; dimension < index_space(builder).dimensions; ++dimension) {
    flat = flat * ask(builder, size, dimension) + ask(builder, id, dimension);
  }
  return flat;
}

Expr linear_size(Builder& builder, Query size) {
  Expr product = ask(builder, size, 0);
  for (int dimension = 1; dimension < index_space(builder).dimensions; ++dimension) {
    product = product * ask(builder, size, dimension);
  }
  return product;
}

Value dimensions(Invocation& call) { return number(ir::int64(index_space(call.builder).dimensions)); }

void add_item_positions(Table& table) {
  using enum Query;
  using Row = std::pair<const char*, Query>;
  for (const auto& [name, query] : {Row{"global_id", GlobalId},
                                    {"local_id", LocalId},
                                    {"group_id", GroupId},
                                    {"global_size", GlobalSize},
                                    {"local_size", LocalSize},
                                    {"num_groups", Groups}}) {
    table.add(cat("sycl.get_", name), "dim",
              [query = query](Invocation& call) { return along(call, 0, query, kMaxDimensions); });
  }
  table.add("sycl.get_work_dim", "", dimensions);

  const auto add_methods = [&](const std::string& prefix, Query id, Query size) {
    for (const auto& [name, query] : {Row{"id", id}, {"range", size}}) {
      table.add(prefix + name, "self dim", [query = query](Invocation& call) {
        return along(call, 1, query, index_space(call.builder).dimensions);
      });
    }
    table.add(prefix + "linear_id", "self",
              [id, size](Invocation& call) { return number(linear_id(call.builder, id, size)); });
    table.add(prefix + "linear_range", "self",
              [size](Invocation& call) { return number(linear_size(call.builder, size)); });
  };
  add_methods("Item.get_", GlobalId, GlobalSize);
  add_methods("NdItem.get_global_", GlobalId, GlobalSize);
  add_methods("NdItem.get_local_", LocalId, LocalSize);
  add_methods("Group.get_group_", GroupId, Groups);
  add_methods("Group.get_local_", LocalId, LocalSize);
  for (const char* type : {"Item", "NdItem", "Group"}) table.add_property(cat(type, ".dimensions"), "self", dimensions);
  table.add("NdItem.get_group", "self", [](Invocation&) { return compound(Form::Group, {}); });
  table.add_property("Group.leader", "self",
                     [](Invocation& call) { return number(is_zero(linear_id(call.builder, LocalId, LocalSize))); });
}

/// Argument `k` as a member of the enumeration `name`, or `fallback` if it is left out.
template <class Enumeration>
Enumeration member(Invocation& call, size_t k, const std::string& name, Enumeration last, Enumeration fallback) {
  if (!call.has(k)) return fallback;
  const Object* given = enumeration_of(call.exact(k).type);
  if (given && !given->description.ends_with(' ' + name)) call.reject(k, "a member of " + name);
  const int64_t value = call.constant(k);
  if (value < 0 || value > static_cast<int64_t>(last)) call.reject(k, "a member of " + name);
  return static_cast<Enumeration>(value);
}

MemoryOrder order_at(Invocation& call, size_t k) {
  return member(call, k, "MemoryOrder", MemoryOrder::Sequential, MemoryOrder::Relaxed);
}

MemoryScope scope_at(Invocation& call, size_t k, MemoryScope fallback) {
  return member(call, k, "MemoryScope", MemoryScope::System, fallback);
}

void fence(Builder& builder, MemoryScope scope) {
  if (scope == MemoryScope::WorkItem) return;
  builder.perform(scope == MemoryScope::System   ? Op::FenceSystem
                  : scope == MemoryScope::Device ? Op::FenceDevice
                                                 : Op::FenceBlock);
}

/// A group of one work-item has nobody to wait for.
Value wait(Builder& builder, Op op, std::vector<Expr> operands = {}) {
  builder.program.sycl_use.sees_groups = true;
  if (!builder.program.sycl || !builder.program.sycl->space.is_guarded) builder.perform(op, std::move(operands));
  return {};
}

void add_group_barriers(Table& table) {
  table.add("sycl.barrier", "flags?", [](Invocation& call) {
    if (call.has(0)) call.integer(0);  // A barrier orders both kinds of memory for the group, whichever is named.
    return wait(call.builder, Op::Barrier);
  });
  table.add("sycl.sub_group_barrier", "",
            [](Invocation& call) { return wait(call.builder, Op::WarpBarrier, {ir::constant(Scalar::UInt32, -1)}); });
  table.add("sycl.mem_fence", "flags", [](Invocation& call) {
    const std::optional<ir::Wide> flags = call.builder.integer(call.integer(0));
    fence(call.builder, flags && (*flags & kGlobalFence) == 0 ? MemoryScope::WorkGroup : MemoryScope::Device);
    return Value{};
  });
  table.add("sycl.group_barrier", "group fence_scope?", [](Invocation& call) {
    if (!call[0].type.as(Form::Group)) call.reject(0, "a Group", "get it with nd_item.get_group()");
    const MemoryScope scope = scope_at(call, 1, MemoryScope::WorkGroup);
    if (scope > MemoryScope::WorkGroup) fence(call.builder, scope);
    wait(call.builder, Op::Barrier);
    if (scope > MemoryScope::WorkGroup) fence(call.builder, scope);
    return Value{};
  });
  table.add("sycl.atomic_fence", "memory_order memory_scope", [](Invocation& call) {
    const MemoryScope scope = scope_at(call, 1, MemoryScope::Device);
    if (order_at(call, 0) != MemoryOrder::Relaxed) fence(call.builder, scope);
    return Value{};
  });
}

/// The row `original` under another name and with other parameters, which is how errors then show it.
Intrinsic renamed(const Table& table, const std::string& original, std::string name,
                  std::initializer_list<const char*> parameters) {
  Intrinsic row = table.rows.at(original);
  row.name = std::move(name);
  auto parameter = row.parameters.begin();
  for (const char* word : parameters) parameter++->name = word;
  return row;
}

void add_arrays(Table& table) {
  table.alias("sycl.local.array", "cuda.shared.array");
  table.alias("sycl.private.array", "cuda.local.array");
  table.alias("sycl.atomic.add", "cuda.atomic.add");
  table.alias("sycl.atomic.sub", "cuda.atomic.sub");
  table.add("sycl.PrivateArray", "shape dtype fill_zeros?",
            [declare = renamed(table, "cuda.local.array", "PrivateArray", {})](Invocation& call) {
              Builder& builder = call.builder;
              Value array = invoke(builder, declare, {{call[0], builder.focus.span}, {call[1], builder.focus.span}});
              const Expr fills = call.has(2) ? builder.folded(truth(builder, call[2])) : ir::boolean(false);
              builder.when(fills, [&] { write(builder, view_of(array), number(ir::int64(0))); });
              return array;
            });
}

/// An `AtomicRef`, taken apart. It keeps the index, and not the element, so that reports can show the index.
class Reference {
 public:
  explicit Reference(Invocation& call) : builder_(call.builder), items_(items_of(builder_.steady(call[0]))) {}

  static Value make(Invocation& call) {
    const View array = call.array(0);
    const Scalar type = array.type.element.scalar();
    if (array.type.element.record() || size_of(type) < 4 || is_complex(type)) {
      call.reject(0, "an array of 32 or 64-bit integers or floats");
    }
    if (!index_view(call.builder, array, call[1]).extents.empty()) call.reject(1, "an integer for each dimension");
    const AddressSpace named = member(call, 4, "AddressSpace", AddressSpace::Generic, AddressSpace::Generic);
    const AddressSpace actual = array.type.space == Space::Shared ? AddressSpace::Local : AddressSpace::Global;
    if (named != AddressSpace::Generic && array.type.space != Space::Generic && named != actual) {
      call.reject(4, actual == AddressSpace::Local ? "AddressSpace.LOCAL, where the array is,"
                                                   : "AddressSpace.GLOBAL, where the array is,");
    }
    // As text, the order and the scope are part of the type, and so are known wherever the reference goes.
    const auto known = [](auto member) { return Value{Text{std::string(1, static_cast<char>(member))}}; };
    return compound(Form::AtomicRef,
                    {call[0], call[1], known(order_at(call, 2)), known(scope_at(call, 3, MemoryScope::Device))});
  }

  Scalar type() const { return view_of(items_[0]).type.element.scalar(); }

  /// Runs the atomic `row` on the element, between the fences that the memory order needs.
  Expr update(const Intrinsic& row, const std::vector<Expr>& operands, bool reads = true, bool writes = true) const {
    const auto order = static_cast<MemoryOrder>(items_[2].type.as<Text>()->text[0]);
    const auto scope = static_cast<MemoryScope>(items_[3].type.as<Text>()->text[0]);
    View view = view_of(items_[0]);
    if (is_float(type()) && !is_float(operands[0]->type)) view = part_view(view, operands[0]->type, 0);
    const ir::Span span = builder_.focus.span;
    std::vector<Argument> arguments = {{array_value(view), span}, {items_[1], span}};
    for (const Expr& operand : operands) arguments.push_back({number(operand), span});

    const std::string name = view.buffer->op == Op::Buffer ? builder_.program.module.buffers[view.buffer->id].name : "";
    const Override focus(builder_.focus, {span, name});
    if (order == MemoryOrder::Sequential || (writes && order >= MemoryOrder::Release)) fence(builder_, scope);
    Expr old = invoke(builder_, row, std::move(arguments)).real();
    const bool acquires = reads && order != MemoryOrder::Relaxed && order != MemoryOrder::Release;
    if (order == MemoryOrder::Sequential || acquires) fence(builder_, scope);
    return old;
  }

  /// The integer with the same bits as an element's `value`, for the atomics that take no float, and back.
  Expr to_bits(const Expr& value) const {
    return is_float(type()) ? ir::bitcast(value, size_of(type()) == 4 ? Scalar::Int32 : Scalar::Int64) : value;
  }
  Expr from_bits(const Expr& bits) const { return is_float(type()) ? ir::bitcast(bits, type()) : bits; }

 private:
  Builder& builder_;
  std::vector<Value> items_;
};

Value compare_exchange(Invocation& call, const Intrinsic& swap) {
  Builder& builder = call.builder;
  const Reference reference(call);
  const View expected =
      index_view(builder, call.array(1), call.has(3) ? builder.steady(call[3]) : number(ir::int64(0)));
  if (!expected.extents.empty() || expected.type.element != reference.type()) {
    call.reject(1, cat("an array of ", name_of(reference.type()), " that holds the expected value at expected_idx"));
  }
  const Expr wanted = builder.save(reference.to_bits(read(builder, expected).real()));
  const Expr old = reference.update(swap, {wanted, reference.to_bits(call.as(2, reference.type()))});
  builder.when(ne(old, wanted), [&] { write(builder, expected, number(reference.from_bits(old))); });
  return number(eq(old, wanted));
}

void add_references(Table& table) {
  table.add("sycl.AtomicRef", "ref index memory_order? memory_scope? address_space?", Reference::make);
  const auto atomic = [&](const std::string& operation, const std::string& method) {
    return renamed(table, "cuda.atomic." + operation, "AtomicRef." + method, {"ref", "index"});
  };
  using Row = std::pair<std::string, std::string>;
  for (const auto& [method, operation] : {Row{"fetch_add", "add"},
                                          {"fetch_sub", "sub"},
                                          {"fetch_min", "min"},
                                          {"fetch_max", "max"},
                                          {"fetch_and", "and_"},
                                          {"fetch_or", "or_"},
                                          {"fetch_xor", "xor"},
                                          {"exchange", "exch"}}) {
    table.add("AtomicRef." + method, "self val", [row = atomic(operation, method)](Invocation& call) {
      const Reference reference(call);
      return number(reference.update(row, {call.as(1, reference.type())}));
    });
  }
  table.add("AtomicRef.store", "self val", [row = atomic("exch", "store")](Invocation& call) {
    const Reference reference(call);
    reference.update(row, {call.as(1, reference.type())}, false, true);
    return Value{};
  });
  table.add("AtomicRef.load", "self", [row = atomic("or_", "load")](Invocation& call) {
    const Reference reference(call);
    const Expr nothing = reference.to_bits(ir::convert(ir::int64(0), reference.type()));
    return number(reference.from_bits(reference.update(row, {nothing}, true, false)));
  });
  table.add("AtomicRef.compare_exchange", "self expected_ref desired expected_idx?",
            [row = atomic("cas", "compare_exchange")](Invocation& call) { return compare_exchange(call, row); });
}

}  // namespace

void add_sycl(Table& table) {
  add_item_positions(table);
  add_group_barriers(table);
  add_arrays(table);
  add_references(table);
}

}  // namespace lanewise::frontend
