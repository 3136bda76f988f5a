// Letting a variable stand for the element that a store reaches.
#pragma once

#include <span>

#include "analysis/effects.h"
#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Whether threads leave `block` by no return, and have no word with others on the way.
bool keeps_to_itself(std::span<const ir::Statement> block, const analysis::CallEffects& calls, uint32_t scopes = 0);

bool loads_place(const ir::Expr& node, const ir::Perform& store);
bool stores_place(const ir::Statement& statement, const ir::Perform& store);

/// Of plain loads and stores that have the same offset as the store.
enum class OwnPlace : uint8_t { IsHeld, Counts };

/// Whether `statement`, without its blocks, may reach the element of `store`.
bool may_reach(const ir::Module& module, const ir::Assumptions& assumptions, const ir::Statement& statement,
               const ir::Perform& store, OwnPlace own);

ir::Expr add_holder(const ir::Module& module, ir::Function& function, const ir::Perform& store);
/// Puts `held` in the element's place. `fetch` goes before each assignment.
void use_holder(ir::Block& block, const ir::Perform& store, const ir::Expr& held, const ir::Block& fetch = {});

}  // namespace lanewise::passes
