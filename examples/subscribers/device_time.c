/* A trace subscriber that adds up the device's time, and names the longest task.
 *
 *   cc -shared -fPIC -I"$(python -c 'import lanewise; print(lanewise.get_include())')" device_time.c -o device_time.so
 *   LANEWISE_SUBSCRIBERS=./device_time.so python train.py
 */
#include <lanewise/trace.h>
#include <pthread.h>
#include <stdio.h>

LANEWISE_TRACE_SUBSCRIBER

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Records come from any thread. */
static long tasks;
static int64_t total_ns, longest_ns = -1;
static char longest[512];

static void on_signal(const lanewise_trace_record* record, void* data) {
  (void)data;
  const int64_t ns = lanewise_trace_number(record, "end_ns") - lanewise_trace_number(record, "start_ns");
  pthread_mutex_lock(&lock);
  ++tasks;
  total_ns += ns;
  if (ns > longest_ns) {
    longest_ns = ns;
    snprintf(longest, sizeof longest, "%s at %s:%d", record->name, record->file, record->line);
  }
  pthread_mutex_unlock(&lock);
}

int lanewise_trace_init(lanewise_trace_host* host) {
  if (host->stream_version("runtime") != 1) return 1;
  host->subscribe(host, "runtime", "signal", on_signal, NULL);
  return 0;
}

void lanewise_trace_finish(void) {
  printf("%ld tasks took %.3f ms on the device\n", tasks, (double)total_ns / 1e6);
  if (tasks > 0) printf("the longest, %.3f ms, was %s\n", (double)longest_ns / 1e6, longest);
}
