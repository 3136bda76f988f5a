#include "passes/waiting/reentry.h"

#include <utility>

#include "ir/blocks.h"
#include "passes/lower/lower_loops.h"
#include "support/sizes.h"

namespace lanewise::passes {

using namespace ir;

namespace {

Expr place_number(int number) { return constant(Scalar::Int32, number); }

Scalar bits_like(Scalar real) { return unsigned_of_size(size_of(real)); }

}  // namespace

Reentry::Reentry(Function& function, IsStop is_stop, Expand expand)
    : is_stop_(std::move(is_stop)), expand_(std::move(expand)), place_(function.add_variable({"", Scalar::Int32})) {}

Expr Reentry::add_place() { return place_number(++places_); }
Expr Reentry::is_running() const { return make(Op::Eq, {read(place_, Scalar::Int32), place_number(0)}); }
Assign Reentry::run_on() const { return go_to(place_number(0)); }

bool Reentry::can_stop(const Statement& statement) const { return any_statement({&statement, 1}, is_stop_); }

Expr Reentry::resumes_after(int before) const {
  const Expr place = read(place_, Scalar::Int32);
  return make(Op::And, {make(Op::Gt, {place, place_number(before)}), make(Op::Le, {place, place_number(places_)})});
}

void Reentry::open_loops(Block& block, Function& owner) const {
  rewrite_statements(block, [&](Statement statement, Block& out) {
    if (auto* loop = statement.as<For>(); loop && can_stop(statement)) {
      append(out, as_while(owner, std::move(*loop), statement.span));
    } else {
      out.push_back(std::move(statement));
    }
  });
}

Block Reentry::rewrite(Block block, uint32_t scopes) {
  Block out;
  Block plain;
  for (Statement& statement : block) {
    if (!can_stop(statement)) {
      plain.push_back(std::move(statement));
      continue;
    }
    const Span span = statement.span;
    if (!plain.empty()) out.push_back({If{is_running(), std::exchange(plain, {}), {}}, span});
    const int before = places_;
    Block rewritten = rewrite(std::move(statement), scopes);
    out.push_back({If{make(Op::Or, {is_running(), resumes_after(before)}), std::move(rewritten), {}}, span});
  }
  // Past the block's last place, every thread in it is running.
  append(out, std::move(plain));
  return out;
}

Block Reentry::rewrite(Statement statement, uint32_t scopes) {
  if (auto* branch = statement.as<If>()) {
    const int before = places_;
    branch->then_body = rewrite(std::move(branch->then_body), scopes);
    branch->condition = make(Op::Select, {is_running(), branch->condition, resumes_after(before)});
    branch->else_body = rewrite(std::move(branch->else_body), scopes);
  } else if (auto* loop = statement.as<While>()) {
    loop->body = rewrite(std::move(loop->body), scopes);
    loop->condition = make(Op::OrElse, {make(Op::Not, {is_running()}), loop->condition});
  } else if (auto* scope = statement.as<Scope>()) {
    scope->body = rewrite(std::move(scope->body), scopes + 1);
  } else {
    return expand_(std::move(statement), scopes);
  }
  Block result;
  result.push_back(std::move(statement));
  return result;
}

Expr to_word(const Expr& value) {
  return convert(is_float(value->type) ? bitcast(value, bits_like(value->type)) : value, Scalar::UInt64);
}

Expr from_word(const Expr& word, Scalar type) {
  return is_float(type) ? bitcast(convert(word, bits_like(type)), type) : convert(word, type);
}

}  // namespace lanewise::passes
