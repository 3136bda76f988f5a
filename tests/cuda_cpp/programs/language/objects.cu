// nvcc: -std=c++20 --expt-relaxed-constexpr
// Classes, lambdas, unions and C's arithmetic give on the device what they give on the host.
#include <algorithm>
#include <array>
#include <compare>
#include <cstring>
#include <initializer_list>
#include <new>
#include <tuple>
#include <utility>

#include "same_on_both.h"

BOTH long long arithmetic(int t) {
  const int a = t - 35, b = t % 7 - 3 ? t % 7 - 3 : 5;
  long long sum = a / b * 1000 + a % b + a / 4 + a % 8 + (a >> 2) + (unsigned(a) >> 28) + (-7 < 1u);
  signed char small = 120;
  small += t;
  unsigned short half = 65530;
  half *= t;
  int scaled = t;
  scaled *= 1.5f;
  bool flag = t & 2;
  flag |= t > 60;
  sum += small + half + scaled + flag + (1ll << t % 40) + int(-2.7f * t) + (t * 0x9E3779B9u >> 8) + ~t + !t;
  enum class Colour : unsigned char { Red = 200, Green };
  return sum + int(t % 2 ? Colour::Red : Colour::Green) + sizeof(long) + 'a';
}

struct Noisy {
  long long& log;
  int id;
  BOTH Noisy(long long& log, int id) : log(log), id(id) { log = (log * 7 + id) % 1000000007; }
  BOTH Noisy(const Noisy& other) : Noisy(other.log, other.id + 1) {}
  BOTH ~Noisy() { log = (log * 11 + id) % 1000000007; }
  BOTH explicit operator bool() const { return id % 2; }
};

struct Holder : Noisy {
  using Noisy::Noisy;
  Noisy first = {log, id + 10}, more[2] = {{log, 20}, {log, 30}};
};

BOTH Noisy make_noisy(long long& log, int id) { return {log, id}; }

BOTH long long lifetimes(int t) {
  long long log = 0;
  {
    const Noisy& kept = make_noisy(log, 1);
    for (Noisy outer(log, 2); outer.id < t % 9; ++outer.id) {
      Noisy inner = kept;
      if (outer.id == 3) continue;
      if (outer.id == 6) break;
      if (t > 50) goto done;
    }
    log += t % 2 ? Noisy(log, 3).id : 4;
    if (Noisy tested(log, t); tested) {
      Holder holder(log, 5);
      Holder copy = holder;
    }
  }
done:
  return log;
}

template <class T, int N>
struct Vector {
  T items[N];
  BOTH T& operator[](int index) { return items[index]; }
  BOTH friend Vector operator+(Vector a, const Vector& b) {
    for (int k = 0; k < N; ++k) a.items[k] += b.items[k];
    return a;
  }
  BOTH bool operator==(const Vector& other) const { return items[0] == other.items[0]; }
};

struct Defaults {
  int a = 3, b = a * 2;
  char name[6] = "ab";
};

BOTH int total(std::initializer_list<int> values) {
  int sum = 0;
  for (int value : values) sum = sum * 2 + value;
  return sum;
}

BOTH long long values(int t) {
  Vector<int, 3> a = {{t, 2}}, b{1, t, 3};
  a = a + b + a;
  a[t % 3] = -1;
  auto [x, y, z] = a.items;
  std::array<short, 40> wide{};
  wide[t % 40] = 5;
  const auto copied = wide;
  auto [low, high] = std::minmax(x, y);
  const std::tuple<int, float, char> mixed(t, 1.5f, 'c');
  const auto& [i, f, c] = mixed;
  const Defaults defaults{t};
  constexpr int kPrimes[] = {2, 3, 5, 7};
  return x + 10 * y + 100 * z + copied[7] + low * high + std::max(t, 9) + i * f + c + defaults.b + defaults.name[t % 6] +
         total({t, 1, 2}) + ((t <=> 9) < 0) + (a == b) + kPrimes[t % 4];
}

BOTH int twice(int x) { return 2 * x; }
BOTH int negated(int x) { return -x; }

struct Counter {
  int count, step;
  BOTH int next() { return count += step; }
  BOTH int peek() { return [*this]() mutable { return next(); }(); }
};

BOTH long long functions(int t) {
  int (*table[])(int) = {twice, negated, [](int x) { return x + 1; }};
  int sum = table[t % 3](t);
  const auto add = [&sum, scale = t + 1](auto... amounts) { ((sum += amounts * scale), ...); };
  add(1, 2.5f, 'a');
  Counter counter = {t, 2};
  int (Counter::*method)() = t % 2 ? &Counter::next : &Counter::peek;
  int Counter::*field = t % 3 ? &Counter::count : &Counter::step;
  sum += (counter.*method)();
  return sum + counter.*field;
}

struct Shape {
  int size;
  BOTH Shape(int size) : size(size) {}
  BOTH virtual int area() const = 0;
  BOTH virtual int sides() const { return 0; }
  BOTH virtual ~Shape() {}
};
struct Named {
  int* ends;
  BOTH virtual char letter() const { return 'n'; }
  BOTH virtual ~Named() { *ends += 1; }
};
struct Circle : Shape {
  using Shape::Shape;
  BOTH int area() const override { return 3 * size * size; }
};
struct Square : Shape, Named {
  BOTH Square(int size, int* count) : Shape(size) { ends = count; }
  BOTH int area() const override { return size * size; }
  BOTH int sides() const override { return Shape::sides() + 4; }
  BOTH char letter() const override { return 'a' + size % 26; }
};

BOTH long long virtual_calls(int t) {
  int ends = 0;
  alignas(Square) char room[sizeof(Square)];
  Shape* shape = t % 2 ? static_cast<Shape*>(new (room) Square(t, &ends)) : new (room) Circle(t);
  long long sum = shape->area() * 10 + shape->sides();
  if (t % 2) sum += static_cast<Named*>(static_cast<Square*>(shape))->letter();
  shape->~Shape();
  return sum * 10 + ends;
}

struct Bits {
  unsigned low : 3;
  int middle : 11;
  bool flag : 1;
  unsigned long long wide : 40;
};

#pragma pack(push, 1)
struct Packed {
  char tag;
  int number;
  double real;
};
#pragma pack(pop)

BOTH long long bits_and_bytes(int t) {
  Bits bits = {unsigned(t), -t * 20, t > 9, 1ull << 39};
  bits.low += 3;
  bits.wide -= t;
  const int wrapped = bits.middle *= 3;
  union {
    float real;
    unsigned word;
    unsigned char bytes[4];
  } both;
  both.real = t * 0.5f;
  both.bytes[0] = t;
  Packed packed[2] = {{'a', t, 1.5}, {'b', -t, 2.5}};
  packed[t % 2].number += 7;
  char raw[12] = {};
  memcpy(raw + 1, &both.word, 4);
  unsigned again;
  memcpy(&again, raw + t % 3, 4);
  return bits.low + bits.middle + bits.flag + bits.wide + wrapped + both.word + both.bytes[t % 4] + packed[1].number + packed[0].real + again;
}

BOTH long long wide_integers(int t) {
  using Wide = unsigned __int128;
  constexpr Wide kLarge = Wide(0x9E3779B97F4A7C15) << 60;
  Wide a = kLarge * (t + 1) + t;
  __int128 b = -__int128(a >> (t + 3));
  long long sum = a % 1000000007 + b / (t - 70) % 9973 + (b >> (t + 50)) + ((a << t) >> 100) + (b < t) + (a >= kLarge) + !b;
  a ^= ~b;
  b *= t++;
  sum += a--, sum -= (a | 5) / (kLarge + t), sum ^= ++b;
  return sum + (Wide(double(a) / 2) >> 70) + __int128(float(b)) % 1009;
}

int main() {
  COMPARE(arithmetic);
  COMPARE(lifetimes);
  COMPARE(values);
  COMPARE(functions);
  COMPARE(virtual_calls);
  COMPARE(bits_and_bytes);
  COMPARE(wide_integers);
}
