// What each Python name holds at a point in a function, and the IR variables behind it.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_set>

#include "frontend/python/builder.h"
#include "support/persistent_array.h"

namespace lanewise::frontend {

/// By the name's number. Null for a name that holds nothing.
using Bindings = PersistentArray<std::shared_ptr<const Value>>;

bool same(const Bindings& a, const Bindings& b);

/// Ends the lowering if `what` has a type that holds its `earlier` self once more in every pass, as after `x = (x,)`.
void require_settling(const ValueType& earlier, const ValueType& later, const std::string& what, const ir::Span& span);

/// A point that a loop's paths lead to: its head or its exit. Paths arrive one by one, so the types there are carried
/// over from the previous pass over the function.
struct Junction {
  std::map<std::string, ValueType>& types;
  NameSet names;            ///< Those that the loop assigns and that are live here.
  bool is_reached = false;  ///< Code that depends on `types` exists.
  bool is_entered = false;  ///< So does code that depends on which names are in it.
  bool is_outdated = false;
};

/// A name has one set of IR variables, its home, for each type that it takes. Where paths join, each moves the value to
/// the home for the common type.
class Variables {
 public:
  /// One arm of a branch.
  struct Path {
    ir::Block block;
    Bindings bindings;
    bool is_reachable;  ///< At its end.
  };

  /// `joined_integers` lasts from one pass over the function to the next: see `Variable::joins_integers`.
  Variables(Builder& builder, const Names& names, std::set<std::string>& joined_integers)
      : bindings(names.all().size()), builder_(builder), names_(names), joined_integers_(joined_integers) {}

  /// Null if no path has assigned the name.
  const Value* find(const std::string& name) const;
  /// For a name that only paths that do not lead here have assigned: a zero of that type, if it was a number.
  std::optional<Value> zero_for(const std::string& name) const;
  std::vector<std::string> bound_names() const;
  void unbind(const std::string& name) { bind(name, nullptr); }
  /// Unbinds it, and leaves it no zero either.
  void forget(const std::string& name);
  /// `repeats` says that this assignment is lowered more than once.
  void assign(const std::string& name, const Value& value, bool repeats);
  /// Gives a name to variables that exist: a parameter's, or a loop's counter.
  void adopt(const std::string& name, const Value& value, bool is_parameter);
  /// Declares that nothing ever assigns these parts, so views may refer to them instead of copying them.
  void freeze(const Value& value);
  /// Whether `value` reads the present variables of one of these names.
  bool depends_on(const Expr& value, const NameSet& names) const;

  /// Continues after both paths. With `live`, unbinds all other names that either has changed.
  void join(Path& a, Path& b, const IndexSet* live);
  /// Takes the current path to `junction`.
  void arrive(Junction& junction);
  /// Continues from `junction`.
  void enter(Junction& junction);

  Bindings bindings;

 private:
  void bind(const std::string& name, std::shared_ptr<const Value> value);
  const std::shared_ptr<const Value>& home(const std::string& name, const ValueType& type);
  ValueType join_types(const std::string& name, const ValueType& a, const ValueType& b);
  void move_home(const std::string& name, const Value& value, const ValueType& type);
  bool is_frozen(const Expr& part) const;
  void declare_local(const std::string& name, const Value& value, bool is_parameter);

  Builder& builder_;
  const Names& names_;
  std::set<std::string>& joined_integers_;
  std::multimap<std::string, std::shared_ptr<const Value>> homes_;
  std::unordered_set<ir::VariableId> frozen_;
  std::map<std::string, ValueType> latest_numbers_;
};

}  // namespace lanewise::frontend
