// What the runtime needs from the program that embeds it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace lanewise {

class LaunchContext;
namespace ir {
struct Module;
}

/// A line of the user's program that submits work. There is one object for each line, and it lasts.
struct Origin {
  std::string file;
  int line;
  std::string text;                        ///< Only while a tool is active, and only if it is known to be what runs.
  const LaunchContext* context = nullptr;  ///< Only for the launch of a debug build.

  static const Origin* at(std::string_view file, int line, std::string_view text = {});
};

namespace runtime {

/// The defaults suit a C++ program; the bindings override them for Python. Everything is called on the user's threads,
/// with none of the runtime's locks held.
class Host {
 public:
  virtual ~Host() = default;

  /// Around anything that takes long, so that other threads of an interpreter can run.
  virtual void* begin_blocking() noexcept { return nullptr; }
  virtual void end_blocking(void* /*state*/) noexcept {}
  /// Called often during a wait. If it throws, queued work is cancelled.
  virtual void check_interrupt() {}
  /// Whether that can throw.
  virtual bool has_interrupts() const { return false; }

  virtual void print(std::string_view text);
  /// Before a kernel that will write to the process's standard output by itself.
  virtual void flush_output() {}
  virtual void warn(const std::string& message);
  virtual const Origin* origin() { return nullptr; }
  /// The same for a launch of `kernel`, which is built for a debugger.
  virtual const Origin* debugged_origin(const ir::Module& /*kernel*/) { return origin(); }
  /// Keeps `object`, the owner of a host array in `Arguments`, alive.
  virtual std::shared_ptr<void> retain(void* /*object*/) { return nullptr; }
};

Host& host();
/// `replacement` must last as long as the process.
void set_host(Host& replacement);
bool has_own_host();

/// Lets the host's other threads run while it lives.
class Blocking {
 public:
  Blocking() : state_(host().begin_blocking()) {}
  Blocking(const Blocking&) = delete;
  Blocking& operator=(const Blocking&) = delete;
  ~Blocking() { host().end_blocking(state_); }

 private:
  void* state_;
};

}  // namespace runtime
}  // namespace lanewise
