// Which names a function binds, and where their values still matter.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "frontend/syntax.h"

namespace lanewise::frontend {

using NameSet = std::set<std::string>;

/// The names that `statement` or anything in it assigns or deletes.
NameSet assigned_names(const syntax::Statement& statement);

class Names {
 public:
  /// A name is live where its value may yet be read.
  struct Flow {
    NameSet live_after;
    // The rest is for loops.
    NameSet live_at_head;  ///< Before each iteration, and before the test that ends the loop.
    NameSet assigned;
    bool target_is_private = false;  ///< The target is one name, which the body leaves alone and nothing reads later.
  };

  explicit Names(const syntax::Function& function);

  bool is_local(const std::string& name) const { return assignments_.contains(name); }
  /// Whether one place binds it. For a parameter, that is the call.
  bool is_bound_once(const std::string& name) const;
  /// The names that the function, or one inside it, takes from outside.
  const NameSet& free() const { return free_; }
  /// Of an `if` or a loop.
  const Flow& flow(const syntax::Statement& statement) const { return flows_.at(&statement); }

 private:
  struct Exits {
    const NameSet& on_break;
    const NameSet& on_continue;
    bool record;  ///< False while only the names that a loop itself reads are sought.
  };

  void read(const syntax::Expression& expression, NameSet& live);
  void write(const syntax::Expression& target, NameSet& live);
  /// These turn the names that are live after the code into those that are live before it.
  void step_back(const std::vector<syntax::Statement>& block, NameSet& live, const Exits& exits);
  void step_back(const syntax::Statement& statement, NameSet& live, const Exits& exits);
  void step_back_over_loop(const syntax::Statement& loop, NameSet& live, const Exits& exits);
  const NameSet& read_by_iteration(const syntax::Statement& loop);

  std::map<std::string, int> assignments_;
  NameSet free_;
  NameSet enclosed_;  ///< Read by inner functions, at times that are not tracked.
  std::unordered_map<const syntax::Statement*, NameSet> read_by_iteration_;
  std::unordered_map<const syntax::Statement*, Flow> flows_;
};

}  // namespace lanewise::frontend
