// A timeline in the Trace Event Format.
#include <algorithm>
#include <chrono>
#include <unordered_set>

#include "support/text.h"
#include "support/utf8.h"
#include "trace/output_file.h"
#include "trace/tools.h"

namespace lanewise::trace {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10;
constexpr int64_t kFlushIntervalNs = 100'000'000;
constexpr std::string_view kEnding = "\n]}\n";
/// Queues are shown as threads, with numbers above any that Linux gives out.
constexpr int64_t kFirstQueueTrack = int64_t{1} << 23;

std::string quote(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result = "\"";
  for (const char letter : valid_utf8(text)) {
    if (static_cast<uint8_t>(letter) < ' ') {
      result += cat("\\u00", kDigits[letter / 16], kDigits[letter % 16]);
      continue;
    }
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

std::string microseconds(int64_t nanoseconds) {
  nanoseconds = std::max<int64_t>(nanoseconds, 0);
  return cat(nanoseconds / 1000, '.', std::to_string(1000 + nanoseconds % 1000).substr(1));
}

/// The record's line and metadata, as the members of an object. Zeros are left out, to keep the file small.
std::string details_of(const Record& record) {
  std::string text = cat("\"source\":", quote(source_of(record)));
  for (const Field& item : std::span(record.metadata, record.metadata_count)) {
    if (item.text == nullptr && item.number == 0) continue;
    text += cat(",\"", item.key, "\":", item.text != nullptr ? quote(item.text) : cat(item.number));
  }
  return text;
}

class Timeline final : public Subscriber {
 public:
  explicit Timeline(const Destination& destination) : file_(destination), can_seek_(!destination.is_stream) {
    // With the time of day, the timelines of several machines can be merged.
    const std::chrono::nanoseconds today = std::chrono::system_clock::now().time_since_epoch();
    buffer_ = cat(R"({"displayTimeUnit":"ns","otherData":{"origin_unix_ns":)", today.count() - (now_ns() - origin_ns_),
                  R"(},"traceEvents":[)", '\n', R"({"ph":"M","name":"process_name","pid":)", process_, R"(,"tid":)",
                  process_, R"(,"ts":0,"args":{"name":"lanewise"}})");
    flush();
  }

  std::string name() const override { return cat("that writes ", file_.name()); }

  void receive(Point point, const Record& record) override {
    const std::lock_guard lock(mutex_);
    if (threads_.insert(record.thread).second) {
      name_track(record.thread, record.thread == process_ ? "host: main thread" : "host: thread");
    }
    add(point, record);
    if (buffer_.size() >= kBufferBytes || record.time_ns >= flush_at_ns_) flush();
  }

  void finish() override {
    const int64_t now = now_ns();
    for (const auto& [instance, slice] : open_) add_slice(slice, now);
    open_.clear();
    file_.write(cat(buffer_, kEnding));
    file_.close();
    buffer_ = std::string();
  }

 private:
  struct Slice {
    std::string name;
    std::string_view category;
    int64_t track, begin_ns;
    std::string details;
  };

  void add(Point point, const Record& record) {
    const auto number = [&](const char* key) { return lanewise_trace_number(&record, key); };
    const auto text = [&](const char* key) { return lanewise_trace_text(&record, key); };
    switch (point) {
      case Point::QueueCreate:
        return name_track(kFirstQueueTrack + number("queue"),
                          cat("queue ", number("queue"), " on ", text("device"), " (", text("kind"), ')'));
      case Point::TaskBegin: return begin(record, "submit", cat("submit ", record.name));
      case Point::WaitBegin: return begin(record, "wait", cat("wait for ", record.name));
      case Point::BarrierBegin: return begin(record, "barrier", record.name);
      case Point::StageBegin: return begin(record, "compile", cat(text("stage"), ' ', record.name));
      case Point::RegionBegin: return begin(record, "user", record.name);
      case Point::TaskEnd:
      case Point::WaitEnd:
      case Point::BarrierEnd:
      case Point::StageEnd:
      case Point::RegionEnd:
        if (const auto slice = open_.extract(record.instance)) add_slice(slice.mapped(), record.time_ns);
        return;
      case Point::Signal: return add_execution(record);
      case Point::Call:
        return add_slice({record.name, "driver", record.thread, number("start_ns"), details_of(record)},
                         record.time_ns);
      case Point::Allocate: return add_memory(record, number("bytes"));
      case Point::Release: return add_memory(record, -number("bytes"));
      case Point::CacheHit: return add_instant(record, cat("cache hit for ", record.name));
      case Point::Trial: return add_instant(record, cat("trial of a schedule for ", record.name));
      case Point::Diagnostics: return add_instant(record, record.name);
      default: return;
    }
  }

  /// A slice is written whole, when it ends, so the file never has half of one.
  void begin(const Record& record, std::string_view category, std::string name) {
    open_[record.instance] = {std::move(name), category, record.thread, record.time_ns, details_of(record)};
  }

  void add_execution(const Record& record) {
    const auto number = [&](const char* key) { return lanewise_trace_number(&record, key); };
    const int64_t track = kFirstQueueTrack + number("queue");
    add_slice({record.name, lanewise_trace_text(&record, "kind"), track, number("start_ns"),
               cat("\"source\":", quote(source_of(record)))},
              number("end_ns"));
    const std::string arrow = cat(R"("cat":"task","id":)", record.instance);
    add_event('s', "task", number("submit_thread"), number("submit_ns"), arrow);
    add_event('f', "task", track, number("start_ns"), arrow + R"(,"bp":"e")");
  }

  void add_memory(const Record& record, int64_t change) {
    const bool on_host = std::string_view(record.name) == "pinned" || std::string_view(record.name) == "mapped";
    const std::string counter = cat("memory in use on ", on_host ? "the host" : lanewise_trace_text(&record, "device"));
    const int64_t bytes = bytes_in_use_[counter] += change;
    add_event('C', counter, record.thread, record.time_ns, cat(R"("args":{"bytes":)", bytes, '}'));
  }

  void add_instant(const Record& record, std::string_view name) {
    add_event('i', name, record.thread, record.time_ns, cat(R"("s":"t","args":{)", details_of(record), '}'));
  }

  void add_slice(const Slice& slice, int64_t end_ns) {
    add_event('X', slice.name, slice.track, slice.begin_ns,
              cat(R"("dur":)", microseconds(end_ns - slice.begin_ns), R"(,"cat":")", slice.category, R"(","args":{)",
                  slice.details, '}'));
  }

  void name_track(int64_t track, std::string_view name) {
    add_event('M', "thread_name", track, origin_ns_, cat(R"("args":{"name":)", quote(name), '}'));
  }

  void add_event(char phase, std::string_view name, int64_t track, int64_t time_ns, std::string_view rest) {
    buffer_ += cat(",\n", R"({"ph":")", phase, R"(","name":)", quote(name), R"(,"pid":)", process_, R"(,"tid":)", track,
                   R"(,"ts":)", microseconds(time_ns - origin_ns_), ',', rest, '}');
  }

  /// The ending goes out each time, to be overwritten by the next events, so even a killed process leaves a document.
  void flush() {
    if (can_seek_) buffer_ += kEnding;
    file_.write(buffer_);
    if (can_seek_) file_.step_back(kEnding.size());
    buffer_.clear();
    flush_at_ns_ = now_ns() + kFlushIntervalNs;
  }

  OutputFile file_;
  const bool can_seek_;
  const int process_ = getpid();
  const int64_t origin_ns_ = now_ns();

  std::mutex mutex_;
  std::string buffer_;
  int64_t flush_at_ns_ = 0;
  std::unordered_map<uint64_t, Slice> open_;  ///< By instance.
  std::unordered_set<int32_t> threads_;
  std::map<std::string, int64_t> bytes_in_use_;
};

}  // namespace

std::unique_ptr<Subscription> record_timeline(const Destination& destination, bool with_driver_calls) {
  Points unwanted = points_of({Point::NodeCreate, Point::EdgeCreate});
  if (!with_driver_calls) unwanted |= points_of("driver");
  return std::make_unique<Subscription>(std::make_shared<Timeline>(destination), ~unwanted);
}

}  // namespace lanewise::trace
