#include "backends/cpu/tuner.h"

#include <utility>

#include "backends/cpu/host_memory.h"
#include "ir/blocks.h"
#include "runtime/background.h"
#include "support/packing.h"
#include "support/settings.h"
#include "support/text.h"
#include "trace/trace.h"

namespace lanewise::cpu {
namespace {

/// Before the first rival is compiled. After that, tuning may take half as long as the kernel has run.
constexpr int64_t kLeastBusyNs = 50'000'000, kLeastLaunches = 4;
/// Larger code takes so long to compile that a fork or an exit would be held up.
constexpr size_t kLargestTunedObject = 96 << 10;

/// Whether the kernel gives the same results, and prints the same, in whatever order its threads run.
bool ignores_order(const ir::Module& module) {
  const auto shows_order = [](const ir::Statement& statement) {
    const auto* perform = statement.as<ir::Perform>();
    if (perform == nullptr || perform->op == ir::Op::Raise) return false;
    const ir::Effect effect = effect_of(perform->op);
    if (effect != ir::Effect::Atomic) return effect == ir::Effect::Report || effect == ir::Effect::Grid;
    const bool replaces = perform->op == ir::Op::AtomicExchange || perform->op == ir::Op::AtomicCas;
    return replaces || is_float(perform->operands[2]->type) || perform->result.has_value();
  };
  return std::ranges::none_of(module.functions,
                              [&](const ir::Function& function) { return any_statement(function.body, shows_order); });
}

}  // namespace

std::string TunedCode::packed() const { return pack(object, pins, trials, is_settled); }

TunedCode TunedCode::from(std::string_view bytes) {
  TunedCode code;
  auto& [object, pins, trials, is_settled] = code;
  unpack(bytes, object, pins, trials, is_settled);
  return code;
}

std::shared_ptr<Tuner> Tuner::create(TunedCode code, std::string schedule, std::shared_ptr<const ir::Module> module,
                                     const ir::Assumptions& assumptions) {
  Target target = Target::host();
  if (!settings::tunes() || !target.pins.empty() || code.is_settled || code.object.size() > kLargestTunedObject ||
      module->options.debuggable || !ignores_order(*module)) {
    return nullptr;
  }
  return std::make_shared<Tuner>(std::move(code), std::move(schedule), std::move(module), assumptions,
                                 std::move(target));
}

Tuner::Tuner(TunedCode code, std::string schedule, std::shared_ptr<const ir::Module> module,
             ir::Assumptions assumptions, Target target)
    : module_(std::move(module)),
      assumptions_(std::move(assumptions)),
      target_(std::move(target)),
      code_(std::move(code)),
      schedule_(std::move(schedule)),
      tried_({schedule_}) {}

const Executable* Tuner::next_code() {
  if (phase_ != Phase::Duelling) return best_;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock && phase_ == Phase::Duelling && duel_.is_rivals_turn() ? &rivals_.back() : best_.load();
}

void Tuner::note_launch(const Executable* code, int64_t busy_ns, double threads) noexcept {
  if (is_settled()) return;
  busy_ns_ += busy_ns;
  ++launches_;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  if (phase_ == Phase::Duelling && code == (duel_.is_rivals_turn() ? &rivals_.back() : best_.load())) {
    if (duel_.is_rivals_turn())
      spent_ns_ += std::max<int64_t>(busy_ns - static_cast<int64_t>(duel_.holder_ns * threads), 0);
    duel_.add(busy_ns, threads_ = threads);
    if (const std::optional<bool> has_won = duel_.has_rival_won()) {
      if (*has_won) best_ = &rivals_.back();
      phase_ = Phase::Decided;
    }
  }
  if (phase_ == Phase::Decided) {
    go_on_in_background(&Tuner::record_verdict);
  } else if (phase_ == Phase::Earning && launches_ >= kLeastLaunches &&
             busy_ns_ >= std::max(kLeastBusyNs, 2 * spent_ns_)) {
    go_on_in_background(&Tuner::prepare_rival);
  }
}

void Tuner::go_on_in_background(Phase (Tuner::*step)()) {
  const Phase before = phase_.exchange(Phase::InBackground);
  const auto work = [self = shared_from_this(), step] {
    const int64_t start = runtime::now_ns();
    Phase next = Phase::Settled;
    try {
      next = (*self.*step)();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the best code so far still serves.
    }
    self->spent_ns_ += runtime::now_ns() - start;
    self->phase_ = next;
  };
  if (!runtime::start_in_background(work)) phase_ = before;
}

Tuner::Phase Tuner::prepare_rival() {
  const trace::Stage stage("tune", module_->kernel().name);
  check_room_for_llvm();
  if (!changes_) changes_ = promising_changes(*module_, assumptions_, target_);
  for (; code_.trials < changes_->size(); ++code_.trials) {
    Target target = target_;
    target.pins = cat(code_.pins, ' ', (*changes_)[code_.trials]);
    if (!tried_.insert(schedule_of(*module_, assumptions_, target)).second) continue;
    rival_ = {compile(*module_, assumptions_, target, Output::Object), target.pins, code_.trials};
    rivals_.emplace_back(rival_.object);
    duel_ = {};
    return Phase::Duelling;
  }
  return remember_progress();
}

Tuner::Phase Tuner::record_verdict() {
  const std::string rival = rivals_.back().schedule();
  if (best_ == &rivals_.back()) {
    code_ = std::move(rival_);
    schedule_ = rival;
  }
  ++code_.trials;
  const Phase next = remember_progress();
  if (trace::is_on(trace::Point::Trial)) {
    trace::emit(trace::Point::Trial, trace::Subject::create("trial", module_->kernel().name.c_str(), {}),
                {trace::field("schedule", schedule_), trace::field("rival", rival),
                 trace::field("rival_ns", static_cast<int64_t>(duel_.rival_ns * threads_)),
                 trace::field("best_ns", static_cast<int64_t>(duel_.holder_ns * threads_))});
  }
  return next;
}

Tuner::Phase Tuner::remember_progress() {
  code_.is_settled = changes_ && code_.trials >= changes_->size();
  if (remember_) remember_(code_.packed());
  return code_.is_settled ? Phase::Settled : Phase::Earning;
}

}  // namespace lanewise::cpu
