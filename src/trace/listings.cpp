// Records as lines of a log, and the task graph as input for Graphviz.
#include <tuple>

#include "support/text.h"
#include "support/utf8.h"
#include "trace/output_file.h"
#include "trace/tools.h"

namespace lanewise::trace {
namespace {

/// On one line, and safe between double quotes.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable_lines(text)) {
    if (letter == '"' || letter == '\\' || letter == '\n') result += '\\';
    result += letter == '\n' ? 'n' : letter;
  }
  return result;
}

/// Graphviz reads character entities in a label.
std::string label_of(std::string_view text) {
  return join(escaped(printable(text)), "", [](char letter) { return letter == '&' ? "&amp;" : cat(letter); });
}

class TaskGraph final : public Subscriber {
 public:
  explicit TaskGraph(const Destination& destination) : file_(destination) {}

  std::string name() const override { return cat("that writes ", file_.name()); }

  void receive(Point point, const Record& record) override {
    const auto number = [&](const char* key) { return lanewise_trace_number(&record, key); };
    const std::lock_guard lock(mutex_);
    if (point == Point::EdgeCreate) {
      ++edges_[{number("source"), number("target"), record.name}];
    } else if (point == Point::TaskBegin) {
      ++nodes_[record.uid].tasks;
    } else {
      Node& node = nodes_[record.uid];
      node.is_kernel = std::string_view(lanewise_trace_text(&record, "kind")) == "kernel";
      node.label = cat(label_of(record.name), "\\n", label_of(source_of(record)), " on ",
                       lanewise_trace_text(&record, "device"));
    }
  }

  void finish() override {
    std::string text = "digraph tasks {\n  node [fontname=\"sans\"];\n  edge [fontname=\"sans\"];\n";
    for (const auto& [uid, node] : nodes_) {
      text += cat("  n", uid, " [label=\"", node.label, times(node.tasks),
                  "\", shape=", node.is_kernel ? "box" : "ellipse", "];\n");
    }
    for (const auto& [edge, count] : edges_) {
      const auto& [source, target, cause] = edge;
      if (!nodes_.contains(source)) continue;  // It ran before the recording began.
      text += cat("  n", source, " -> n", target, " [label=\"", cause, times(count),
                  "\", style=", cause == "event" ? "solid" : "dashed", "];\n");
    }
    file_.write(text + "}\n");
    file_.close();
  }

 private:
  struct Node {
    std::string label;
    bool is_kernel = false;
    int64_t tasks = 0;
  };

  static std::string times(int64_t count) { return count > 1 ? cat("\\n", count, " times") : ""; }

  OutputFile file_;
  std::mutex mutex_;
  std::map<uint64_t, Node> nodes_;
  std::map<std::tuple<uint64_t, uint64_t, std::string>, int64_t> edges_;
};

}  // namespace

std::unique_ptr<Subscription> record_graph(const Destination& destination) {
  return std::make_unique<Subscription>(std::make_shared<TaskGraph>(destination),
                                        points_of({Point::NodeCreate, Point::EdgeCreate, Point::TaskBegin}));
}

std::string source_of(const Record& record) {
  const std::string_view file = record.file;
  return record.line == 0 ? "" : cat(printable(file.substr(file.rfind('/') + 1)), ':', record.line);
}

std::string to_string(const Record& record) {
  std::string text = cat(record.stream, ' ', record.type, " #", record.instance, ' ', escaped(record.name));
  if (record.line != 0) text += cat(" at ", source_of(record));
  for (const Field& item : std::span(record.metadata, record.metadata_count)) {
    text += cat(' ', item.key, '=', item.text != nullptr ? cat('"', escaped(item.text), '"') : cat(item.number));
  }
  return text;
}

}  // namespace lanewise::trace
