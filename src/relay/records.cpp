#include "relay/records.h"

#include <mutex>
#include <span>

#include "relay/bytes.h"
#include "relay/results.h"
#include "trace/output_file.h"

namespace lanewise::relay {
namespace {

constexpr size_t kMostBufferedBytes = size_t{64} << 10;
constexpr int64_t kMostBufferedNs = 20'000'000;
constexpr int64_t kQueuesOfProcess = 1000;
constexpr int kInstanceBits = 40;

class RecordWriter final : public trace::Subscriber {
 public:
  explicit RecordWriter(const trace::Destination& destination) : file_(destination) { file_.write(heading()); }

  std::string name() const override { return "that reports to `lanewise trace`"; }

  void receive(trace::Point point, const trace::Record& record) override {
    Packer packer;
    packer(point, record.uid, record.instance, record.parent, record.line, record.thread, record.time_ns, record.name,
           record.file, record.metadata_count);
    for (const trace::Field& field : std::span(record.metadata, record.metadata_count)) {
      packer(field.key, field.text != nullptr ? std::optional<std::string>(field.text) : std::nullopt, field.number);
    }
    const std::lock_guard lock(mutex_);
    buffer_(packer.bytes);
    if (buffer_.bytes.size() < kMostBufferedBytes && record.time_ns < flush_at_ns_) return;
    flush_at_ns_ = record.time_ns + kMostBufferedNs;
    finish();
  }

  void finish() override { file_.write(std::exchange(buffer_.bytes, {})); }

 private:
  trace::OutputFile file_;
  std::mutex mutex_;
  Packer buffer_;
  int64_t flush_at_ns_ = 0;
};

struct OwnedField {
  std::string key;
  std::optional<std::string> text;
  int64_t number;
};

}  // namespace

RELAYED(OwnedField, key, text, number)

std::unique_ptr<trace::Subscription> write_records(const trace::Destination& destination) {
  return std::make_unique<trace::Subscription>(std::make_shared<RecordWriter>(destination), trace::Points().set());
}

void RecordReader::feed(std::string_view bytes) {
  unread_ += bytes;
  if (!has_heading_ && unread_.find('\n') == std::string::npos) return;
  std::string_view rest = std::exchange(has_heading_, true) ? unread_ : without_heading(unread_);
  while (rest.size() >= sizeof(size_t)) {
    Unpacker next = {rest};
    const auto size = next.next<size_t>();
    if (size > next.rest.size()) break;
    replay(next.take(size));
    rest = next.rest;
  }
  unread_.erase(0, unread_.size() - rest.size());
}

void RecordReader::replay(std::string_view bytes) const {
  trace::Point point = {};
  trace::Record record = {};
  std::string name, file;
  std::vector<OwnedField> owned;
  Unpacker{bytes}(point, record.uid, record.instance, record.parent, record.line, record.thread, record.time_ns, name,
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
