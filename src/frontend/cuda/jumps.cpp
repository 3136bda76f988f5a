// C's jumps in the IR's structured control flow.
//
// A jump out of several loops sets a flag and breaks; the flag is tested after each loop. A `goto` puts the number of
// its label in `seeking_` and goes round a loop that surrounds the block which holds the label. While `seeking_` is not
// 0, every statement is passed over, or entered if the label is inside. A `switch` with labels in odd places does the
// same.
#include "frontend/cuda/function.h"
#include "ir/blocks.h"
#include "ir/exits.h"

namespace lanewise::frontend::cuda {

using namespace ir;

void FunctionLowering::in_loop(bool repeats, Fill body) {
  loops_.emplace_back();
  Block block = capture([&] {
    body();
    if (!repeats && is_reachable()) emit(Break{});
  });
  const Loop loop = std::move(loops_.back());
  loops_.pop_back();
  for (const Passing& passing : loop.passing) {
    if (passing.loop + 1 == loops_.size()) assign(passing.flag, boolean(false));
  }
  if (repeats || loop.goes_round) {
    emit(While{boolean(true), std::move(block)});
  } else {
    remove_breaks(function_, block);
    append(*block_, std::move(block));
  }
  for (const Passing& passing : loop.passing) {
    const bool arrives = passing.loop + 1 == loops_.size();
    emit_if(passing.flag, [&] { arrives&& passing.continues ? emit(Continue{}) : emit(Break{}); });
    if (!arrives) loops_.back().passing.push_back(passing);
  }
}

void FunctionLowering::jump(const Target& target, bool continues) {
  // What it runs may open other loops, and move the target.
  const auto [loop, kept, before] = Target(target);
  run_cleanups(kept);
  if (before) {
    const std::vector<Cleanup> inner(cleanups_.begin() + static_cast<ptrdiff_t>(kept), cleanups_.end());
    cleanups_.resize(kept);
    before();
    cleanups_.insert(cleanups_.end(), inner.begin(), inner.end());
  }
  if (!is_reachable()) return;
  loops_[loop].goes_round |= continues;
  if (loop + 1 == loops_.size()) return continues ? emit(Continue{}) : emit(Break{});
  loops_.back().passing.push_back({hold(boolean(true)), loop, continues});
  emit(Break{});
}

const std::vector<const clang::Stmt*>& FunctionLowering::entries_of(const clang::Stmt* statement) {
  const auto [entry, is_new] = entries_.try_emplace(statement);
  std::vector<const clang::Stmt*>& labels = entry->second;
  if (!is_new || statement == nullptr || llvm::isa<clang::Expr, clang::DeclStmt>(statement)) return labels;
  if (llvm::isa<clang::LabelStmt, clang::SwitchCase>(statement)) labels.push_back(statement);
  for (const clang::Stmt* child : statement->children()) {
    for (const clang::Stmt* label : entries_of(child)) {
      if (!llvm::isa<clang::SwitchStmt>(statement) || llvm::isa<clang::LabelStmt>(label)) labels.push_back(label);
    }
  }
  return labels;
}

Expr FunctionLowering::number_of(const clang::Stmt& label) {
  return constant(Scalar::Int32, label_numbers_.try_emplace(&label, label_numbers_.size() + 1).first->second);
}

Expr FunctionLowering::seeking() {
  if (!seeking_) cleared_flags_.push_back(seeking_ = add_variable(Scalar::Int32));
  return seeking_;
}

Expr FunctionLowering::seeks_in(const clang::Stmt* statement) {
  Expr found = boolean(false);
  for (const clang::Stmt* label : entries_of(statement))
    found = make(Op::Or, {found, make(Op::Eq, {seeking(), number_of(*label)})});
  return found;
}

void FunctionLowering::unless_seeking(bool may_seek, Fill fill) {
  may_seek ? emit_if(make(Op::Eq, {seeking(), constant(Scalar::Int32, 0)}), fill) : fill();
}

void FunctionLowering::lower_or_pass(const clang::Stmt* statement, bool may_seek) {
  unless_seeking(may_seek && entries_of(statement).empty(), [&] { lower(statement); });
}

void FunctionLowering::lower_label(const clang::Stmt& label, const clang::Stmt* labelled) {
  cleanups_at_labels_[&label] = cleanups_.size();
  emit_if(make(Op::Eq, {seeking(), number_of(label)}), [&] { assign(seeking(), constant(Scalar::Int32, 0)); });
  lower_or_pass(labelled, true);
}

void FunctionLowering::lower_block(const clang::CompoundStmt& block) {
  const std::vector<const clang::Stmt*>& labels = entries_of(&block);
  if (labels.empty()) {
    return in_scope([&] {
      for (const clang::Stmt* statement : block.body()) lower(statement);
    });
  }
  in_scope([&] {
    in_loop(false, [&] {
      const size_t own = labelled_blocks_.size();
      labelled_blocks_.push_back({&block, loops_.size() - 1, 0});
      for (const clang::Stmt* statement : block.body()) {
        labelled_blocks_[own].cleanups = cleanups_.size();
        lower_or_pass(statement, true);
      }
      labelled_blocks_.pop_back();
    });
  });
}

void FunctionLowering::lower_goto(const clang::GotoStmt& statement) {
  const clang::Stmt* label = statement.getLabel()->getStmt();
  const auto around = std::find_if(labelled_blocks_.rbegin(), labelled_blocks_.rend(), [&](const LabelledBlock& open) {
    return llvm::is_contained(entries_of(open.block), label);
  });
  if (around == labelled_blocks_.rend()) throw Unsupported::feature("a 'goto' within a statement expression");
  // A jump back destroys what was declared after its label.
  const auto passed = cleanups_at_labels_.find(label);
  const size_t kept =
      passed != cleanups_at_labels_.end() ? std::min(passed->second, around->cleanups) : around->cleanups;
  jump({around->loop, kept, [&] { assign(seeking(), number_of(*label)); }}, true);
}

}  // namespace lanewise::frontend::cuda
