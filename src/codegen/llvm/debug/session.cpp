#include "codegen/llvm/debug/session.h"

#include <llvm/ADT/StringExtras.h>

#include <exception>
#include <utility>

/// Where the debugger waits for the program to stop itself.
extern "C" [[gnu::noinline, gnu::visibility("default")]] void lanewise_stop() { asm volatile("" ::: "memory"); }

namespace lanewise::cpu {

namespace json = llvm::json;

namespace {

using Goal = Errand::Goal;

/// Absent until a debugger has set it, which also shows that there is one.
constinit std::optional<uint64_t> history_limit;

std::string json_text(const json::Value& value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return text;
}

json::Object json_object(llvm::StringRef text) {
  std::optional<json::Value> parsed = llvm::expectedToOptional(json::parse(text));
  return parsed && parsed->getAsObject() != nullptr ? std::move(*parsed->getAsObject()) : json::Object{};
}

uint64_t integer_in(const json::Object& object, llvm::StringRef key) { return object.getInteger(key).value_or(0); }
std::string text_in(const json::Object& object, llvm::StringRef key) {
  return object.getString(key).value_or("").str();
}
std::byte* address_in(const json::Object& object) {
  return reinterpret_cast<std::byte*>(integer_in(object, "address"));  // NOLINT(performance-no-int-to-ptr)
}

/// `read(item)` for each object in the list.
auto list_of(const json::Array& list, const auto& read) {
  std::vector<decltype(read(json::Object{}))> items;
  for (const json::Value& item : list) items.push_back(read(*item.getAsObject()));
  return items;
}

json::Array host_frames_of(const Frame& frame) {
  json::Array frames;
  const auto add = [&](const HostFrame& host) {
    frames.push_back(json::Array{json::fixUTF8(host.function), json::fixUTF8(host.file), host.line});
  };
  if (frame.context != nullptr) {
    for (const HostFrame& host : frame.context->frames()) add(host);
  } else if (frame.launch_file != nullptr) {
    add({"", frame.launch_file, frame.launch_line});
  }
  return frames;
}

}  // namespace

Session::Session(Entry entry, const Header& header, const Frame& frame)
    : history_(frame), frame_(frame), program_{entry, header, frame_, 0} {
  frame_.observer = &history_;
  json::Array host_frames = host_frames_of(frame);
  program_.host_frames = host_frames.size();
  host_frames_ = json_text(std::move(host_frames));
  history_.on_replayed_hook = [this](const HookCall& call) {
    if (errand_ && errand_->seeks(Goal::OtherAccess)) errand_->consider(call, block_->number());
  };
}

Session*& Session::current() {
  static Session* session = nullptr;
  return session;
}

void Session::show() {
  state_.block_size = frame_.block;
  state_.grid_size = frame_.grid;
  state_.host_frames = host_frames_.c_str();
  state_.clock = clock_;
  if (number_ == 0) {
    static uint64_t launches = 0;
    number_ = ++launches;
    state_.followed = nullptr;
    state_.is_on_errand = 0;
    state_.has_mail != 0 ? read_mail() : watches_.adopt(number_);
    static const Mapping& call_stack = *new Mapping(2 * kStackBytes);
    state_.call_stack = call_stack.data() + 2 * kStackBytes - kCacheLineBytes;
    program_.starts_together = history_limit.has_value();
    if (history_limit) history_.begin(*history_limit);
  }
  state_.launch = number_;
  state_.has_debugger = history_limit ? 1 : 0;
  history_.show();
}

Outcome Session::run(WarpBlock& block) {
  block_ = &block;
  current() = this;
  const Outcome outcome = block.run();
  current() = nullptr;
  state_.warps = nullptr;
  clock_ = state_.clock;
  return outcome;
}

/// The mail is an object. Each of its keys is optional:
///
///     limit        the bytes that a launch's history may take
///     breakpoints  all that are enabled, and so for `watchpoints`
///     edits        the `address` of each change that the debugger made, and its `old` bytes if they are known
///     errand       where to go, or null to give that up
void Session::read_mail() {
  state_.has_mail = 0;
  const json::Object mail = json_object(static_cast<const char*>(state_.mail));
  if (mail.get("limit") != nullptr) history_.set_limit(*(history_limit = integer_in(mail, "limit")));
  if (const json::Array* list = mail.getArray("breakpoints")) {
    Conditions::set(list_of(*list, [](const json::Object& item) {
      return Breakpoint{*item.getInteger("number"), integer_in(item, "address"), text_in(item, "condition")};
    }));
  }
  if (const json::Array* list = mail.getArray("watchpoints")) {
    Watches::set(list_of(*list, [](const json::Object& item) {
      return Watchpoint{.number = *item.getInteger("number"),
                        .condition = text_in(item, "condition"),
                        .address = address_in(item),
                        .size = integer_in(item, "size"),
                        .expression = text_in(item, "expression"),
                        .launch = integer_in(item, "launch"),
                        .block = integer_in(item, "block"),
                        .warp = integer_in(item, "warp"),
                        .sp = integer_in(item, "sp"),
                        .inlined = integer_in(item, "inlined"),
                        .lane = static_cast<int>(integer_in(item, "lane"))};
    }));
  }
  watches_.adopt(number_);
  if (block_ == nullptr) return;  // The rest was meant for an earlier launch.
  if (const json::Array* list = mail.getArray("edits")) {
    for (const json::Value& item : *list) {
      const std::string old = llvm::fromHex(text_in(*item.getAsObject(), "old"));
      if (old.empty()) history_.lose("its memory was changed by other means than `set var`");
      history_.add_edit(address_in(*item.getAsObject()), std::as_bytes(std::span(old)));
    }
  }
  watches_.look_at_expressions(*block_);
  if (mail.get("errand") == nullptr) return;
  errand_.reset();
  arrival_.reset();
  state_.is_on_errand = 0;
  if (const json::Object* order = mail.getObject("errand")) take_up(*order);
}

void Session::take_up(const json::Object& order) {
  Errand& errand = errand_.emplace(Errand{.goal = static_cast<Goal>(integer_in(order, "goal")),
                                          .block = block_->number(),
                                          .warp = integer_in(order, "warp"),
                                          .depth = integer_in(order, "depth"),
                                          .address = address_in(order),
                                          .size = integer_in(order, "size"),
                                          .is_in_block = block_->holds(address_in(order)),
                                          .other = other_access_.value_or(OtherAccess{}),
                                          .before = integer_in(order, "before"),
                                          .home = state_.clock});
  state_.is_on_errand = 1;
  // Two lanes of one access may race, and then the other is no earlier.
  if (errand.goal == Goal::OtherAccess) errand.before = errand.home + 1;
  if (errand.goes_back()) go_back();
}

void Session::go_back() {
  if (frame_.cancelled->load(std::memory_order_relaxed) != 0) history_.lose("it has been cancelled");
  if (!history_.is_kept()) {
    errand_.reset();
    arrival_ = {state_.clock, 0, json::Object{{"missing", true}}};
    return;
  }
  history_.rewind();
  watches_.forget_values();
  arrival_.reset();
  block_->abandon();
}

bool Session::note(const DebugEvent& event) {
  ++state_.clock;
  state_.verdicts = nullptr;
  state_.has_other_access = 0;
  state_.is_poised = 0;
  if (state_.has_mail != 0) read_mail();
  state_.is_poised = 1;
  if (!watches_.empty()) look_at_watches();
  const bool takes_mark = event.kind == DebugEvent::Kind::Line && test_breakpoints();
  if (errand_) follow_errand(event);
  history_.repeat_edits();
  state_.is_behind_checker = history_.is_behind_hooks() ? 1 : 0;
  writer_ = event.is_write() ? 1U << state_.focus : 0;
  if (event.is_write()) {
    history_.before_write(event.address, event.size);
    if (!watches_.empty()) watches_.before_write(event.address, event.size);
  }
  if (event.kind == DebugEvent::Kind::Exit && state_.followed == state_.running && !arrival_)
    stop(StopCause::Finished, state_.lanes.threads, "");
  return takes_mark && !arrival_;
}

void Session::look_at_watches() {
  const bool goes_back = errand_ && errand_->goes_back();
  std::optional<json::Object> change = watches_.update(*block_, goes_back);
  if (!change) return;
  const std::optional<int64_t> lane = change->getInteger("lane");
  const uint32_t lanes = writer_ != 0 ? writer_ : lane ? 1U << *lane : 0;
  if (!goes_back) {
    arrival_ = {state_.clock, lanes, std::move(*change)};
  } else if (errand_->seeks(Goal::EarlierStop)) {
    errand_->offer({state_.clock - 1, lanes, std::move(*change)});
  }
}

bool Session::test_breakpoints() {
  const bool seeks_stop = errand_ && errand_->seeks(Goal::EarlierStop);
  if (!seeks_stop) {
    if (errand_ && errand_->goes_back()) return false;
    if (state_.followed != nullptr && state_.followed != state_.running) return false;
  }
  const std::optional<std::vector<Conditions::Verdict>> stops = conditions_.test(*Warp::current()->calls.innermost());
  if (!stops) return !seeks_stop;
  if (stops->empty() && (seeks_stop || state_.followed == nullptr)) return false;
  json::Array verdicts;
  for (const Conditions::Verdict& verdict : *stops) {
    verdicts.push_back(json::Object{
        {"breakpoint", verdict.breakpoint}, {"lanes", verdict.lanes}, {"error", json::fixUTF8(verdict.error)}});
  }
  if (seeks_stop) {
    errand_->offer({state_.clock, stops->front().lanes, std::move(*verdicts.front().getAsObject())});
    return false;
  }
  verdicts_ = json_text(std::move(verdicts));
  state_.verdicts = verdicts_.c_str();
  return true;
}

void Session::follow_errand(const DebugEvent& event) {
  Errand& errand = *errand_;
  if (errand.is_searching()) {
    errand.consider(event, block_->number(), errand.goal == Goal::EarlierLine ? Warp::current()->calls.depth() : 0);
    if (state_.clock < errand.home) return;
    errand.is_settled = true;
    if (!errand.found) errand.found = {state_.clock, 0, json::Object{{"missing", true}}};
    if (errand.found->clock < state_.clock) return go_back();
  }
  const bool is_there = errand.goes_back() ? state_.clock == errand.found->clock
                        : errand.goal == Goal::NextLine
                            ? event.kind == DebugEvent::Kind::Line
                            : block_->number() == errand.block && state_.warp == errand.warp;
  if (!is_there) return;
  arrival_ = errand.found.value_or(Destination{state_.clock, 0});
  errand_.reset();
}

void Session::arrive() {
  if (state_.has_mail != 0) read_mail();
  if (!arrival_) return;
  Destination arrival = *std::exchange(arrival_, std::nullopt);
  stop(StopCause::Arrived, arrival.lanes != 0 ? arrival.lanes : state_.lanes.active,
       json_text(std::move(arrival.report)));
}

void Session::attend() {
  if (state_.has_mail != 0) read_mail();
  state_.is_poised = 0;
}

void Session::stop_at_fault(const History::Finding& finding) {
  history_.note_finding(finding);
  if (finding.other) {
    other_access_ = finding.other;
    race_clock_ = state_.clock + 1;
  }
  if (errand_ && errand_->goes_back()) {
    if (errand_->seeks(Goal::EarlierStop))
      errand_->offer({state_.clock + 1, finding.lanes, json::Object{{"fault", json::fixUTF8(finding.message)}}});
    return;
  }
  stop(StopCause::Fault, finding.lanes, finding.message);
}

void Session::stop(StopCause cause, uint32_t lanes, std::string message) {
  errand_.reset();
  state_.is_on_errand = 0;
  state_.has_other_access = state_.clock + (cause == StopCause::Fault ? 1 : 0) == race_clock_ ? 1 : 0;
  state_.cause = cause;
  state_.stopped = lanes;
  message_ = std::move(message);
  state_.message = message_.c_str();
  lanewise_stop();
}

/// The question has the `text`, and a frame: its `warp`, its `sp` and how deeply it is `inlined`. The answer has a list
/// with a value for each of that warp's `lanes`, or without those for each thread of the block. There each warp takes
/// its innermost frame of the same function, and gives null if it has none or has assigned nothing yet.
std::string Session::answer(std::string_view question) {
  const json::Object asked = json_object(question);
  const uint64_t own_warp = integer_in(asked, "warp");
  const KernelFrame own = block_->warp(own_warp).calls.at(integer_in(asked, "sp"), integer_in(asked, "inlined"));
  if (!own) return json_text(json::Object{{"error", "This frame has not reached its first line."}});
  const std::optional<int64_t> lanes = asked.getInteger("lanes");
  json::Array values;
  for (uint64_t warp = 0; warp < block_->size(); ++warp) {
    if (lanes && warp != own_warp) continue;
    const auto is_same_function = [&](KernelFrame frame) { return frame.site->function == own.site->function; };
    const KernelFrame frame = warp == own_warp ? own : block_->warp(warp).calls.find(is_same_function);
    std::optional<Evaluator> evaluator;
    std::string failure;
    try {
      if (frame) evaluator.emplace(expressions_, frame_, *frame.site, text_in(asked, "text"));
    } catch (const std::exception& error) {
      failure = json::fixUTF8(error.what());
      if (warp == own_warp) return json_text(json::Object{{"error", failure}});
    }
    const bool is_unstarted = state_.warps[warp].status == WarpStatus::Unstarted;
    if (!lanes && is_unstarted && evaluator && evaluator->reads_assigned_variables()) evaluator.reset();
    for (int lane = 0; lane < kWarpSize && warp * kWarpSize + lane < frame_.block.count(); ++lane) {
      if (lanes && (*lanes >> lane & 1) == 0) continue;
      if (!evaluator) {
        values.push_back(failure.empty() ? json::Value(nullptr) : json::Object{{"error", failure}});
        continue;
      }
      evaluator->bind(*frame.activation, state_.block_index, position_in(frame_.block, warp * kWarpSize + lane), lane);
      evaluator->run();
      values.push_back(evaluator->result());
    }
  }
  return json_text(json::Object{{"values", std::move(values)}});
}

}  // namespace lanewise::cpu
