#include "relay/records.h"

#include <cstring>
#include <mutex>
#include <span>

#include "relay/results.h"
#include "support/packing.h"
#include "trace/output_file.h"

namespace lanewise::relay {
namespace {

constexpr size_t kMostBufferedBytes = size_t{64} << 10;
constexpr int64_t kMostBufferedNs = 20'000'000;
constexpr int64_t kQueuesOfProcess = 1000;
constexpr int kInstanceBits = 40;

struct OwnedField {
  std::string key;
  std::optional<std::string> text;
  int64_t number = 0;

  void serialize(auto& archive) { archive(key, text, number); }
};

class RecordWriter final : public trace::Subscriber {
 public:
  explicit RecordWriter(const trace::Destination& destination) : file_(destination) { file_.write(heading()); }

  std::string name() const override { return "that reports to `lanewise trace`"; }

  void receive(trace::Point point, const trace::Record& record) override {
    std::vector<OwnedField> fields;
    for (const trace::Field& field : std::span(record.metadata, record.metadata_count))
      fields.push_back({field.key, field.text != nullptr ? std::optional(field.text) : std::nullopt, field.number});
    const std::string bytes =
        lanewise::pack(point, record.uid, record.instance, record.parent, record.line, record.thread, record.time_ns,
                       std::string(record.name), std::string(record.file), fields);
    const size_t size = bytes.size();
    const std::lock_guard lock(mutex_);
    buffer_.append(reinterpret_cast<const char*>(&size), sizeof size).append(bytes);
    if (buffer_.size() < kMostBufferedBytes && record.time_ns < flush_at_ns_) return;
    flush_at_ns_ = record.time_ns + kMostBufferedNs;
    finish();
  }

  void finish() override { file_.write(std::exchange(buffer_, {})); }

 private:
  trace::OutputFile file_;
  std::mutex mutex_;
  std::string buffer_;
  int64_t flush_at_ns_ = 0;
};

}  // namespace

std::unique_ptr<trace::Subscription> write_records(const trace::Destination& destination) {
  return std::make_unique<trace::Subscription>(std::make_shared<RecordWriter>(destination), trace::Points().set());
}

void RecordReader::feed(std::string_view bytes) {
  unread_ += bytes;
  if (!has_heading_ && unread_.find('\n') == std::string::npos) return;
  std::string_view rest = std::exchange(has_heading_, true) ? unread_ : without_heading(unread_);
  for (size_t size = 0; rest.size() >= sizeof size; rest.remove_prefix(sizeof size + size)) {
    std::memcpy(&size, rest.data(), sizeof size);
    if (size > rest.size() - sizeof size) break;
    replay(rest.substr(sizeof size, size));
  }
  unread_.erase(0, unread_.size() - rest.size());
}

void RecordReader::replay(std::string_view bytes) const {
  trace::Point point = {};
  trace::Record record = {};
  std::string name, file;
  std::vector<OwnedField> owned;
  unpack(bytes, point, record.uid, record.instance, record.parent, record.line, record.thread, record.time_ns, name,
         file, owned);
  if (static_cast<size_t>(point) >= trace::kPoints.size()) throw Error("the trace of a CUDA C++ program is damaged");

  const auto own_instance = static_cast<int64_t>(process_ << kInstanceBits);
  std::vector<trace::Field> fields;
  for (const auto& [key, text, number] : owned) {
    const bool is_instance = key.ends_with("_instance") || key == "event";
    const int64_t shift = key == "queue" ? static_cast<int64_t>(process_) * kQueuesOfProcess
                          : is_instance  ? own_instance
                                         : 0;
    fields.push_back({key.c_str(), text ? text->c_str() : nullptr, number + shift});
  }
  record.instance += own_instance;
  record.name = name.c_str();
  record.file = file.c_str();
  record.metadata = fields.data();
  record.metadata_count = fields.size();
  trace::deliver(point, record);
}

}  // namespace lanewise::relay
