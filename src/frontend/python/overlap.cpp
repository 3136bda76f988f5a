#include "frontend/python/overlap.h"

#include <algorithm>
#include <span>
#include <utility>

#include "frontend/python/arrays.h"
#include "frontend/python/conversion.h"
#include "frontend/python/placement.h"

namespace lanewise::frontend {
namespace {

using Indices = std::span<const Expr>;

/// How many results a loop can keep in variables before it stores them.
constexpr int kHeldResults = 8;

void raise_if_tangled(Builder& builder, const Expr& condition) {
  builder.raise_if(condition, "ValueError",
                   "the arrays overlap in a way that needs a copy; write the result to another array first");
}

void if_else(Builder& builder, const Expr& condition, const std::function<void()>& if_true,
             const std::function<void()>& if_false) {
  if (const auto known = ir::integer_value(condition)) return *known != 0 ? if_true() : if_false();
  builder.emit(ir::If{condition, builder.collect(if_true), builder.collect(if_false)});
}

/// Emits `body` in a loop that it must leave.
void loop(Builder& builder, const std::function<void()>& body) {
  builder.emit(ir::While{ir::boolean(true), builder.collect(body)});
}

void break_if(Builder& builder, const Expr& condition) {
  builder.when(condition, [&] { builder.emit(ir::Break{}); });
}

/// What a scan of all elements finds out about an input.
struct Contact {
  Expr touches;  ///< One of its elements shares a byte with an element of the target that has other indices.
  Expr is_skew;  ///< One of them covers such an element only in part, or several.
};

/// `target` is sorted. With `are_paired`, `input` is sorted with it, and an element may touch its partner.
Contact scan(Builder& builder, const Placement& target, const Placement& input, bool are_paired) {
  Contact contact = {builder.variables(Scalar::Bool).real(), builder.variables(Scalar::Bool).real()};
  for (const Expr& fact : {contact.touches, contact.is_skew}) builder.assign(fact, ir::boolean(false));
  const int piece = std::min(target.view.type.unit, input.view.type.unit);
  for_each_index(builder, input.view.extents, [&](Indices indices) {
    const Expr start = builder.save(input.at(indices));
    builder.repeat(ir::int64(input.view.type.element.size() / piece), [&](const Expr& k) {
      const Placement::Found found = target.find(builder, start + k * ir::int64(piece));
      const Expr there = builder.save(target.at(found.indices));
      builder.when(are_paired ? both(found.holds, ne(there, target.at(indices))) : found.holds, [&] {
        builder.assign(contact.touches, ir::boolean(true));
        builder.assign(contact.is_skew, contact.is_skew | ne(there, start) | ne(target.size(), input.size()));
      });
    });
  });
  return contact;
}

/// If one input overlaps the target, each element of the target reads at most one other, its parent, and must be
/// updated before it. So the elements form trees, which are walked children first. A root is an element without a
/// parent, or the lowest of a cycle, whose input is set aside. Elements are named by their first byte, and the links
/// are computed from the strides, so the walk needs no memory.
class Forest {
 public:
  /// Updates the element at those indices, with this value for the input's.
  using Update = std::function<void(Indices, const Value&)>;

  /// `target` is sorted, and `input` with it.
  Forest(Builder& builder, const Placement& target, const Placement& input)
      : builder_(builder), target_(target), input_(input) {
    std::vector<Placement> pair = {input, target};
    for (size_t axis = 0; axis < target.view.extents.size(); ++axis) {
      const Expr extent = builder.save(select(repeats(axis), ir::int64(1), target.view.extents[axis]));
      for (Placement& placement : pair) placement.view.extents[axis] = extent;
    }
    first_readers_ = Placement::sorted(builder, std::move(pair));
  }

  Expr can_be_walked() const { return first_readers_[0].is_nested(); }

  void walk(const Update& update) const {
    for_each_index(builder_, target_.view.extents, [&](Indices indices) {
      const Expr root = builder_.save(target_.at(indices));
      builder_.when(is_root(root), [&] { walk_tree(root, builder_.share(input_at(indices)), update); });
    });
  }

 private:
  struct Link {
    Expr exists, element;
  };

  Expr repeats(size_t axis) const { return is_zero(input_.view.strides[axis]); }
  Value input_at(Indices indices) const { return read(builder_, element_view(builder_, input_.view, indices)); }

  Expr variable(const Expr& initial) const {
    Expr result = builder_.variables(initial->type).real();
    builder_.assign(result, initial);
    return result;
  }

  Link parent(Indices indices) const {
    const Expr byte = builder_.save(input_.at(indices));
    return {target_.find(builder_, byte).starts, byte};
  }

  Link first_child(const Expr& element) const {
    const Placement::Found reader = first_readers_[0].find(builder_, element);
    return {reader.starts, first_readers_[1].at(reader.indices)};
  }

  /// The elements that read one place differ along the axes on which the input repeats, and are counted through.
  Link next_sibling(Indices indices) const {
    Link next = {ir::boolean(false), target_.at(indices)};
    for (size_t axis = indices.size(); axis-- > 0;) {
      const Expr moves = builder_.save(both(negation(next.exists), repeats(axis)));
      const Expr has_room = lt(indices[axis] + ir::int64(1), target_.view.extents[axis]);
      const Expr steps = select(moves, select(has_room, ir::int64(1), -indices[axis]), ir::int64(0));
      next = {builder_.save(either(next.exists, both(moves, has_room))),
              builder_.save(next.element + steps * target_.stride(axis))};
    }
    return next;
  }

  Expr is_root(const Expr& element) const {
    const Link first = parent(target_.find(builder_, element).indices);
    const Expr result = variable(negation(first.exists));
    builder_.when(both(first.exists, first_child(element).exists), [&] {
      // The count ends a walk that has run into a cycle of higher elements.
      const Expr ancestor = variable(first.element);
      builder_.repeat(size_of(first_readers_[0].view), [&](const Expr&) {
        break_if(builder_, ge(element, ancestor));
        const Link next = parent(target_.find(builder_, ancestor).indices);
        break_if(builder_, either(negation(next.exists), eq(next.element, ancestor)));
        builder_.assign(ancestor, next.element);
      });
      builder_.assign(result, eq(ancestor, element));
    });
    return result;
  }

  void walk_tree(const Expr& root, const Value& aside, const Update& update) const {
    const Expr element = variable(root), descends = variable(ir::boolean(true));
    // The root of a cycle comes up again as a child, and is then passed over.
    const Expr is_skipped = variable(ir::boolean(false));
    const auto enter = [&](const Expr& next) {
      builder_.assign(element, next);
      builder_.assign(is_skipped, eq(element, root));
      builder_.assign(descends, negation(is_skipped));
    };
    const auto leave = [&] {
      const std::vector<Expr> indices = target_.find(builder_, element).indices;
      builder_.when(negation(is_skipped), [&] {
        update(indices, select_value(builder_, eq(element, root), aside, input_at(indices)));
        break_if(builder_, eq(element, root));
      });
      const Link sibling = next_sibling(indices);
      const auto climb = [&] {
        builder_.assign(element, input_.at(indices));
        for (const Expr& flag : {descends, is_skipped}) builder_.assign(flag, ir::boolean(false));
      };
      if_else(builder_, sibling.exists, [&] { enter(sibling.element); }, climb);
    };
    loop(builder_, [&] {
      const Link child = first_child(element);
      if_else(builder_, both(descends, child.exists), [&] { enter(child.element); }, leave);
    });
  }

  Builder& builder_;
  const Placement &target_, &input_;
  /// The input without its repeats, sorted, and the elements of the target that are the first to read each of those.
  std::vector<Placement> first_readers_;
};

class ElementMap {
 public:
  ElementMap(Builder& builder, const View& target, std::vector<Value> inputs, const ElementFunction& function)
      : builder_(builder), function_(function), inputs_(std::move(inputs)) {
    arrays_.push_back({target, ir::int64(0)});
    for (size_t position = 0; position < inputs_.size(); ++position) {
      if (!inputs_[position].type.is<ArrayType>()) continue;
      const View given = view_of(inputs_[position]), view = broadcast(builder, given, target.extents);
      const bool is_harmless = are_apart(target, given) || same(array_value(target), inputs_[position]) ||
                               target.extents.empty() || ir::plain_record(target.type.element) ||
                               ir::plain_record(view.type.element);
      if (!is_harmless) {
        const bool is_shifted = target.extents.size() == 1 && given.extents.size() == 1 &&
                                target.type.element.size() == given.type.element.size() &&
                                ir::equal(with_unit(target, 1).strides[0], with_unit(given, 1).strides[0]);
        hazards_.push_back({arrays_.size(), position, nullptr, is_shifted});
      }
      arrays_.push_back(is_harmless ? Placement{view, ir::int64(0)} : Placement::from(builder, target, view));
    }
  }

  void emit() {
    Expr any = ir::boolean(false);
    for (Hazard& hazard : hazards_) {
      const Placement &target = arrays_[0], &input = arrays_[hazard.array];
      Expr is_same = both(eq(target.first(), input.first()), eq(target.size(), input.size()));
      for (size_t axis = 0; axis < target.view.extents.size(); ++axis)
        is_same = both(is_same, eq(target.stride(axis), input.stride(axis)));
      hazard.is_real = builder_.variables(Scalar::Bool).real();
      builder_.assign(hazard.is_real, both(target.meets(input), negation(is_same)));
      any = either(any, hazard.is_real);
    }
    const bool is_simple = hazards_.size() == 1 && hazards_[0].is_shifted;
    if_else(builder_, any, [&] { is_simple ? emit_shifted() : emit_carefully(); }, [&] { sweep(ir::boolean(false)); });
  }

 private:
  /// An input that may share memory with the target.
  struct Hazard {
    size_t array, position;  ///< Among the arrays, and among the inputs.
    Expr is_real;            ///< A variable: whether it does, as far as is known.
    bool is_shifted;         ///< It has one axis with the target's stride.
  };
  /// Gives the value to use for an input's element.
  using Reader = std::function<Value(size_t position, const Value& element)>;

  Value result_at(Indices indices, const Reader& reader = {}) const {
    std::vector<Value> elements = inputs_;
    auto array = arrays_.begin();
    for (size_t position = 0; position < elements.size(); ++position) {
      if (!elements[position].type.is<ArrayType>()) continue;
      elements[position] = read(builder_, element_view(builder_, (++array)->view, indices));
      if (reader) elements[position] = reader(position, elements[position]);
    }
    return function_(elements);
  }

  void update(Indices indices, const Reader& reader = {}) const {
    write(builder_, element_view(builder_, arrays_[0].view, indices), result_at(indices, reader));
  }

  /// Stores each result `kHeldResults` steps late, so that a stencil still finds its neighbours as they were.
  void sweep_with_delay() const {
    struct Pending {
      Expr offset;
      Value result;
    };
    std::vector<Pending> queue;  // The newest comes first.
    const Expr count = builder_.variables(Scalar::Int64).real();
    builder_.assign(count, ir::int64(0));
    View place;
    const auto store = [&](int age) {
      place.offset = queue[age].offset;
      builder_.when(ge(count, ir::int64(age)), [&] { write(builder_, place, queue[age].result); });
    };
    for_each_index(builder_, arrays_[0].view.extents, [&](Indices indices) {
      const Value result = result_at(indices);
      place = element_view(builder_, arrays_[0].view, indices);
      for (int age = 0; age <= kHeldResults; ++age)
        queue.push_back({builder_.variables(place.offset->type).real(), builder_.variables(result.type)});
      builder_.assign(queue[0].offset, place.offset);
      builder_.assign(queue[0].result, result);
      store(kHeldResults);
      for (int age = kHeldResults; age > 0; --age) {
        builder_.assign(queue[age].offset, queue[age - 1].offset);
        builder_.assign(queue[age].result, queue[age - 1].result);
      }
      builder_.assign(count, count + ir::int64(1));
    });
    for (int age = kHeldResults; age > 0; --age) store(age);
  }

  void sweep(const Expr& backwards, const Reader& reader = {}) const {
    const std::vector<Expr>& extents = arrays_[0].view.extents;
    for_each_index(builder_, extents, [&](Indices counters) {
      std::vector<Expr> indices;
      for (size_t axis = 0; axis < counters.size(); ++axis)
        indices.push_back(
            builder_.share(select(backwards, extents[axis] - ir::int64(1) - counters[axis], counters[axis])));
      update(indices, reader);
    });
  }

  /// As in memmove. An input of one element, which repeats, is read first.
  void emit_shifted() const {
    const Placement &target = arrays_[0], &input = arrays_[hazards_[0].array];
    const Expr backwards = builder_.save(ne(gt(target.first(), input.first()), is_negative(target.stride(0))));
    const Expr repeats = is_zero(input.view.strides[0]), start = ir::int64(0);
    if (ir::is_constant(repeats, 0)) return sweep(backwards);
    const Value only = builder_.share(read(builder_, element_view(builder_, input.view, {&start, 1})));
    sweep(backwards, [&](size_t position, const Value& element) {
      return position == hazards_[0].position ? select_value(builder_, repeats, only, element) : element;
    });
  }

  /// Whether a sweep of the sorted arrays is right, because no input lies on the side that it has passed. Going
  /// forwards, `slack` bytes behind it are not yet written.
  Expr can_sweep(bool backwards, const Expr& slack = ir::int64(0)) const {
    const Placement& target = arrays_[0];
    Expr result = ir::boolean(true);
    for (const Hazard& hazard : hazards_) {
      const Placement& input = arrays_[hazard.array];
      Expr lead = input.first() - target.first();
      for (size_t axis = 0; axis < target.view.extents.size(); ++axis) {
        const Expr gain = (target.view.extents[axis] - ir::int64(1)) * (input.stride(axis) - target.stride(axis));
        lead = lead + compute(backwards ? Op::Max : Op::Min, gain, ir::int64(0));
      }
      const Expr is_ahead = backwards ? ge(target.size(), lead + input.size()) : ge(lead + slack, ir::int64(0));
      result = both(result, either(negation(hazard.is_real), is_ahead));
    }
    return builder_.save(result);
  }

  /// Whether an element of that input is one of the target's or shares nothing with any.
  bool is_never_skew(const Hazard& hazard) const {
    const ArrayType &target = arrays_[0].view.type, &input = arrays_[hazard.array].view.type;
    const int64_t size = target.element.size();
    return input.element.size() == size && target.unit == size && input.unit == size;
  }

  void emit_carefully() {
    const Override in_memory_order(arrays_, Placement::sorted(builder_, arrays_));
    raise_if_tangled(builder_, negation(arrays_[0].is_nested()));
    const auto is_tangled = [&] { return negation(either(can_sweep(false), can_sweep(true))); };
    const Expr is_skew = builder_.variables(Scalar::Bool).real();
    builder_.assign(is_skew, ir::boolean(false));
    if (hazards_.size() > 1 || !is_never_skew(hazards_[0])) {
      builder_.when(is_tangled(), [&] {
        for (const Hazard& hazard : hazards_) {
          builder_.when(hazard.is_real, [&] {
            const Contact contact = scan(builder_, arrays_[0], arrays_[hazard.array], true);
            builder_.assign(hazard.is_real, contact.touches);
            builder_.assign(is_skew, is_skew | contact.is_skew);
          });
        }
      });
    }
    const auto untangle = [&] {
      if_else(builder_, can_delay(), [&] { sweep_with_delay(); }, [&] { emit_walks(is_skew); });
    };
    if_else(builder_, is_tangled(), untangle, [&] { sweep(negation(can_sweep(false))); });
  }

  /// Whether `sweep_with_delay` is right, and may be needed: a walk serves any one input that is not skew.
  Expr can_delay() const {
    if (hazards_.size() == 1 && is_never_skew(hazards_[0])) return ir::boolean(false);
    const Placement& target = arrays_[0];
    const Expr step = target.view.extents.size() == 1 ? target.stride(0) : target.size();
    return either(ge(ir::int64(kHeldResults + 1), size_of(target.view)),
                  can_sweep(false, step * ir::int64(kHeldResults)));
  }

  void emit_walks(const Expr& is_skew) const {
    Expr count = ir::int64(0);
    for (const Hazard& hazard : hazards_) count = count + ir::convert(hazard.is_real, Scalar::Int64);
    raise_if_tangled(builder_, either(is_skew, gt(count, ir::int64(1))));
    for (const Hazard& hazard : hazards_) {
      if (!ir::equal(arrays_[hazard.array].size(), arrays_[0].size())) continue;
      builder_.when(hazard.is_real, [&] {
        const Forest forest(builder_, arrays_[0], arrays_[hazard.array]);
        raise_if_tangled(builder_, negation(forest.can_be_walked()));
        forest.walk([&](Indices indices, const Value& given) {
          update(indices,
                 [&](size_t position, const Value& element) { return position == hazard.position ? given : element; });
        });
      });
    }
  }

  Builder& builder_;
  const ElementFunction& function_;
  std::vector<Value> inputs_;
  std::vector<Placement> arrays_;  ///< The target, then the arrays among the inputs, stretched to its shape.
  std::vector<Hazard> hazards_;
};

}  // namespace

bool are_apart(const View& a, const View& b) {
  if (a.type.space != b.type.space && a.type.space != Space::Generic && b.type.space != Space::Generic) return true;
  // Two arguments of a launch may be views of the same memory.
  return a.type.space != Space::Global && a.buffer->op == Op::Buffer && b.buffer->op == Op::Buffer &&
         !ir::equal(a.buffer, b.buffer);
}

void map_elements(Builder& builder, const Value& target, std::vector<Value> inputs, const ElementFunction& function) {
  const Value output = builder.share(target);
  for (Value& input : inputs) input = same(input, target) ? output : builder.share(plain(builder, input));
  ElementMap(builder, view_of(output), std::move(inputs), function).emit();
}

void require_apart(Builder& builder, const View& written, const Value& later) {
  if (later.type.as(Form::Tuple)) {
    for (const Value& item : items_of(later)) require_apart(builder, written, item);
  }
  if ((!later.type.is<ArrayType>() && !later.type.is<RecordType>()) || are_apart(written, view_of(later))) return;
  const Placement target = {written, ir::int64(0)}, input = Placement::from(builder, written, view_of(later));
  builder.when(target.meets(input), [&] {
    const Placement sorted = Placement::sorted(builder, {target})[0];
    raise_if_tangled(builder, either(negation(sorted.is_nested()), scan(builder, sorted, input, false).touches));
  });
}

}  // namespace lanewise::frontend
