// Loops, switch, goto and recursion give on the device what they give on the host.
#include "same_on_both.h"

BOTH long long loops(int t) {
  long long sum = 0;
  for (int i = 0; i < t; ++i) {
    if (i % 3 == 0) continue;
    if (i > 40) break;
    sum += i;
  }
  for (unsigned i = t; i > 0; i--) sum += i;
  for (unsigned i = t; i < 100; i -= 7) sum += i;  // It ends by wrapping.
  for (size_t i = 0; i <= size_t(t); i += 4) sum ^= i;
  for (int i = t; i >= -3; i -= 2) sum += i;
  for (int i = 0; i != t; ++i) sum += 2;
  for (int i = t - 5; i < 20u; ++i) sum += 3;  // A negative start is a large unsigned number.
  for (unsigned char i = 250; i != t; ++i) sum += 1;
  for (int i = 0, j = t; i < j; ++i, --j) sum += i * j;
  for (int i = 1; i < 1000; i += t + 1) sum += 1;
  int k = t;
  while (int rest = k % 5) k += rest > 2 ? 1 : -1;
  do {
    if (--k % 2) continue;
    sum += k;
  } while (k > 0);
  int after;
  for (after = 0; after < t; after += 3) sum += 1;
  const int table[] = {3, 1, 4, 1, 5};
  for (int value : table) sum += value * t;
  return sum * 1000 + after;
}

BOTH long long switches(int t) {
  long long sum = 0;
  for (int i = 0; i < t; ++i) {
    switch (i % 9) {
      case 0: sum += 1;
      case 1:
      case 2: sum *= 2; break;
      default: sum += 5;
      case 4: {
        if (t % 2) break;
        sum += 7;
        continue;
      }
      case 5:
        switch (char digit = t % 3; digit) {
          case 0: continue;
          case 1: if (i > 30) return sum;
        }
        for (;;) break;
      case 6: sum -= 3;
    }
    sum %= 100003;
  }
  return sum;
}

BOTH long long labels_inside_a_loop(int t) {
  long long sum = 0;
  int rounds = (t + 4) / 4;
  switch ((t + 1) % 4) {
    case 0: do { sum = sum * 3 + 1;
    case 3: sum += 2;
    case 2: sum ^= 5;
    case 1: sum += t;
    } while (--rounds > 0);
  }
  return sum;
}

BOTH long long gotos(int t) {
  long long sum = 0;
  int i = 0, j = 0;
again:
  sum += i;
  if (++i < t % 7) goto again;
  if (t % 4 == 0) goto inside;
  for (i = 0; i < 10; ++i) {
    for (j = 0; j < 10; ++j) {
      if (i * j == t) goto found;
      if (j > i) goto next_row;
    inside:
      sum += j;
    }
  next_row:;
  }
  if (t > 60) goto otherwise;
  if (t % 2) {
    sum = -sum;
  } else {
  otherwise:
    sum *= 3;
  }
found:
  return sum * 100 + i;
}

BOTH int first_divisor(int n) {
  for (int a = 2; a < n; ++a) {
    for (int b = a; b < n; ++b) {
      if (a * b == n) return a;
      if (a * b > n) break;
    }
    if (a > 5) return -1;
  }
  if (n < 2) return 0;
  return n;
}

BOTH long long early_returns(int t) {
  long long sum = 0;
  for (int i = 0; i < 3; ++i) sum = sum * 100 + first_divisor(t + i);
  do {
    if (t % 2) break;
    sum += 1;
  } while (0);
  return sum;
}

BOTH int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
BOTH bool is_odd(int n);
BOTH bool is_even(int n) { return n == 0 || is_odd(n - 1); }
BOTH bool is_odd(int n) { return n != 0 && is_even(n - 1); }

struct Link {
  int value;
  const Link* before;
};

BOTH void walk(int depth, const Link* before, long long& sum) {
  const Link link = {depth * depth, before};
  if (depth > 0) return walk(depth - 1, &link, sum);
  for (const Link* each = &link; each != nullptr; each = each->before) sum = sum * 3 + each->value;
}

BOTH long long recursion(int t) {
  long long sum = fibonacci(t % 12) + is_even(t % 8);
  walk(t % 6, nullptr, sum);
  return sum;
}

BOTH long long short_circuits(int t) {
  int calls = 0;
  const auto note = [&](bool value) { return ++calls, value; };
  const bool a = note(t % 2) && note(t % 3) || note(t % 5) && !note(t > 30);
  int x = 1, y = 2;
  (t % 2 ? x : y) += 10;
  return (a ? calls++ : --calls) * 10000 + calls * 1000 + x * 30 + y;
}

int main() {
  COMPARE(loops);
  COMPARE(switches);
  COMPARE(labels_inside_a_loop);
  COMPARE(gotos);
  COMPARE(early_returns);
  COMPARE(recursion);
  COMPARE(short_circuits);
}
