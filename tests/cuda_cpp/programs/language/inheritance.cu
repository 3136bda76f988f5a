// Virtual bases, and results that are built in place, give on the device what they give on the host.
#include <new>

#include "same_on_both.h"

BOTH void note(long long& log, int event) { log = (log * 31 + event) % 1000000007; }

struct Root {
  long long& log;
  int value;
  BOTH Root(long long& log, int value) : log(log), value(value) { note(log, value); }
  BOTH Root(const Root& other) : Root(other.log, other.value + 1) {}
  BOTH virtual ~Root() { note(log, 1); }
  BOTH virtual int kind() const { return value; }
  BOTH virtual Root* self() { return this; }
};

struct Left : virtual Root {
  char left = 2;
  BOTH explicit Left(long long& log) : Root(log, 20) { note(log, kind()); }
  BOTH Left(long long& log, int more) : Left(log) { value += more; }
  Left(const Left&) = default;
  BOTH ~Left() override { note(log, kind()); }
  BOTH int kind() const override { return value * 3 + left; }
  BOTH Left* self() override { return this; }
};

struct Right : virtual Root {
  double right = 3;
  BOTH explicit Right(long long& log) : Root(log, 30) { note(log, kind()); }
  Right(const Right&) = default;
  BOTH ~Right() override { note(log, kind() + int(right)); }
};

struct Diamond : Right, Left {
  int own[3] = {4, 5, 6};
  BOTH Diamond(long long& log, int t) : Root(log, t), Right(log), Left(log, 7) { note(log, kind()); }
};

struct Below : virtual Diamond {
  short below = 8;
  BOTH Below(long long& log, int t) : Root(log, t + 100), Diamond(log, -1) {}
  BOTH int kind() const override { return Diamond::kind() + own[below % 3]; }
};

BOTH long long diamonds(int t) {
  long long log = 0;
  {
    Left left(log, t);
    Diamond diamond(log, t), copy = diamond;
    Below below(log, t);
    Left* lefts[] = {&left, &diamond, &copy, &below, nullptr};
    Root* root = lefts[t % 5];
    note(log, root ? root->kind() + root->self()->value + (root->self() == root) : 9);
    const Right& right = t % 2 ? diamond : below;
    int Root::* member = &Root::value;
    note(log, right.kind() + right.*member + int(right.right));
    Root* owned = t % 3 ? static_cast<Root*>(new Below(log, t)) : new Right(log);
    delete owned;
  }
  return log;
}

struct Plain { int a; };
struct Empty {};
struct Face { BOTH virtual int get() const = 0; };
struct One : virtual Plain, virtual Empty, virtual Face { int one; };
struct Two : virtual Plain, virtual Face {
  int two;
  BOTH int get() const override { return a * 10 + two; }
};
struct Both : One, Two { unsigned bits : 3; };

BOTH long long plain_virtual_bases(int t) {
  Both first = Both(), many[2] = {};
  first.a += t, first.one += 2, first.two += 3, first.bits += t;
  many[t % 2] = first;
  const One& one = many[t / 2 % 2];
  return one.get() * 1000 + one.a + one.one + many[1].bits + sizeof(Both);
}

/// Its copy would point into the original.
struct Anchored {
  int items[2] = {}, *cursor = items;
  long long* log;
  BOTH ~Anchored() { note(*log, items[0]); }
};

BOTH Anchored anchored(long long& log, int t) {
  Anchored result;
  result.log = &log;
  Root other(log, 5);
  *result.cursor = t;
  if (t % 2) return result;
  ++result.cursor;
  return result;
}

BOTH long long named_results(int t) {
  long long log = 0;
  {
    const Anchored kept = anchored(log, t);
    note(log, int(kept.cursor - kept.items));
  }
  return log;
}

int main() {
  COMPARE(diamonds);
  COMPARE(plain_virtual_bases);
  COMPARE(named_results);
}
