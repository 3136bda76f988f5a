#include "passes/simplify/split_variables.h"

#include <optional>

#include "ir/blocks.h"
#include "support/persistent_array.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// Numbers every assignment, and every meeting of different ones, as a definition; then unites those that a read sees.
/// The first definitions are the variables' values on entry.
class Splitter {
 public:
  explicit Splitter(Function& function) : function_(function) {}

  void run() {
    const size_t count = function_.variables.size();
    Reaching reaching = Definitions(count);
    for (VariableId id = 0; id < count; ++id) reaching->set(id, define(id));
    number(function_.body, reaching);
    for (const VariableId definition : read_) unite_sources(definition);

    std::vector<std::optional<VariableId>> variable_of(definitions_.size());
    for (VariableId id = 0; id < count; ++id) variable_of[root(id)] = id;
    rename_variables(function_.body, [&](VariableId definition) {
      std::optional<VariableId>& variable = variable_of[root(definition)];
      if (!variable) variable = function_.add_variable(function_.variables[definitions_[definition].variable]);
      return *variable;
    });
  }

 private:
  struct Definition {
    VariableId variable;
    VariableId parent;
    std::vector<VariableId> sources = {};  ///< The definitions that meet here.
  };
  using Definitions = PersistentArray<VariableId>;
  /// The current definition of each variable; nothing where no thread arrives.
  using Reaching = std::optional<Definitions>;
  struct Loop {
    Reaching broken, continued;
  };

  VariableId define(VariableId variable, std::vector<VariableId> sources = {}) {
    const auto definition = static_cast<VariableId>(definitions_.size());
    definitions_.push_back({variable, definition, std::move(sources)});
    return definition;
  }

  VariableId root(VariableId definition) {
    while (definitions_[definition].parent != definition) {
      definition = definitions_[definition].parent = definitions_[definitions_[definition].parent].parent;
    }
    return definition;
  }

  void unite_sources(VariableId read) {
    for (std::vector<VariableId> pending = {read}; !pending.empty();) {
      const VariableId definition = pending.back();
      pending.pop_back();
      for (const VariableId source : std::exchange(definitions_[definition].sources, {})) {
        definitions_[root(source)].parent = root(definition);
        pending.push_back(source);
      }
    }
  }

  void merge(Reaching& into, const Reaching& other) {
    if (!into || !other) {
      if (other) into = other;
      return;
    }
    into->for_each_difference(*other, [&](size_t id, VariableId ours, VariableId theirs) {
      into->set(id, define(static_cast<VariableId>(id), {ours, theirs}));
    });
  }

  void number_reads(Statement& statement, const Definitions& reaching) {
    for_each_operand(statement, [&](Expr& operand) {
      operand = rewrite_nodes(operand, [&](const Expr& node) {
        if (node->op != Op::Variable) return node;
        read_.push_back(reaching[node->id]);
        return with_range(read(reaching[node->id], node->type), node->range);
      });
    });
  }

  void number(Block& block, Reaching& reaching) {
    for (auto statement = block.begin(); statement != block.end(); ++statement) {
      if (!reaching) {
        block.erase(statement, block.end());
        return;
      }
      if (!statement->as<While>()) number_reads(*statement, *reaching);
      for_each_target(*statement, [&](VariableId& id) {
        const VariableId definition = define(id);
        reaching->set(std::exchange(id, definition), definition);
      });
      number_nested(*statement, reaching);
      if (is_jump(*statement)) reaching.reset();
    }
  }

  void number_nested(Statement& statement, Reaching& reaching) {
    if (auto* branch = statement.as<If>()) {
      Reaching otherwise = reaching;
      number(branch->then_body, reaching);
      number(branch->else_body, otherwise);
      merge(reaching, otherwise);
    } else if (is_loop(statement)) {
      for_each_block(statement, [&](Block& body) { number_loop(statement, body, reaching); });
    } else if (auto* scope = statement.as<Scope>()) {
      scopes_.emplace_back();
      number(scope->body, reaching);
      merge(reaching, scopes_.back());
      scopes_.pop_back();
    } else if (auto* exit = statement.as<Return>(); exit && exit->outward < scopes_.size()) {
      merge(scopes_[scopes_.size() - 1 - exit->outward], reaching);
    } else if (statement.as<Break>() || statement.as<Continue>()) {
      merge(statement.as<Break>() ? loops_.back().broken : loops_.back().continued, reaching);
    }
  }

  void number_loop(Statement& loop, Block& body, Reaching& reaching) {
    const auto first_meeting = static_cast<VariableId>(definitions_.size());
    Definitions& head = *reaching;
    for_each_statement(body, [&](const Statement& statement) {
      for_each_target(statement, [&](VariableId id) {
        if (head[id] < first_meeting) head.set(id, define(id, {head[id]}));
      });
    });
    const size_t last_meeting = definitions_.size();
    if (loop.as<While>()) number_reads(loop, head);
    loops_.emplace_back();
    Reaching latch = reaching;
    number(body, latch);
    merge(latch, loops_.back().continued);
    for (size_t meeting = first_meeting; latch && meeting < last_meeting; ++meeting) {
      definitions_[meeting].sources.push_back((*latch)[definitions_[meeting].variable]);
    }
    if (loop.as<While>() && is_constant(loop.as<While>()->condition, 1)) reaching.reset();
    merge(reaching, loops_.back().broken);
    loops_.pop_back();
  }

  Function& function_;
  std::vector<Definition> definitions_;
  std::vector<VariableId> read_;
  std::vector<Loop> loops_;
  std::vector<Reaching> scopes_;
};

}  // namespace

void split_variables(Function& function) { Splitter(function).run(); }

void split_variables(Module& module) {
  for (Function& function : module.functions) split_variables(function);
}

}  // namespace lanewise::passes
