#include "runtime/tracing.h"

#include <pthread.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "lanewise/error.h"
#include "runtime/device/device_state.h"
#include "runtime/host.h"
#include "runtime/queue/queue_state.h"

namespace lanewise::runtime {
namespace {

using namespace std::chrono_literals;
using trace::field;
using trace::Point;
using trace::Subject;

/// Nothing tells us when host arrays are freed, so the histories are forgotten when there are this many.
constexpr size_t kMaxHistories = size_t{1} << 16;

/// The tasks that the next one to use some memory depends on.
struct History {
  TaskId writer;
  std::vector<TaskId> readers;
};

struct Edge {
  TaskId source;
  const void* memory;  ///< Null for an event.
};

/// A task whose signal is still to come.
struct Running {
  std::shared_ptr<QueueState> queue;
  Subject subject;
  const char* kind;
  int32_t thread;
  int64_t submit_ns;
  std::shared_ptr<Marker> start, end;
  int64_t start_ns = 0, end_ns = 0;
};

struct Node {
  std::string name;
  uint64_t told_through = 0;
};

/// No record is emitted while its lock is held.
struct Tracker {
  std::mutex mutex;
  uint64_t graph_told_through = 0;
  std::unordered_map<uint64_t, Node> nodes;  ///< By uid.
  std::unordered_map<const void*, History> histories;
  std::map<uint64_t, std::deque<Running>> running;  ///< By queue. None is empty.
  std::atomic<bool> has_running = false;
};

Tracker& tracker() {
  // Never destroyed. The child of a fork starts afresh, since the lock may be held by a thread that it lacks.
  static Tracker* instance = [] {
    pthread_atfork(nullptr, nullptr, [] { instance = new Tracker; });
    return new Tracker;
  }();
  return *instance;
}

thread_local bool is_waiting = false;

/// The subscribers that have arrived since `told_through`, which then covers them.
trace::Audience newcomers(uint64_t& told_through, uint64_t newest) {
  return {std::exchange(told_through, std::max(told_through, newest)), newest};
}

Subject for_audience(Subject subject, trace::Audience audience) {
  subject.audience = audience;
  return subject;
}

std::string filter_of(DeviceState& device) { return Device(device).filter(); }

const char* name_of(StreamKind kind) {
  return kind == StreamKind::Default ? "default" : kind == StreamKind::Linked ? "linked" : "independent";
}

const char* name_of(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::Pinned: return "pinned";
    case MemoryKind::Mapped: return "mapped";
    case MemoryKind::Managed: return "managed";
    case MemoryKind::Device: break;
  }
  return "device";
}

/// Only a node's latest task is kept, which bounds the list.
void remember(std::vector<TaskId>& tasks, TaskId task) {
  const auto known = std::find_if(tasks.begin(), tasks.end(), [&](TaskId other) { return other.uid == task.uid; });
  if (known == tasks.end()) return tasks.push_back(task);
  known->instance = std::max(known->instance, task.instance);
}

/// The edges into `task`, which then takes its place in the histories. Needs the lock.
std::vector<Edge> connect(TaskId task, QueueTrace& queue, std::span<const Task::Access> accesses) {
  std::vector<Edge> edges;
  for (const TaskId source : std::exchange(queue.awaited, {})) edges.push_back({source, nullptr});
  queue.last = task;

  auto& histories = tracker().histories;
  if (histories.size() >= kMaxHistories) histories.clear();
  for (const auto [memory, writes] : accesses) {
    const auto follow = [&, memory = memory](TaskId source) {
      const auto is_same = [&](Edge edge) { return edge.source.instance == source.instance && edge.memory == memory; };
      if (source.instance == 0 || source.instance == task.instance) return;
      if (std::none_of(edges.begin(), edges.end(), is_same)) edges.push_back({source, memory});
    };
    History& history = histories[memory];
    follow(history.writer);
    if (writes) {
      for (const TaskId reader : std::exchange(history.readers, {})) follow(reader);
      history.writer = task;
    } else {
      remember(history.readers, task);
    }
  }
  return edges;
}

void emit_edge(const Edge& edge, const Subject& target) {
  const bool is_event = edge.memory == nullptr;
  Subject subject = Subject::create(std::to_string(edge.source.uid) + ' ' + std::to_string(target.uid),
                                    is_event ? "event" : "memory", target.location);
  subject.audience = target.audience;
  trace::emit(
      Point::EdgeCreate, subject,
      {field("source", edge.source.uid), field("source_instance", edge.source.instance), field("target", target.uid),
       field("target_instance", target.instance),
       is_event ? field("event", edge.source.instance) : field("memory", reinterpret_cast<uintptr_t>(edge.memory))});
}

/// Moves the tasks that have ended from the front of `tasks` to `ended`, with their times. Needs the lock.
void take_ended(std::deque<Running>& tasks, std::vector<Running>& ended) {
  try {
    while (!tasks.empty() && tasks.front().end->wait(0ns)) {
      Running& task = tasks.front();
      int64_t& last_end_ns = task.queue->trace().last_end_ns;
      // A device's clock is matched to the host's only within some microseconds.
      task.start_ns = std::max({task.start->time_ns(), task.submit_ns, last_end_ns});
      task.end_ns = last_end_ns = task.start_ns + std::max<int64_t>(task.end->nanoseconds_since(*task.start), 0);
      ended.push_back(std::move(task));
      tasks.pop_front();
    }
  } catch (const Error&) {
    // The device is lost, as the next wait will say, and its times with it.
    for (Running& task : tasks) ended.push_back({std::move(task.queue)});
    tasks.clear();
  }
}

}  // namespace

trace::Location user_location() {
  const Origin* origin = host().origin();
  return origin != nullptr ? trace::Location{origin->file.c_str(), origin->line} : trace::enclosing_location();
}

QueueTrace::QueueTrace()
    : number([] {
        static std::atomic<uint64_t> queues = 0;
        return ++queues;
      }()) {}

void introduce(QueueState& queue) {
  const uint64_t newest = trace::newest_subscription();
  QueueTrace& state = queue.trace();
  std::unique_lock lock(tracker().mutex);
  if (state.subject.audience.through >= newest && state.subject.instance != 0) return;
  lock.unlock();
  const Subject fresh = Subject::create("queue", "queue", user_location());
  lock.lock();
  if (state.subject.instance == 0) state.subject = for_audience(fresh, {0, 0});
  const Subject subject = for_audience(state.subject, newcomers(state.subject.audience.through, newest));
  const trace::Audience strangers = newcomers(tracker().graph_told_through, newest);
  lock.unlock();

  trace::emit(Point::GraphCreate, {.name = "graph", .uid = trace::root_uid(), .audience = strangers});
  trace::emit(
      Point::QueueCreate, subject,
      {field("queue", state.number), field("device", filter_of(queue.device())), field("kind", name_of(queue.kind()))});
}

std::shared_ptr<QueueState> traced_handle(std::shared_ptr<QueueState> queue) {
  if (trace::is_on()) introduce(*queue);
  QueueState* const state = queue.get();
  return {state, [owner = std::move(queue)](QueueState* dropped) mutable {
            const std::shared_ptr<QueueState> kept = std::move(owner);
            if (!trace::is_on()) return;
            std::unique_lock lock(tracker().mutex);
            const Subject subject = dropped->trace().subject;
            lock.unlock();
            if (subject.instance == 0) return;
            trace::emit(Point::QueueDestroy, subject,
                        {field("queue", dropped->trace().number), field("device", filter_of(dropped->device()))});
          }};
}

Submission::Submission(QueueState& queue, Task task)
    : queue_(queue),
      task_(std::move(task)),
      subject_(Subject::create(task_.kind, task_.name.c_str(), user_location())) {
  introduce(queue);
  std::unique_lock lock(tracker().mutex);
  Node& node = tracker().nodes[subject_.uid];
  if (node.name.empty()) node.name = task_.name;
  subject_.name = node.name.c_str();  // It must last until the signal.
  const trace::Audience strangers = newcomers(node.told_through, subject_.audience.through);
  const std::vector<Edge> edges = connect({subject_.uid, subject_.instance}, queue.trace(), task_.accesses);
  lock.unlock();

  const std::string device = filter_of(queue.device());
  const std::string grid = task_.shape ? to_string(task_.shape->grid) : "";
  const std::string block = task_.shape ? to_string(task_.shape->block) : "";
  std::vector metadata = {field("kind", task_.kind), field("device", device), field("queue", queue.trace().number)};
  if (task_.shape) metadata.insert(metadata.end(), {field("grid", grid), field("block", block)});
  metadata.insert(metadata.end(), task_.metadata.begin(), task_.metadata.end());

  if (strangers.after < strangers.through) trace::emit(Point::NodeCreate, for_audience(subject_, strangers), metadata);
  if (trace::is_on(Point::EdgeCreate)) {
    for (const Edge& edge : edges) emit_edge(edge, subject_);
  }
  span_.emplace(Point::TaskBegin, subject_, metadata);
  submit_ns_ = span_->begin_ns() != 0 ? span_->begin_ns() : now_ns();
}

Submission::~Submission() {
  span_.reset();
  if (!end_) return;
  {
    const std::lock_guard lock(tracker().mutex);
    tracker().running[queue_.trace().number].push_back({queue_.shared_from_this(), subject_, task_.kind,
                                                        trace::this_thread(), submit_ns_, std::move(start_),
                                                        std::move(end_)});
    tracker().has_running = true;
  }
  emit_signals();
}

std::shared_ptr<Marker> Submission::stamp(Stream& stream) {
  if (!trace::is_on(Point::Signal)) return nullptr;
  const trace::Muted muted;
  return stream.mark(true);
}

void trace_dependencies(QueueState& queue, std::span<const Event> depends) {
  const std::lock_guard lock(tracker().mutex);
  for (const Event& event : depends) {
    for (const TaskId task : event.state().tasks) remember(queue.trace().awaited, task);
  }
}

std::vector<TaskId> latest_tasks(QueueState& queue) {
  const std::lock_guard lock(tracker().mutex);
  std::vector<TaskId> tasks = queue.trace().awaited;
  if (queue.trace().last.instance != 0) remember(tasks, queue.trace().last);
  return tasks;
}

void emit_signals() noexcept {
  Tracker& state = tracker();
  // Within a subscriber they are left for later, or that one would miss them.
  if (!state.has_running || trace::is_in_subscriber()) return;
  std::vector<Running> ended;  // Outlives the lock, since it may hold the last use of a queue.
  {
    const trace::Muted muted;
    const std::lock_guard lock(state.mutex);
    for (auto& [queue, tasks] : state.running) take_ended(tasks, ended);
    std::erase_if(state.running, [](const auto& entry) { return entry.second.empty(); });
    state.has_running = !state.running.empty();
  }
  for (const Running& task : ended) {
    if (!task.end) continue;
    trace::emit(
        Point::Signal, task.subject,
        {field("kind", task.kind), field("queue", task.queue->trace().number), field("submit_thread", task.thread),
         field("submit_ns", task.submit_ns), field("start_ns", task.start_ns), field("end_ns", task.end_ns)});
  }
}

void await_signals(std::chrono::nanoseconds patience) {
  if (trace::is_in_subscriber()) return;
  // Other threads may go on submitting, so only the tasks that there are now count.
  std::vector<std::shared_ptr<Marker>> ends;
  {
    const std::lock_guard lock(tracker().mutex);
    for (const auto& [queue, tasks] : tracker().running) {
      for (const Running& task : tasks) ends.push_back(task.end);
    }
  }
  const auto has_ended = [](Marker& end) {
    const trace::Muted muted;
    const Blocking blocking;
    try {
      return end.wait(20ms);
    } catch (const Error&) {
      return true;
    }
  };
  int64_t deadline_ns = now_ns() + patience.count();
  for (size_t next = 0; next < ends.size() && now_ns() < deadline_ns; host().check_interrupt()) {
    if (!has_ended(*ends[next])) continue;
    ++next;
    deadline_ns = now_ns() + patience.count();
  }
  emit_signals();
}

void TracedWait::begin(const char* what, DeviceState& device, QueueState* queue) {
  if (is_waiting) return;
  if (queue != nullptr) introduce(*queue);
  const std::string filter = filter_of(device);
  const std::array metadata = {field("device", filter), field("queue", queue != nullptr ? queue->trace().number : 0)};
  span_ = std::make_unique<trace::Span>(Point::WaitBegin, Subject::create("wait", what, user_location()), metadata);
  is_waiting = true;
}

void TracedWait::end() {
  is_waiting = false;
  emit_signals();
}

std::unique_ptr<trace::Span> trace_barrier(QueueState& queue, size_t events) {
  if (!trace::is_on()) return nullptr;
  introduce(queue);
  const std::array metadata = {field("queue", queue.trace().number), field("events", events)};
  return std::make_unique<trace::Span>(Point::BarrierBegin, Subject::create("barrier", "barrier", user_location()),
                                       metadata);
}

TracedAllocation::TracedAllocation(DeviceState& device, MemoryKind kind, const void* address, size_t bytes)
    : device_(device),
      address_(address),
      bytes_(bytes),
      subject_(Subject::create("memory", name_of(kind), user_location())) {
  {
    const std::lock_guard lock(tracker().mutex);
    tracker().histories.erase(address);
  }
  emit(Point::Allocate);
}

TracedAllocation::~TracedAllocation() { emit(Point::Release); }

void TracedAllocation::emit(Point point) const {
  if (!trace::is_on(point)) return;
  trace::emit(point, subject_,
              {field("device", filter_of(device_)), field("address", reinterpret_cast<uintptr_t>(address_)),
               field("bytes", bytes_)});
}

void trace_cache(bool is_hit, const std::string& kernel, DeviceState& device) {
  if (!trace::is_on()) return;
  trace::emit(is_hit ? Point::CacheHit : Point::CacheMiss, Subject::create("cache", kernel.c_str(), user_location()),
              {field("device", filter_of(device))});
}

void trace_diagnostic(const char* severity, const char* message) {
  if (!trace::is_on(Point::Diagnostics)) return;
  trace::emit(Point::Diagnostics, Subject::create("diagnostics", severity, user_location()),
              {field("message", message)});
}

void trace_error(const std::exception_ptr& error) {
  if (!error || !trace::is_on(Point::Diagnostics)) return;
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& thrown) {
    trace_diagnostic("error", thrown.what());
  }
}

}  // namespace lanewise::runtime
