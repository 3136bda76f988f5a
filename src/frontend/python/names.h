// Which names a function binds, and where their values still matter.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/python/syntax.h"
#include "support/index_set.h"

namespace lanewise::frontend {

using NameSet = std::set<std::string>;

/// The names that `statement` or anything in it assigns or deletes.
NameSet assigned_names(const syntax::Statement& statement);

class Names {
 public:
  /// A name is live where its value may yet be read. These sets hold the names' numbers.
  struct Flow {
    IndexSet live_after;
    // The rest is for loops.
    IndexSet live_at_head;  ///< Before each iteration, and before the test that ends the loop.
    NameSet assigned;
    bool target_is_private = false;  ///< The target is one name, which the body leaves alone and nothing reads later.
  };

  explicit Names(const syntax::Function& function);

  /// The local and the free names, in order. A name's number is its position.
  const std::vector<std::string>& all() const { return all_; }
  std::optional<uint32_t> number(const std::string& name) const;
  bool is_local(const std::string& name) const { return assignments_.contains(name); }
  /// Whether one place binds it. For a parameter, that is the call.
  bool is_bound_once(const std::string& name) const;
  /// The names that the function, or one inside it, takes from outside.
  const NameSet& free() const { return free_; }
  /// Of an `if` or a loop.
  const Flow& flow(const syntax::Statement& statement) const { return flows_.at(&statement); }

 private:
  struct Exits {
    const IndexSet& on_break;
    const IndexSet& on_continue;
    bool record;  ///< False while only the names that a loop itself reads are sought.
  };

  void read(const syntax::Expression& expression, IndexSet& live);
  void write(const syntax::Expression& target, IndexSet& live);
  /// These turn the names that are live after the code into those that are live before it.
  void step_back(const std::vector<syntax::Statement>& block, IndexSet& live, const Exits& exits);
  void step_back(const syntax::Statement& statement, IndexSet& live, const Exits& exits);
  void step_back_over_loop(const syntax::Statement& loop, IndexSet& live, const Exits& exits);
  const IndexSet& read_by_iteration(const syntax::Statement& loop);

  std::map<std::string, int> assignments_;
  NameSet free_;
  std::vector<std::string> all_;
  IndexSet none_;
  IndexSet enclosed_;  ///< Read by inner functions, at times that are not tracked.
  std::unordered_map<const syntax::Statement*, IndexSet> read_by_iteration_;
  std::unordered_map<const syntax::Statement*, Flow> flows_;
};

}  // namespace lanewise::frontend
