#include "passes/pointers/promote_objects.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "ir/access.h"
#include "ir/addresses.h"
#include "ir/blocks.h"
#include "passes/pointers/addressing.h"
#include "support/text.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// The values that a pointer may have.
struct Targets {
  std::set<FixedPlace> places;  ///< In local objects.
  bool has_others = false;

  void add(const Targets& more) {
    places.insert(more.places.begin(), more.places.end());
    has_others |= more.has_others;
  }
};

/// Follows the addresses of local objects through variables, and pins the objects of which it loses track.
class Tracker {
 public:
  Tracker(const Module& module, const Function& function) : module_(module), variables_(function.variables.size()) {
    std::vector<const Assign*> copies;
    for (const VariableId parameter : function.parameters) variables_[parameter].has_others = true;
    for_each_statement(function.body, [&](const Statement& statement) {
      const auto* assign = statement.as<Assign>();
      if (assign != nullptr && can_hold_address(assign->value->type)) return copies.push_back(assign);
      for_each_target(statement, [&](VariableId id) { variables_[id].has_others = true; });
    });
    for (bool grew = true; grew;) {
      grew = false;
      for (const Assign* copy : copies) grew |= assign(variables_[copy->target], of(copy->value));
    }
    for_each_statement(function.body, [&](const Statement& statement) { check_uses(statement); });
  }

  Targets of(const Expr& value) const {
    const std::vector<Expr>& operands = value->operands;
    if (!can_hold_address(value->type)) return {.has_others = true};
    if (value->op == Op::Variable) return variables_[value->id];
    if (value->op == Op::Address && module_.buffers[operands[0]->id].space == Space::Local)
      return {{{operands[0]->id, 0}}};
    if (keeps_address(*value)) return of(operands[0]);
    if (value->op == Op::Select) {
      Targets either = of(operands[1]);
      either.add(of(operands[2]));
      return either;
    }
    if (!is_step(*value)) return {.has_others = true};
    const Targets before = of(operands[0]);
    Targets after = {.has_others = before.has_others};
    for (const auto& [buffer, offset] : before.places)
      after.places.insert({buffer, static_cast<int64_t>(offset + operands[1]->range.low)});
    return after;
  }

  bool is_pinned(BufferId id) const { return pinned_.contains(id); }

 private:
  static constexpr size_t kMostPlaces = 8;

  static bool is_step(const Node& node) { return node.op == Op::Add && node.operands[1]->op == Op::Constant; }

  bool assign(Targets& variable, const Targets& value) {
    bool grew = value.has_others && !std::exchange(variable.has_others, true);
    for (const FixedPlace& place : value.places) {
      if (variable.places.contains(place)) continue;
      if (variable.places.size() == kMostPlaces) {
        pinned_.insert(place.buffer);
        grew |= !std::exchange(variable.has_others, true);
      } else {
        grew |= variable.places.insert(place).second;
      }
    }
    return grew;
  }

  void pin(const Expr& value) {
    if (!can_hold_address(value->type)) return;
    for (const FixedPlace& place : of(value).places) pinned_.insert(place.buffer);
  }

  /// Whether the result is the same when each object's address is replaced by another, as well aligned.
  static bool only_compares(const Node& node) {
    const std::optional<Wide> right = integer_value(node.operands.back());
    if (node.op == Op::And) return right && *right >= 0 && *right < 256;
    return node.op == Op::Eq || node.op == Op::Ne || (node.op == Op::Convert && node.type == Scalar::Bool);
  }

  void check_uses(const Statement& statement) {
    const std::optional<Access> write = access_of(statement);
    for_each_operand(statement, [&](const Expr& root) {
      const bool is_stored_to = performs(statement, Op::Store) && &root == &write->offset;
      if (!statement.as<Assign>() && !is_stored_to) pin(root);
      for_each_node(root, [&](const Expr& node) {
        if (node->operands.empty() || node->op == Op::Load || node->op == Op::Select) return;
        if (is_step(*node) || keeps_address(*node) || only_compares(*node)) return;
        for (const Expr& operand : node->operands) pin(operand);
      });
    });
    for_each_access(statement, [&](const Access& access) {
      for (const auto& [buffer, offset] : of(access.offset).places) {
        if (offset < 0 || offset > module_.buffers[buffer].bytes - access.width()) pinned_.insert(buffer);
      }
    });
  }

  const Module& module_;
  std::vector<Targets> variables_;
  std::set<BufferId> pinned_;
};

/// The value of `type` that has the same bytes.
Expr reinterpret(const Expr& value, Scalar type) {
  return is_float(value->type) || is_float(type) ? bitcast(value, type) : convert(value, type);
}

class Promoter {
 public:
  Promoter(const Module& module, Function& function)
      : module_(module), function_(function), tracker_(module, function) {}

  bool run() {
    cut_into_pieces();
    if (pieces_.empty()) return false;
    rewrite_statements(function_.body, [&](Statement statement, Block& out) {
      const std::optional<Access> store = access_of(statement);
      const Targets targets = store ? promoted(store->offset) : Targets();
      for_each_operand(statement, [&](Expr& operand) { operand = rewrite(operand); });
      if (targets.places.empty()) return out.push_back(std::move(statement));
      write(std::move(statement), targets, out);
    });
    return true;
  }

 private:
  /// Far from all memory, and another for each object.
  static Expr stand_in(FixedPlace place) {
    return int64(kLocalWindow + kWindowBytes * (int64_t{place.buffer} + 1) + place.offset);
  }

  Targets promoted(const Expr& address) const {
    Targets targets = tracker_.of(address);
    targets.has_others |=
        std::erase_if(targets.places, [&](FixedPlace at) { return tracker_.is_pinned(at.buffer); }) > 0;
    return targets;
  }

  void cut_into_pieces() {
    std::set<std::pair<FixedPlace, Scalar>> accesses;
    std::set<FixedPlace> cuts;
    for_each_access(function_.body, [&](const Access& access) {
      for (const FixedPlace& place : promoted(access.offset).places) {
        accesses.emplace(place, access.type);
        cuts.insert(place);
        cuts.insert({place.buffer, place.offset + access.width()});
      }
    });
    std::map<FixedPlace, Scalar> types;
    for (const auto& [first, type] : accesses) {
      for (FixedPlace at = first; at.offset < first.offset + size_of(type);) {
        const auto bytes = static_cast<int>(std::bit_floor<uint64_t>(cuts.upper_bound(at)->offset - at.offset));
        const Scalar wanted = bytes == size_of(type) ? type : unsigned_of_size(bytes);
        Scalar& chosen = types.try_emplace(at, wanted).first->second;
        // A bool cannot hold the other values of its byte.
        if (chosen != wanted && (bytes == 1 || is_float(wanted))) chosen = bytes == 1 ? Scalar::UInt8 : wanted;
        at.offset += bytes;
      }
    }
    for (const auto& [at, type] : types) pieces_[at] = function_.add_variable({name_of(at, size_of(type)), type});
  }

  std::string name_of(FixedPlace at, int bytes) const {
    const Buffer& object = module_.buffers[at.buffer];
    return object.name.empty() || object.bytes == bytes ? object.name : cat(object.name, '_', at.offset);
  }

  /// Calls `visit(piece, shift)` on the pieces of the `type` at `place`, each with the number of bits before it.
  void for_each_piece(FixedPlace place, Scalar type, auto&& visit) const {
    for (int done = 0; done < size_of(type);) {
      const Expr piece = function_.read(pieces_.at({place.buffer, place.offset + done}));
      visit(piece, constant(unsigned_of_size(size_of(type)), Wide{8} * done));
      done += size_of(piece->type);
    }
  }

  Expr read_pieces(FixedPlace place, Scalar type) const {
    Expr value;
    for_each_piece(place, type, [&](const Expr& piece, const Expr& shift) {
      if (size_of(piece->type) == size_of(type)) return void(value = piece);
      const Expr part =
          make(Op::Shl, {convert(reinterpret(piece, unsigned_of_size(size_of(piece->type))), shift->type), shift});
      value = value ? make(Op::Or, {value, part}) : part;
    });
    return reinterpret(value, type);
  }

  Block write_pieces(FixedPlace place, const Expr& value, Span span) const {
    Block assignments;
    for_each_piece(place, value->type, [&](const Expr& piece, const Expr& shift) {
      Expr part = value;
      if (size_of(piece->type) != size_of(value->type))
        part = convert(make(Op::Shr, {reinterpret(value, shift->type), shift}), unsigned_of_size(size_of(piece->type)));
      assignments.push_back({Assign{piece->id, reinterpret(part, piece->type)}, span});
    });
    return assignments;
  }

  Expr rewrite(const Expr& value) const {
    if (value->op == Op::Address) {
      const Targets own = promoted(value);
      return own.places.empty() ? value : stand_in(*own.places.begin());
    }
    if (value->operands.empty()) return value;
    const Targets targets = value->op == Op::Load ? promoted(value->operands[1]) : Targets();
    std::vector<Expr> operands;
    operands.reserve(value->operands.size());
    for (const Expr& operand : value->operands) operands.push_back(rewrite(operand));
    Expr result;
    if (targets.places.empty() || targets.has_others)
      result = operands == value->operands ? value : with_operands(value, operands);
    for (const FixedPlace& place : targets.places) {
      const Expr here = read_pieces(place, value->type);
      result = result ? make(Op::Select, {make(Op::Eq, {operands[1], stand_in(place)}), here, result}) : here;
    }
    return result;
  }

  void write(Statement store, const Targets& targets, Block& out) {
    std::vector<Expr>& operands = store.as<Perform>()->operands;
    const Scalar first = function_.variables[pieces_.at(*targets.places.begin())].type;
    if (targets.has_others || targets.places.size() > 1 || size_of(first) != size_of(operands[2]->type)) {
      const VariableId value = function_.add_variable({"", operands[2]->type});
      out.push_back({Assign{value, std::exchange(operands[2], function_.read(value))}, store.span});
    }
    Block choice;
    if (targets.has_others) choice.push_back(store);
    for (const FixedPlace& place : targets.places) {
      Block here = write_pieces(place, operands[2], store.span);
      choice =
          choice.empty() ? here : Block{{If{make(Op::Eq, {operands[1], stand_in(place)}), here, choice}, store.span}};
    }
    append(out, std::move(choice));
  }

  const Module& module_;
  Function& function_;
  const Tracker tracker_;
  std::map<FixedPlace, VariableId> pieces_;
};

}  // namespace

bool promote_objects(const Module& module, Function& function) { return Promoter(module, function).run(); }

}  // namespace lanewise::passes
