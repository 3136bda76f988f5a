#include "runtime/interruptible.h"

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/critical_work.h"
#include "runtime/host.h"
#include "support/large_stack.h"
#include "support/settings.h"
#include "trace/trace.h"

namespace lanewise::runtime {
namespace {

std::atomic<int> abandoned_tasks = 0;

struct AsideTask {
  explicit AsideTask(std::function<std::string()> work)
      : run([work = std::move(work)] { return on_large_stack(work); }) {}
  AsideTask(const AsideTask&) = delete;
  AsideTask& operator=(const AsideTask&) = delete;
  ~AsideTask() {
    if (critical) --abandoned_tasks;
  }

  std::shared_ptr<void> critical;  ///< Set once the caller has left.
  std::packaged_task<std::string()> run;
};

}  // namespace

std::string run_interruptibly(std::function<std::string()> work) {
  // A trace nests the stages of a compile by their thread, and a debugger hears Ctrl-C by itself.
  if (!host().has_interrupts() || trace::is_on(trace::Point::StageBegin) || settings::debugs_every_kernel())
    return on_large_stack(work);
  const auto task = std::make_shared<AsideTask>(std::move(work));
  std::future<std::string> result = task->run.get_future();
  std::thread helper;
  try {
    helper = std::thread([task] { task->run(); });
  } catch (const std::system_error&) {
    task->run();
    return result.get();
  }
  try {
    while (result.wait_for(std::chrono::milliseconds(40)) != std::future_status::ready) host().check_interrupt();
  } catch (...) {
    task->critical = extend_critical_work();
    ++abandoned_tasks;
    helper.detach();
    throw;
  }
  helper.join();
  return result.get();
}

bool has_abandoned_work() { return abandoned_tasks > 0; }

}  // namespace lanewise::runtime
