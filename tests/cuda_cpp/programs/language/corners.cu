// Rarer rules of C++ give on the device what they give on the host.
#include <cstdlib>
#include <cstring>

#include "same_on_both.h"

struct First { int a; };
struct Second {
  int b;
  BOTH int twice() { return 2 * b; }
};
struct Pair : First, Second {};

BOTH long long null_member_pointers(int t) {
  struct { int Pair::* member; } many[200] = {};
  many[7].member = &Pair::b;
  int (Second::*of_base)() = t % 2 ? &Second::twice : nullptr;
  int (Pair::*converted)() = of_base;
  return (converted == nullptr) + 2 * (converted == &Pair::twice) + 4 * !many[t].member;
}

struct Owned {
  long long* log;
  BOTH virtual ~Owned() {}
};

/// Its destructor leaves the log in front of the object, for its `operator delete`.
struct Pooled : Owned {
  int more[9];
  BOTH static void* operator new(size_t bytes) { return static_cast<char*>(malloc(bytes + 16)) + 16; }
  BOTH static void operator delete(void* memory, size_t bytes) {
    long long** front = static_cast<long long**>(memory) - 2;
    **front += bytes;
    free(front);
  }
  BOTH ~Pooled() override { reinterpret_cast<long long**>(this)[-2] = log; }
};

BOTH long long operators_of_the_true_class(int t) {
  long long log = t;
  Owned* owned = t % 2 ? new Pooled : new Owned;
  owned->log = &log;
  delete owned;
  return log;
}

struct __attribute__((packed)) Packed {
  char tag;
  int value;
};

BOTH long long unaligned_words(int t) {
  Packed packed[2] = {{1, t}, {2, -t}};
  int sum;
  memcpy(&sum, &packed[t % 2].value, sizeof sum);
  return sum;
}

BOTH long long long_doubles(int t) {
  struct { long double parts[2]; int after; } first = {{t * 0.5L, 3}, t}, second = first;
  second.parts[t % 2] *= 4;
  return second.parts[0] + second.parts[1] + second.after + sizeof second;
}

BOTH int line_of_call(int line = __builtin_LINE(), const char* name = __builtin_FUNCTION()) { return line * 256 + *name; }
BOTH long long places_of_calls(int t) { return line_of_call() - 256 * __LINE__ + t; }

int main() {
  COMPARE(null_member_pointers);
  COMPARE(operators_of_the_true_class);
  COMPARE(unaligned_words);
  COMPARE(long_doubles);
  COMPARE(places_of_calls);
}
