/* The interface of trace subscribers, in plain C. docs/tracing.md lists the streams, types and metadata.
 *
 * A subscriber is a shared library named in LANEWISE_SUBSCRIBERS. It holds LANEWISE_TRACE_SUBSCRIBER once, defines
 * lanewise_trace_init and lanewise_trace_finish, and need not link to lanewise. */
#ifndef LANEWISE_TRACE_H
#define LANEWISE_TRACE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes when anything in this file does. A library that was built for another number is not started. */
#define LANEWISE_TRACE_ABI 1

typedef struct lanewise_trace_field {
  const char* key;
  const char* text; /* Null if the value is a number. */
  int64_t number;
} lanewise_trace_field;

/* It and its strings last only for the callback. No string is null. */
typedef struct lanewise_trace_record {
  const char* stream;
  const char* type;
  uint64_t uid;      /* The same for the same thing at the same line, in every run. */
  uint64_t instance; /* One occurrence, unique in the process. A begin and its end share it. */
  uint64_t parent;   /* The uid of the innermost begin that was open on the thread, or else the graph's. */
  const char* name;
  const char* file; /* Of the user's program; empty, with line 0, if there is none. */
  int32_t line;
  int32_t thread;  /* As gettid gives it. */
  int64_t time_ns; /* On CLOCK_MONOTONIC. */
  const lanewise_trace_field* metadata;
  size_t metadata_count;
} lanewise_trace_record;

/* Runs on the thread where the thing happened, so perhaps on several at once. It must not call lanewise. */
typedef void (*lanewise_trace_callback)(const lanewise_trace_record* record, void* data);

/* It lasts only for lanewise_trace_init. */
typedef struct lanewise_trace_host lanewise_trace_host;
struct lanewise_trace_host {
  /* A null stream or type stands for all. Returns how many trace points match: 0 for a name that is not known. */
  int (*subscribe)(lanewise_trace_host* host, const char* stream, const char* type, lanewise_trace_callback callback,
                   void* data);
  /* Rises when a stream's types or keys change their meaning or go away. 0 if there is no such stream. */
  uint32_t (*stream_version)(const char* stream);
};

#define LANEWISE_TRACE_EXPORT __attribute__((visibility("default")))

LANEWISE_TRACE_EXPORT uint32_t lanewise_trace_abi(void);
#define LANEWISE_TRACE_SUBSCRIBER \
  uint32_t lanewise_trace_abi(void) { return LANEWISE_TRACE_ABI; }

/* Called once, before any record. Any result but 0 is a failure, and nothing more is called. */
LANEWISE_TRACE_EXPORT int lanewise_trace_init(lanewise_trace_host* host);
/* Called once, at exit, after the last callback has returned. */
LANEWISE_TRACE_EXPORT void lanewise_trace_finish(void);

/* The number under `key`, or 0. */
static inline int64_t lanewise_trace_number(const lanewise_trace_record* record, const char* key) {
  for (size_t i = 0; i < record->metadata_count; ++i) {
    if (strcmp(record->metadata[i].key, key) == 0) return record->metadata[i].number;
  }
  return 0;
}

/* The text under `key`, or "". */
static inline const char* lanewise_trace_text(const lanewise_trace_record* record, const char* key) {
  for (size_t i = 0; i < record->metadata_count; ++i) {
    if (record->metadata[i].text && strcmp(record->metadata[i].key, key) == 0) return record->metadata[i].text;
  }
  return "";
}

#ifdef __cplusplus
}
#endif

#endif
