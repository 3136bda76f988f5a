// Subscribers that are shared libraries.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <vector>

#include "lanewise/error.h"
#include "support/settings.h"
#include "support/shared_library.h"
#include "support/text.h"
#include "support/utf8.h"
#include "trace/subscriber.h"

namespace lanewise::trace {
namespace {

class Library final : public Subscriber {
 public:
  /// Opens and initialises it, or throws the reason why not.
  explicit Library(std::string path) : path_(std::move(path)) {
    // The loader does not look for a bare name in the working folder.
    const bool is_here = path_.find('/') == std::string::npos && access(path_.c_str(), F_OK) == 0;
    const SharedLibrary library(is_here ? "./" + path_ : path_, RTLD_NOW);
    if (!library) throw Error(library.error());
    decltype(&lanewise_trace_abi) abi = nullptr;
    decltype(&lanewise_trace_init) init = nullptr;
    if (!library.bind(abi, "lanewise_trace_abi")) throw Error("its source lacks the line LANEWISE_TRACE_SUBSCRIBER");
    if (const uint32_t version = abi(); version != LANEWISE_TRACE_ABI) {
      throw Error(cat("it was built for ABI version ", version, ", and this lanewise has ", LANEWISE_TRACE_ABI,
                      ": rebuild it with the header in lanewise.get_include()"));
    }
    if (!library.bind(init, "lanewise_trace_init")) throw Error("it does not define lanewise_trace_init");
    if (!library.bind(finish_, "lanewise_trace_finish")) throw Error("it does not define lanewise_trace_finish");
    Host host{{subscribe, [](const char* stream) { return stream_version(or_empty(stream)); }}, this};
    if (const int status = init(&host); status != 0) throw Error(cat("lanewise_trace_init returned ", status));
  }

  Points points() const { return points_; }

  std::string name() const override { return path_; }
  void receive(Point point, const Record& record) override {
    for (const Callback& callback : callbacks_[static_cast<size_t>(point)]) callback.function(&record, callback.data);
  }
  void finish() override { finish_(); }

 private:
  struct Host : lanewise_trace_host {
    Library* library;
  };
  struct Callback {
    lanewise_trace_callback function;
    void* data;
  };

  static const char* or_empty(const char* text) { return text != nullptr ? text : ""; }

  static int subscribe(lanewise_trace_host* host, const char* stream, const char* type,
                       lanewise_trace_callback function, void* data) {
    if (function == nullptr) return 0;
    Library& self = *static_cast<Host*>(host)->library;
    const Points points = points_of(or_empty(stream), or_empty(type));
    for (size_t i = 0; i < points.size(); ++i) {
      if (points[i]) self.callbacks_[i].push_back({function, data});
    }
    self.points_ |= points;
    return static_cast<int>(points.count());
  }

  std::string path_;
  decltype(&lanewise_trace_finish) finish_ = nullptr;
  Points points_;
  std::array<std::vector<Callback>, kPoints.size()> callbacks_;
};

std::list<Subscription>& subscriptions() {
  static auto& all = *new std::list<Subscription>;
  return all;
}

void load(const std::string& path) {
  const auto refuse = [&](const char* reason) {
    std::fprintf(stderr, "lanewise: the trace subscriber %s in LANEWISE_SUBSCRIBERS was not started: %s\n",
                 printable(path).c_str(), printable(reason).c_str());
  };
  try {
    const auto library = std::make_shared<Library>(path);
    subscriptions().emplace_back(library, library->points());
  } catch (const std::exception& error) {
    refuse(error.what());
  } catch (...) {
    refuse("it threw an exception");
  }
}

std::vector<std::string> listed_paths() {
  const std::string list = settings::subscribers();
  std::vector<std::string> paths;
  for (size_t begin = 0; (begin = list.find_first_not_of(", ", begin)) != std::string_view::npos;) {
    const size_t end = list.find(',', begin);
    std::string path(list.substr(begin, end - begin));
    path.erase(path.find_last_not_of(' ') + 1);
    if (std::find(paths.begin(), paths.end(), path) == paths.end()) paths.push_back(std::move(path));
    begin = end;
  }
  return paths;
}

}  // namespace

void load_libraries() {
  static std::once_flag loaded;
  std::call_once(loaded, [] {
    for (const std::string& path : listed_paths()) load(path);
    // Being registered after the libraries' own destructors, this runs before them.
    std::atexit([] { subscriptions().clear(); });
  });
}

}  // namespace lanewise::trace
