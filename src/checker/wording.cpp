#include "checker/wording.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "checker/advice.h"
#include "instrument/cpp_accesses.h"
#include "ir/excerpt.h"
#include "ir/spelling.h"
#include "support/text.h"

namespace lanewise::checker {
namespace {

using instrument::Probe;
using instrument::ProbeKind;

const Probe& probe_of(const Actor& actor) { return actor.work.kernel->probes[actor.probe]; }
std::string array_of(const Actor& actor) { return probe_of(actor).name.empty() ? "array" : probe_of(actor).name; }

/// What an access subscripts, as written, if that is a view such as `table[:, 2]`.
std::optional<std::string> view_of(const Actor& actor) {
  const ir::Span span = probe_of(actor).span;
  const std::string_view line = ir::line_of(actor.work.kernel->module.sources[span.source], span.line);
  if (span.line != span.end_line || span.end_column > line.size()) return std::nullopt;
  std::string_view text = line.substr(span.column, span.end_column - span.column);
  if (!text.ends_with(']')) return std::nullopt;
  for (int depth = 0; !text.empty();) {
    const char last = text.back();
    text.remove_suffix(1);
    if (last == ':' || last == '"' || last == '\'') return std::nullopt;
    depth += last == ']' ? 1 : last == '[' ? -1 : 0;
    if (depth == 0) break;
  }
  return text.ends_with(']') || text.ends_with(')') ? std::optional(std::string(text)) : std::nullopt;
}

bool is_cpp(const Actor& actor) {
  return actor.work.kernel && ir::is_cpp_at(actor.work.kernel->module, probe_of(actor).span);
}

/// What a call such as `atomicAdd(&bins[k], 1)` updates. Empty for any other text.
std::string target_of_atomic(std::string_view call) {
  const size_t open = call.find('(');
  if (!call.starts_with("atomic") || open == std::string_view::npos) return "";
  size_t end = open + 1;
  for (int depth = 0; end < call.size() && (depth > 0 || call[end] != ','); ++end)
    depth += call[end] == '(' || call[end] == '[' ? 1 : call[end] == ')' || call[end] == ']' ? -1 : 0;
  const std::string_view pointer = call.substr(open + 1, end - open - 1);
  if (end == call.size() || pointer.empty()) return "";
  if (pointer.starts_with('&') && pointer.ends_with(']')) return std::string(pointer.substr(1));
  if (pointer.find_first_of(" +-(?") != std::string_view::npos) return cat("*(", pointer, ')');
  return pointer.starts_with('&') ? std::string(pointer.substr(1)) : cat('*', pointer);
}

std::string as_written(const Actor& actor) {
  if (probe_of(actor).is_in_library) return "an element";  // Its text is a call that leads there.
  const std::string_view text = instrument::text_of(actor.work.kernel->module, probe_of(actor).span);
  if (const std::string target = target_of_atomic(text); probe_of(actor).kind == ProbeKind::Atomic && !target.empty())
    return cat('`', target, '`');
  return text.empty() ? cat("an element of ", array_of(actor)) : cat('`', text, '`');
}

/// For when the index is not known.
std::string some_element(const Actor& actor) {
  if (!actor.work.kernel) return "an array";
  return is_cpp(actor) && probe_of(actor).name.empty() ? as_written(actor) : cat("an element of ", array_of(actor));
}

std::string element(const Actor& actor, const Index& index) {
  if (is_cpp(actor) && !probe_of(actor).is_indexed && probe_of(actor).kind != ProbeKind::OutOfBounds)
    return as_written(actor);
  const uint32_t starts = probe_of(actor).subscripts;
  std::string text = (starts == 0 && !is_cpp(actor) ? view_of(actor) : std::nullopt).value_or(array_of(actor)) + '[';
  for (size_t axis = 0; axis < index.size(); ++axis)
    text += cat(axis == 0 ? "" : (starts >> axis % 32 & 1) != 0 ? "][" : ", ", index[axis]);
  return text + ']';
}
std::optional<ir::IndexSpace> space_of(const Actor& actor) { return actor.work.kernel->module.index_space; }
std::string respell(std::string_view words, const Actor& actor) {
  return ir::respell(words, ir::vocabulary_of(actor.work.kernel->module, probe_of(actor).span));
}
std::string block_of(const Actor& actor, uint64_t block) {
  return ir::name_block(space_of(actor), instrument::position_of(block, actor.work.grid));
}
std::string thread_of(const Actor& actor) {
  return ir::name_thread(space_of(actor), instrument::position_of(actor.thread, actor.work.block),
                         instrument::position_of(actor.block, actor.work.grid), actor.work.block);
}
std::string thread_and_block_of(const Actor& actor) {
  return ir::has_global_ids(space_of(actor)) ? thread_of(actor)
                                             : cat(thread_of(actor), " of ", block_of(actor, actor.block));
}

Scene scene_of(const Actor& actor, std::string label) {
  if (!actor.work.kernel) return {.origin = actor.work.origin, .label = std::move(label)};
  const std::vector<ir::Source>& sources = actor.work.kernel->module.sources;
  ir::Span span = probe_of(actor).span;
  std::span callers = probe_of(actor).callers;
  // What goes wrong in one of our own device functions is the fault of the call.
  for (; !callers.empty() && sources[span.source].module.starts_with("lanewise."); callers = callers.subspan(1))
    span = callers.front();
  return {sources,
          span,
          callers,
          actor.work.origin,
          instrument::position_of(actor.block, actor.work.grid),
          instrument::position_of(actor.thread, actor.work.block),
          std::move(label),
          space_of(actor),
          ir::vocabulary_of(actor.work.kernel->module, span)};
}
Scene scene_in(const Actor& actor) { return scene_of(actor, cat("in ", thread_of(actor))); }

std::string_view done_by(Use use) {
  return use == kRead ? "read by " : use == kWrite ? "written by " : "updated atomically by ";
}

std::string to_text(double value) {
  std::array<char, 32> digits{};
  return std::isnan(value) ? "NaN" : std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

std::string to_hex(uint32_t mask) {
  std::array<char, 8> digits{};
  return cat("0x", std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), mask, 16).ptr));
}

/// Such as "lanes 0-3, 7".
std::string lanes_in(uint32_t mask) {
  std::vector<std::string> runs;
  for (uint64_t left = mask; left != 0;) {
    const int first = std::countr_zero(left), count = std::countr_one(left >> first);
    runs.push_back(count == 1 ? cat(first) : cat(first, '-', first + count - 1));
    left &= UINT64_MAX << (first + count);
  }
  return cat(std::has_single_bit(mask) ? "lane " : "lanes ", join(runs, ", "));
}

constexpr std::string_view kMoreSharedBytes =
    "the launch's shared bytes set this array's size: give enough, in bytes and not elements, as in "
    "kernel[blocks, threads, stream, shared_bytes]";

/// The end of a help, if the index that is too large is the thread's own place in the grid.
std::string_view remark_on_grid(const Actor& actor, int64_t index) {
  const auto block = instrument::position_of(actor.block, actor.work.grid);
  const auto thread = instrument::position_of(actor.thread, actor.work.block);
  const auto size = actor.work.block;
  const auto is_place = [&](int64_t blocks, int64_t each, int64_t own) { return index == blocks * each + own; };
  const bool is_own =
      is_place(block.x, size.x, thread.x) || is_place(block.y, size.y, thread.y) || is_place(block.z, size.z, thread.z);
  return is_own && index > 0 ? "; a grid is often larger than its data" : "";
}

Draft describe_undefined(const Actor& actor, instrument::ProbeId origin) {
  const Actor source{actor.work, origin, actor.block, actor.thread};
  const Probe& probe = probe_of(source);
  if (probe.kind == ProbeKind::Unassigned) {
    return {.kind = Kind::Uninitialized,
            .message = cat("this depends on the variable '", probe.name, "', which was never assigned"),
            .help = "give it a value before the branch or loop that assigns it",
            .first = scene_in(actor),
            .subject = probe.name};
  }
  Scene shuffle = scene_of(source, "taken here");
  shuffle.thread.reset();
  return {
      .kind = Kind::WarpMask,
      .message = cat("this depends on a value that ", ir::info(probe.op).text, " took from a lane outside its mask"),
      .help = "such a value is undefined: use it only where the source lane is in the mask, or let all lanes take part",
      .first = scene_in(actor),
      .second = std::move(shuffle)};
}

Draft describe_out_of_bounds(const Actor& actor, const instrument::Event& event) {
  const int lane = static_cast<int>(actor.thread % kWarpSize), axes = probe_of(actor).axes;
  Index index;
  std::string reason;
  std::string_view remark;
  for (int axis = 0; axis < axes; ++axis) {
    const auto given = static_cast<int64_t>(event.operand(2 * axis, lane));
    const auto extent = static_cast<int64_t>(event.operand(2 * axis + 1, lane));
    index.push_back(given);
    if (!reason.empty() || (given >= (is_cpp(actor) ? 0 : -extent) && given < extent)) continue;
    reason = cat(axes == 1 ? "the size is " : cat("axis ", axis, " has size "), extent);
    remark = remark_on_grid(actor, given);
  }
  const bool has_wrapped = reason.empty();
  return {.kind = Kind::OutOfBounds,
          .message = cat(element(actor, index), " is out of bounds: ",
                         has_wrapped ? "the index is unsigned, so it is huge and does not count from the end" : reason),
          .help = has_wrapped ? "compute the index in signed integers"
                  : probe_of(actor).has_dynamic_extent && index[0] >= 0
                      ? std::string(kMoreSharedBytes)
                      : cat("compare the index with the array's shape first", remark),
          .first = scene_in(actor),
          .array = array_of(actor),
          .index = index,
          .subject = array_of(actor)};
}

Draft invalid_value(const Actor& actor, std::string message, std::string help, std::string subject) {
  return {.kind = Kind::InvalidValue,
          .message = std::move(message),
          .help = std::move(help),
          .first = scene_in(actor),
          .subject = std::move(subject)};
}

Draft describe_stray(const Actor& actor, const runtime::Stray& stray, const std::string& access) {
  using Reason = runtime::Stray::Kind;
  return {.kind = stray.kind == Reason::OutOfBounds  ? Kind::OutOfBounds
                  : stray.kind == Reason::Misaligned ? Kind::Misaligned
                                                     : Kind::InvalidPointer,
          .message = access + stray.reason,
          .help = std::string(stray.help),
          .first = scene_in(actor)};
}

Draft describe_cpp_fault(const Actor& actor, uint64_t address) {
  const Probe& probe = probe_of(actor);
  if (probe.has_address) return describe_stray(actor, runtime::explain_stray(address), as_written(actor));
  const std::string help = "the thread ends here, and without the checker the launch fails";
  switch (static_cast<ir::DeviceFault>(probe.error_code)) {
    case ir::DeviceFault::IllegalAddress: return {Kind::InvalidPointer, probe.message, help, scene_in(actor)};
    case ir::DeviceFault::MisalignedAddress:
      return {Kind::Misaligned, probe.message, std::string(runtime::kAlignmentHelp), scene_in(actor)};
    default: return invalid_value(actor, probe.message, help, "raise");
  }
}

std::string help_for_race(const Actor& later, const Actor& earlier, bool meet_in_one_iteration) {
  const Probe &a = probe_of(later), &b = probe_of(earlier);
  const std::vector<Probe>& probes = later.work.kernel->probes;
  const auto has = [&](ProbeKind kind, size_t from, size_t to) {
    return std::any_of(probes.data() + from, probes.data() + to, [&](const Probe& p) { return p.kind == kind; });
  };
  const bool is_mixed = a.kind == ProbeKind::Atomic || b.kind == ProbeKind::Atomic;
  if (a.is_volatile || b.is_volatile) {
    return later.block == earlier.block
               ? "`volatile` orders nothing, and the lanes of a warp do not run in step: put __syncwarp() or "
                 "__syncthreads() between the two"
               : "`volatile` orders nothing: use atomics for a flag, with __threadfence() between it and the data";
  }
  if (a.span == b.span && a.callers == b.callers) return "give each thread an element of its own, or use cuda.atomic";
  if (const std::optional<ir::IndexSpace> space = space_of(later); space && space->is_guarded) {
    return "write to another array, launch twice, or give a local size and add cuda.syncthreads()";
  }
  if (later.block != earlier.block) {
    if (!is_mixed && has(ProbeKind::Atomic, 0, probes.size())) {
      return "an atomic orders other accesses only with cuda.threadfence() between them and it";
    }
    return "cuda.syncthreads() does not hold other blocks: write to another array, launch twice, or use cuda.atomic "
           "for both";
  }
  return cat(advise_barrier(*later.work.kernel, later.probe, earlier.probe, meet_in_one_iteration),
             later.work.block.count() <= kWarpSize ? "; the lanes of a warp do not run in step" : "");
}

}  // namespace

Index index_of(const instrument::Access& access, int lane) {
  if (access.site.axes == 0) return {(access.byte_offset(lane) - access.origin) / access.size()};
  Index index(access.site.axes);
  for (int axis = 0; axis < access.site.axes; ++axis) index[axis] = access.index(axis, lane);
  return index;
}

Draft describe_probe(const Actor& actor, const instrument::Event& event) {
  const Probe& probe = probe_of(actor);
  const auto value = [&] {
    return std::bit_cast<double>(event.operand(0, static_cast<int>(actor.thread % kWarpSize)));
  };
  switch (probe.kind) {
    case ProbeKind::OutOfBounds: return describe_out_of_bounds(actor, event);
    case ProbeKind::Undefined:
      return describe_undefined(actor,
                                static_cast<instrument::ProbeId>(event.operand(0, std::countr_zero(event.mask))));
    case ProbeKind::ZeroDivisor:
      return invalid_value(actor, probe.op == ir::Op::Mod ? "integer modulo by zero" : "integer division by zero",
                           "test the divisor first; a GPU raises nothing and goes on with a meaningless result",
                           "divisor");
    case ProbeKind::BadConversion:
      return invalid_value(actor,
                           cat(to_text(value()), " is converted to ", name_of(probe.type), ", which cannot hold it"),
                           "test or clamp the value first", "conversion");
    case ProbeKind::LostBits:
      return invalid_value(actor,
                           cat("an integer of about ", to_text(value()),
                               " loses its low bits: ", probe.name.empty() ? "this value" : cat('\'', probe.name, '\''),
                               " is a float64, because it may be a uint64 or a signed integer"),
                           "give every path the same type, with uint64() or int64(); an integer literal is an int64",
                           "join");
    case ProbeKind::NonFinite:
      return invalid_value(actor,
                           cat("the first ", std::isnan(value()) ? "NaN" : "infinity",
                               " of the launch is made here, by ", name_of(probe.type), ' ', ir::info(probe.op).text),
                           "look at the operands of this line", "nonfinite");
    default: break;
  }
  if (actor.work.kernel->module.options.is_cpp)
    return describe_cpp_fault(actor, event.operand(0, static_cast<int>(actor.thread % kWarpSize)));
  const std::string detail = probe.message.empty() ? "" : cat(": ", probe.message);
  return invalid_value(
      actor,
      probe.name == "AssertionError" ? cat("an assertion failed", detail) : cat(probe.name, " was raised", detail),
      "without the checker the thread ends here, and the next wait raises the exception", "raise");
}

Draft describe_stray_access(const Actor& actor, const Index& index, int64_t byte_offset, runtime::Bounds bounds,
                            bool is_dynamic) {
  return {
      .kind = Kind::OutOfBounds,
      .message = cat(element(actor, index), " is out of bounds: it is at byte ", byte_offset - bounds.begin,
                     " of memory that has ", bounds.end - bounds.begin),
      .help = is_dynamic ? std::string(kMoreSharedBytes) : "the view is larger than the array that it was made from",
      .first = scene_in(actor),
      .array = array_of(actor),
      .index = index,
      .subject = array_of(actor)};
}

Draft describe_stray_pointer(const Actor& actor, const instrument::Access& access, const runtime::StrayTarget& target) {
  const int lane = std::countr_zero(access.mask);
  const Index index = index_of(access, lane);
  const runtime::Stray stray = runtime::explain_stray(target, access.byte_offset(lane));
  const bool has_index = stray.kind == runtime::Stray::Kind::OutOfBounds;
  Draft draft = describe_stray(actor, stray, has_index ? element(actor, index) : as_written(actor));
  if (has_index) draft.index = index;
  if (has_index) draft.help += remark_on_grid(actor, index[0]);
  if (has_index && actor.work.kernel->module.buffers[access.buffer].is_dynamic) draft.help = kMoreSharedBytes;
  draft.array = draft.subject = array_of(actor);
  return draft;
}

Written::Author author_of(const ir::Module& module, ir::BufferId buffer, bool scatters) {
  const ir::Buffer& array = module.buffers[buffer];
  // A structure's padding never fills a whole unit of its alignment.
  return {module.kernel().name, array.name, scatters, module.options.is_cpp ? std::min(array.alignment, 16) : 0};
}

Draft describe_uninitialized(const Actor& actor, const Index& index, Space space) {
  const Use use = use_of(probe_of(actor).kind);
  return {
      .kind = Kind::Uninitialized,
      .message = cat(element(actor, index), use == kRead ? " is read" : " is updated", ", but nothing has written it"),
      .help = space == Space::Global
                  ? "a new device array holds leftovers: fill it first, or make it with cuda.to_device"
              : space == Space::Shared
                  ? "shared memory starts with leftovers: write the element first, then call cuda.syncthreads()"
                  : "a local array starts with leftovers: write the element first",
      .first = scene_of(actor, cat(done_by(use), thread_of(actor))),
      .array = array_of(actor),
      .index = index,
      .subject = array_of(actor)};
}

Draft describe_race(const Actor& later, const Actor& earlier, const Index& index, bool stores_same_value,
                    bool meet_in_one_iteration) {
  const auto rank = [](const Actor& actor) {
    const Use use = use_of(probe_of(actor).kind);
    return std::pair(std::find(kUses.begin(), kUses.end(), use), actor.probe);
  };
  const bool earlier_leads = rank(earlier) <= rank(later);
  const Actor &first = earlier_leads ? earlier : later, &second = earlier_leads ? later : earlier;
  const bool share_block = later.block == earlier.block;
  const std::optional<ir::IndexSpace> space = space_of(later);
  const bool shares_group = share_block && !(space && space->is_guarded);
  const std::string name = element(later, index);
  const std::string &own_name = probe_of(later).name, &other_name = probe_of(earlier).name;
  const bool has_alias = !own_name.empty() && !other_name.empty() && own_name != other_name;
  const std::string alias = has_alias ? cat(", which is also in ", other_name, ',') : "";
  return {
      .kind = Kind::Race,
      .message =
          stores_same_value
              ? cat(respell("several threads", later), " store the same value in ", name)
              : cat(respell(share_block || (space && space->is_guarded) ? "two threads" : "two blocks", later), " use ",
                    name, alias, shares_group ? " with no barrier between them" : " with nothing to order them"),
      .help = stores_same_value ? "this is harmless, as long as they always agree"
                                : help_for_race(later, earlier, meet_in_one_iteration),
      .first = scene_of(first, cat(done_by(use_of(probe_of(first).kind)), thread_of(first))),
      .second = scene_of(second, cat(done_by(use_of(probe_of(second).kind)),
                                     share_block ? thread_of(second) : thread_and_block_of(second))),
      .array = array_of(later),
      .index = index,
      .subject = array_of(first),
      .is_note = stores_same_value};
}

Draft describe_stream_race(const Actor& later, Use later_use, const Actor& earlier, Use earlier_use,
                           const std::optional<Index>& index) {
  const auto noun = [](const Actor& actor) {
    return actor.work.kernel ? cat("kernel ", actor.work.kernel->module.kernel().name) : actor.work.name;
  };
  const auto scene = [&](const Actor& actor, Use use, std::string_view when) {
    return scene_of(actor,
                    cat(done_by(use), actor.work.kernel ? thread_of(actor) : actor.work.name, ", submitted ", when));
  };
  std::optional<std::string> array;
  if (later.work.kernel || earlier.work.kernel) array = array_of(later.work.kernel ? later : earlier);
  const std::string name = !array              ? "the same memory"
                           : !index            ? *array
                           : later.work.kernel ? element(later, *index)
                                               : cat(*array, '[', join(*index, ", "), ']');
  return {.kind = Kind::StreamRace,
          .message = cat(noun(earlier), " and ", noun(later), " use ", name,
                         is_cpp(later) || is_cpp(earlier) ? " on two streams that nothing orders"
                                                          : " on two queues that nothing orders"),
          .help = "make the second wait for an event of the first, wait for the first on the host, or use one queue",
          .first = scene(later, later_use, "second"),
          .second = scene(earlier, earlier_use, "first"),
          .array = array,
          .index = index,
          .subject = array.value_or("")};
}

Draft describe_unwritten_copy(const Actor& copy, const Written::Author& author, const std::optional<Index>& index,
                              int64_t unwritten, int64_t elements) {
  return {
      .kind = Kind::Uninitialized,
      .message = cat(unwritten, " of the ", elements, " elements that are copied to the host ",
                     unwritten == 1 ? "was" : "were", " never written",
                     index && !index->empty() ? cat(", first [", join(*index, ", "), ']') : "", ": kernel ",
                     author.kernel, " wrote only part of '", author.array, '\''),
      .help = "they hold leftovers: let the kernel write them all, fill the array first, or copy only the written part",
      .first = scene_of(copy, "copied here"),
      .array = author.array,
      .index = index,
      .subject = author.array,
      .is_note = author.scatters};
}

Draft describe_host_race(const Actor& actor, Use use) {
  const std::optional<std::string> array = actor.work.kernel ? std::optional(array_of(actor)) : std::nullopt;
  return {.kind = Kind::HostRace,
          .message = cat("the host changed ", some_element(actor), " while ",
                         actor.work.kernel ? cat("kernel ", actor.work.kernel->module.kernel().name) : actor.work.name,
                         " may still have been using it"),
          .help = "wait for the queue or for an event before the host writes, or give the host another array",
          .first = scene_of(actor, cat(done_by(use), actor.work.kernel ? thread_of(actor) : actor.work.name)),
          .array = array,
          .subject = array.value_or("")};
}

Draft describe_early_use(const Actor& actor, Use use, const Origin* origin) {
  Draft draft = describe_host_race(actor, use);
  draft.message = cat("the host used ", some_element(actor), " while ",
                      actor.work.kernel ? cat("kernel ", actor.work.kernel->module.kernel().name) : actor.work.name,
                      " may still have been writing it");
  draft.help = "wait for the queue or for an event before the host uses it";
  if (origin != nullptr) draft.second = {.origin = origin, .label = "used by the host"};
  return draft;
}

Draft describe_uneven_iterations(const Actor& one, const Actor& other) {
  return {.kind = Kind::BarrierDivergence,
          .message = respell("threads of one block reach this barrier in different iterations", one),
          .help =
              "every thread that has not returned must reach it in each iteration: move it out of the branch, and "
              "before any `continue`",
          .first = scene_of(one, cat(thread_of(one), " waits here")),
          .second = scene_of(other, cat(thread_of(other), " waits here in another iteration"))};
}

Draft describe_divergence(const Actor& one, const Actor& other) {
  const bool share_block = one.block == other.block;
  return {.kind = Kind::BarrierDivergence,
          .message = share_block ? respell("threads of one block wait at different barriers", one)
                                 : "blocks wait at different grid barriers",
          .help = "every thread that has not returned must reach the same barrier: move it out of the branch or loop",
          .first = scene_of(one, cat(thread_of(one), " waits here")),
          .second = scene_of(other, cat(share_block ? thread_of(other) : thread_and_block_of(other), " waits here"))};
}

Draft describe_mask_error(const Actor& actor, const instrument::MaskError& error) {
  const std::string mask = cat("the mask ", to_hex(error.mask), " of ", ir::info(probe_of(actor).op).text);
  if (error.absent == 0) {
    return {.kind = Kind::WarpMask,
            .message = cat(mask, " lacks ", lanes_in(error.lanes.mask), ", which called it"),
            .help = cat("each lane must name itself: widen the mask to ", to_hex(error.mask | error.lanes.mask),
                        ", or keep the other lanes out with a branch"),
            .first = scene_in(actor)};
  }
  return {.kind = Kind::WarpMask,
          .message = cat(mask, " names ", lanes_in(error.absent), ", which did not take part"),
          .help = advise_mask(*actor.work.kernel, actor.probe),
          .first = scene_in(actor)};
}

Draft describe_deadlock(const Actor& spinning, const std::optional<Actor>& at_barrier) {
  Draft draft{
      .kind = Kind::Deadlock,
      .message = "this loop waits for something that no thread can still do",
      .help = "make sure that some thread, on every path, releases the lock or sets the flag; the block was given up",
      .first = scene_of(spinning, cat(thread_of(spinning), " never leaves it"))};
  if (!at_barrier) return draft;
  draft.second = scene_of(*at_barrier, cat(thread_of(*at_barrier), " waits here for it"));
  draft.help = "the threads at the barrier cannot end the wait: set the flag or release the lock before the barrier";
  return draft;
}

Draft describe_missing_block(const Actor& at_grid_barrier, uint64_t missing) {
  return {.kind = Kind::Deadlock,
          .message = cat("this grid barrier waits for ", block_of(at_grid_barrier, missing), ", which has ended"),
          .help = "every block must reach a grid barrier: guard the work with a branch, and do not return",
          .first = scene_of(at_grid_barrier, cat(thread_of(at_grid_barrier), " waits here"))};
}

Draft describe_runaway(const Actor& actor) {
  return {.kind = Kind::OutOfBounds,
          .message = "the launch was cut short, because one block went out of bounds millions of times",
          .help = "fix this first, and check again for the rest",
          .first = scene_in(actor),
          .is_note = true};
}

}  // namespace lanewise::checker
