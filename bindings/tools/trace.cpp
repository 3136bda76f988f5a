// Python as a subscriber, regions, and the tools that come with the trace.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <deque>
#include <mutex>
#include <optional>

#include "bindings/bindings.h"
#include "bindings/objects.h"
#include "relay/records.h"
#include "runtime/tracing.h"
#include "support/text.h"
#include "trace/tools.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using trace::Point;

/// How long closing waits for one more task to end.
constexpr std::chrono::seconds kPatience{2};

/// A record with its own strings. Its stream, type, file and keys last anyway.
class RecordCopy {
 public:
  explicit RecordCopy(const trace::Record& record)
      : record_(record), fields_(record.metadata, record.metadata + record.metadata_count) {
    texts_.reserve(fields_.size() + 1);
    record_.name = texts_.emplace_back(record.name).c_str();
    for (trace::Field& field : fields_) {
      if (field.text != nullptr) field.text = texts_.emplace_back(field.text).c_str();
    }
    record_.metadata = fields_.data();
  }
  RecordCopy(RecordCopy&&) = default;

  const trace::Record* operator->() const { return &record_; }
  std::string text() const { return trace::to_string(record_); }

  nb::dict metadata() const {
    nb::dict items;
    for (const trace::Field& field : fields_) {
      items[field.key] = field.text != nullptr ? nb::object(decode(field.text)) : nb::int_(field.number);
    }
    return items;
  }

 private:
  trace::Record record_;
  std::vector<trace::Field> fields_;
  std::vector<std::string> texts_;
};

/// Driver calls are made under locks, where waiting for the GIL could deadlock. Their records are held back until the
/// next record of another kind, or until the interpreter has a moment.
class PythonSubscriber final : public trace::Subscriber, public std::enable_shared_from_this<PythonSubscriber> {
 public:
  explicit PythonSubscriber(nb::callable callback)
      : name_(nb::str(nb::getattr(callback, "__qualname__", nb::repr(callback))).c_str()),
        callback_(std::move(callback)) {}

  std::string name() const override { return name_; }

  void receive(Point point, const trace::Record& record) override {
    if (point == Point::Call) return hold_back(record);
    const nb::gil_scoped_acquire gil;
    deliver_held();
    deliver(RecordCopy(record));
  }

  void finish() override {
    const nb::gil_scoped_acquire gil;
    deliver_held();
    callback_.reset();
  }

 private:
  using Handle = std::shared_ptr<PythonSubscriber>;

  void hold_back(const trace::Record& record) {
    const std::lock_guard lock(mutex_);
    held_.emplace_back(record);
    if (is_scheduled_) return;
    auto handle = std::make_unique<Handle>(shared_from_this());
    is_scheduled_ = Py_AddPendingCall(deliver_pending, handle.get()) == 0;
    if (is_scheduled_) std::ignore = handle.release();
  }

  static int deliver_pending(void* given) {
    const std::unique_ptr<Handle> handle(static_cast<Handle*>(given));
    (*handle)->deliver_held();
    return 0;
  }

  void deliver_held() {
    std::unique_lock lock(mutex_);
    is_scheduled_ = false;
    while (!held_.empty()) {
      RecordCopy record = std::move(held_.front());
      held_.pop_front();
      lock.unlock();
      deliver(std::move(record));
      lock.lock();
    }
  }

  void deliver(RecordCopy record) {
    const nb::object callback = callback_;
    if (!callback.is_valid()) return;
    const nb::error_scope unwinding;  // Memory is also released while an exception is on its way up.
    try {
      callback(nb::cast(std::move(record), nb::rv_policy::move));
    } catch (const nb::python_error& error) {
      // Ctrl-C is meant for the program, which gets it when the runtime returns.
      if (error.matches(PyExc_KeyboardInterrupt)) return PyErr_SetInterrupt();
      if (!callback_.is_valid()) return;
      callback_.reset();
      PySys_FormatStderr("%s\n", failure(cat('\n', error.what())).c_str());
    }
  }

  const std::string name_;
  nb::object callback_;  ///< Under the GIL. Null once it has failed or finished.
  std::mutex mutex_;
  std::deque<RecordCopy> held_;
  bool is_scheduled_ = false;
};

std::unique_ptr<trace::Subscription> subscribe(nb::callable callback, const std::vector<std::string>& streams,
                                               const std::vector<std::string>& types) {
  trace::Points points;
  for (const std::string& stream : streams) {
    for (const std::string& type : types) points |= trace::points_of(stream, type);
  }
  const auto subscriber = std::make_shared<PythonSubscriber>(std::move(callback));
  try {
    return std::make_unique<trace::Subscription>(subscriber, points);
  } catch (...) {
    subscriber->finish();
    throw;
  }
}

bool close_subscription(trace::Subscription& subscription) {
  const nb::gil_scoped_release release;  // Other threads may need the GIL to leave the subscriber.
  return subscription.close();
}

/// One pass through `lw.trace.region`.
class Region {
 public:
  explicit Region(std::string name) : name_(std::move(name)) {
    if (!trace::is_on()) return;
    span_.emplace(Point::RegionBegin, trace::Subject::create("region", name_.c_str(), runtime::user_location()));
  }

  void end() { span_.reset(); }

 private:
  std::string name_;
  std::optional<trace::Span> span_;
};

void bind_records(nb::module_& module) {
  nb::class_<RecordCopy>(module, "Record", "Something that happened. It is a copy, and may be kept.")
      .def_prop_ro("stream", [](const RecordCopy& self) { return self->stream; })
      .def_prop_ro("type", [](const RecordCopy& self) { return self->type; })
      .def_prop_ro("uid", [](const RecordCopy& self) { return self->uid; })
      .def_prop_ro("instance", [](const RecordCopy& self) { return self->instance; })
      .def_prop_ro("parent", [](const RecordCopy& self) { return self->parent; })
      .def_prop_ro("name", [](const RecordCopy& self) { return decode(self->name); })
      .def_prop_ro("file", [](const RecordCopy& self) { return decode_path(self->file); })
      .def_prop_ro("line", [](const RecordCopy& self) { return self->line; })
      .def_prop_ro("thread", [](const RecordCopy& self) { return self->thread; })
      .def_prop_ro("time_ns", [](const RecordCopy& self) { return self->time_ns; })
      .def_prop_ro("metadata", &RecordCopy::metadata)
      .def("__str__", [](const RecordCopy& self) { return decode(self.text()); })
      .def("__repr__", [](const RecordCopy& self) { return decode(cat("<Record ", self.text(), '>')); });

  module.def("trace_points", [] {
    nb::list points;
    for (const auto& [stream, type, keys] : trace::kPoints) {
      points.append(nb::make_tuple(stream, trace::stream_version(stream), type, keys));
    }
    return points;
  });
}

struct PythonSummary {
  std::shared_ptr<trace::Summary> summary = std::make_shared<trace::Summary>();
};

void bind_summary(nb::module_& module) {
  using trace::Totals;
  nb::class_<trace::Tally>(module, "Tally")
      .def_ro("count", &trace::Tally::count)
      .def_ro("amount", &trace::Tally::amount);
  nb::class_<Totals>(module, "Totals")
      .def_ro("kernels", &Totals::kernels)
      .def_ro("compiling", &Totals::compiling)
      .def_ro("waits", &Totals::waits)
      .def_ro("copies", &Totals::copies)
      .def_ro("hidden", &Totals::hidden)
      .def_ro("avoided", &Totals::avoided)
      .def_ro("unfreed", &Totals::unfreed)
      .def_ro("cache_hits", &Totals::cache_hits);
  nb::class_<PythonSummary>(module, "Summary")
      .def(nb::init<>())
      .def("subscribe",
           [](const PythonSummary& self) {
             return std::make_unique<trace::Subscription>(self.summary, trace::Summary::points());
           })
      .def("totals", [](const PythonSummary& self) { return self.summary->totals(); });
}

}  // namespace

void bind_trace(nb::module_& module) {
  bind_records(module);
  nb::class_<trace::Subscription>(module, "Subscription").def("close", close_subscription);
  nb::class_<Region>(module, "Region").def(nb::init<std::string>()).def("end", &Region::end);
  module.def("subscribe", subscribe, "callback"_a, "streams"_a, "types"_a);
  module.def(
      "record_timeline",
      [](int descriptor, const std::string& name, bool is_stream, bool driver) {
        return trace::record_timeline({descriptor, name, is_stream}, driver);
      },
      "descriptor"_a, "name"_a, "is_stream"_a, "driver"_a);
  module.def(
      "record_graph",
      [](int descriptor, const std::string& name, bool is_stream) {
        return trace::record_graph({descriptor, name, is_stream});
      },
      "descriptor"_a, "name"_a, "is_stream"_a);
  module.def(
      "flush_signals", [](bool wait) { wait ? runtime::await_signals(kPatience) : runtime::emit_signals(); }, "wait"_a);
  nb::class_<relay::RecordReader>(module, "RecordReader",
                                  "Gives the records of a CUDA C++ program to the subscribers here.")
      .def(nb::init<uint64_t>(), "process"_a)
      .def(
          "feed", [](relay::RecordReader& self, const nb::bytes& more) { self.feed({more.c_str(), more.size()}); },
          "more"_a);
  bind_summary(module);
  trace::load_libraries();
}

}  // namespace lanewise::bindings
