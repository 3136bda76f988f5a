#pragma once

#include <cstdint>
#include <vector>

#include "ir/module.h"

namespace lanewise::analysis {

/// What the functions of a module do besides computing their results.
class CallEffects {
 public:
  explicit CallEffects(const ir::Module& module);

  /// Whether it is a call that only computes.
  bool only_computes(const ir::Statement& statement) const {
    return statement.as<ir::Call>() && reach_of(statement) == Reach::Nothing;
  }
  /// Like `ir::may_cooperate`, but not of a call that only computes and accesses memory.
  bool may_cooperate(const ir::Statement& statement) const;
  /// Whether a thread may hear from another here that is not at the same place: by an atomic's result, or beside a
  /// fence or a sleep.
  bool may_listen(const ir::Statement& statement) const { return reach_of(statement) == Reach::Listening; }
  /// Either of those: memory that the kernel never writes may then change.
  bool may_communicate(const ir::Statement& statement) const {
    return may_cooperate(statement) || may_listen(statement);
  }

 private:
  enum class Reach : uint8_t { Nothing, Memory, Cooperation, Listening };

  /// Without its operands and its blocks.
  Reach reach_of(const ir::Statement& statement) const;

  std::vector<Reach> functions_;
};

}  // namespace lanewise::analysis
