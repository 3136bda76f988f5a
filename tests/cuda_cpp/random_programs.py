"""Seeded random C++ functions with no undefined behaviour, which a program runs on the device and on the host.

python tests/cuda_cpp/random_programs.py FIRST COUNT > random.cu
"""

import random
import sys
from pathlib import Path

INTEGERS = [
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "bool",
]

PRELUDE = f"""
#include <cstring>
#include "{Path(__file__).with_name("programs")}/language/same_on_both.h"
using Word = unsigned long;
struct Pair {{ short low; long high; int* near; BOTH Word sum() const {{ return Word(low) + high + *near; }} }};
struct Bits {{ unsigned a : 5; int b : 9; unsigned long c : 33; }};
union Mixed {{ Word word; unsigned halves[2]; unsigned char bytes[8]; }};
struct Guard {{
  Word& log; int id;
  BOTH Guard(Word& log, int id) : log(log), id(id) {{ log = log * 3 + id; }}
  BOTH ~Guard() {{ log = log * 5 + id; }}
}};
template <class T> BOTH T& pick(bool first, T& a, T& b) {{ if (first) return a; return b; }}
template <class T> BOTH T divided(T a, T b) {{ return b == 0 || b == T(-1) ? a : a / b; }}
template <class T> BOTH T left_over(T a, T b) {{ return b == 0 || b == T(-1) ? a : a % b; }}
BOTH int search(const int* first, const int* last, int wanted) {{
  for (const int* each = first; each != last; ++each) if ((*each & 3) == (wanted & 3)) return each - first;
  return -1;
}}
"""


class Function:
    """`fuel` ends every loop and backward jump. Expressions have no effects, so their order does not matter."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.types = [self.random.choice(INTEGERS) for _ in range(4)]
        self.counters, self.names = [], 0
        self.labels = [f"label{k}" for k in range(self.random.choice([0, 0, 1, 3]))]
        self.unplaced, self.scopes_with_objects = list(self.labels), 0

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def place(self, depth):
        index = (
            f"Word({self.value(depth - 1)})" if depth > 0 and self.random.random() < 0.5 else self.random.randrange(8)
        )
        return self.random.choice(
            [f"v{k}" for k in range(4)] * 3
            + [f"table[{index} % 6]", "*pointer", "pair.low", "other.high", "*pair.near", "bits.a", "bits.b", "bits.c"]
            + ["mixed.word", f"mixed.halves[{index} % 2]", f"mixed.bytes[{index} % 8]", "pick(t & 1, x, y)"]
        )

    def value(self, depth=2):
        choose = self.random.choice
        if depth <= 0:
            return choose([self.place(0), "t", str(choose([0, 1, 2, 7, -3, 255, 70000])), *self.counters])
        a, b, kind = self.value(depth - 1), self.value(depth - 1), choose(INTEGERS)
        word = choose(["unsigned", "Word"])
        return choose(
            [
                self.place(depth),
                f"({word}({a}) {choose('+-*')} {word}({b}))",
                f"((short)({a}) {choose('+-*')} (signed char)({b}))",
                f"({a} {choose(['&', '|', '^', '<', '<=', '==', '!=', '>', '&&', '||'])} {b})",
                f"({word}({a}) << ({b} & 31))",
                f"({a} >> ({b} & 15))",
                f"{choose(['divided', 'left_over'])}<{choose(INTEGERS[:-1])}>({a}, {b})",
                f"({a} {choose('/%')} {choose([2, 3, 8, -5])})",
                f"(({kind})({a}))",
                f"({a} ? {b} : {self.value(depth - 1)})",
                f"int(float((short)({a})) * 0.25f)",
                choose([f"search(table, table + 6, {a})", "pair.sum()", "(pointer == &x)", f"!({a})", f"~Word({a})"]),
            ]
        )

    def loop(self, depth):
        choose, counter = self.random.choice, self.name("i")
        bound, kind = f"({self.value(1)} & 7)", choose(["int", "unsigned", "long", "size_t", "unsigned char"])
        head = choose(
            [
                f"{counter} = 0; {counter} < {bound}; ++{counter}",
                f"{counter} = 0; {counter} < 3; {counter}++",
                f"{counter} = t % 3; {counter} <= t % 11; {counter} += {choose(['1', '3', 't % 2 + 1'])}",
                f"{counter} = {bound}; {counter} > 0; --{counter}",
                f"{counter} = t % 5; {counter} < 6ul; {counter} -= 2",
                f"{counter} = 0; {counter} != t % 4; ++{counter}",
            ]
        )
        # No jump may pass an initialisation.
        self.counters.append(counter)
        self.scopes_with_objects += 1
        body = self.block(depth - 1, True, True)
        self.scopes_with_objects -= 1
        self.counters.pop()
        return f"for ({kind} {head}) {body}"

    def switch(self, depth, can_continue):
        cases = [f"case {k}:" for k in self.random.sample(range(6), 3)] + ["default:"]
        self.random.shuffle(cases)
        arms = (
            f"{case} {self.statement(depth - 1, True, can_continue)} {self.random.choice(['', 'break;'])}"
            for case in cases[: self.random.randint(2, 4)]
        )
        return f"switch (Word({self.value(1)}) % 6) {{\n" + "\n".join(arms) + "\n}"

    def simple(self, can_break, can_continue):
        choose, value = self.random.choice, self.value()
        jumps = ["break;"] * can_break + ["continue;"] * can_continue + ["return log;"]
        jumps += [f"if (fuel-- > 0) goto {label};" for label in self.labels]
        return choose(
            [f"{self.place(1)} = {value};"] * 4
            + [f"log = log * 31 + {value};"] * 3
            + [f"{self.place(1)} {choose(['^=', '|=', '+=', '-='])} Word({value});"]
            + [f"if (Word({value}) % 3 == 0) {{ {choose(jumps)} }}"] * 3
            + [
                f"pointer = {value} ? &{choose('xy')} : table + Word({self.value(1)}) % 6;",
                choose(["pair = other;", "other = pair;", "pair.near = pointer;", "pick(t & 2, pair, other).low = t;"]),
                f"[&, kept = {value}](auto by) {{ if (kept) return; y = by; }}({self.value(1)});",
                f"memcpy(mixed.bytes + {choose([0, 1, 4])}, pointer, 4);",
                f"x = Word({value}) % 2 ? Guard(log, 9).id : 0;",
            ]
        )

    def statement(self, depth, can_break, can_continue):
        label = ""
        if self.unplaced and not self.scopes_with_objects and self.random.random() < 0.2:
            label = f"{self.unplaced.pop()}: "
        kind = self.random.randrange(10) if depth > 0 else 9
        inner = (depth - 1, can_break, can_continue)
        if kind <= 1:
            return f"{label}if ({self.value()}) {self.block(*inner)} else {self.block(*inner)}"
        if kind == 2:
            return label + self.loop(depth)
        if kind == 3:
            body, test = self.block(depth - 1, True, True), f"fuel-- > 0 && {self.value(1)}"
            return label + self.random.choice(
                [f"while ({test}) {body}", f"do {body} while ({test});", f"do {body} while (0);"]
            )
        if kind == 4:
            return label + self.switch(depth, can_continue)
        if kind == 5:
            self.scopes_with_objects += 1
            body = self.block(*inner)
            self.scopes_with_objects -= 1
            return f"{label}{{ Guard {self.name('guard')}(log, {self.names}); {body} }}"
        return label + self.simple(can_break, can_continue)

    def block(self, depth, can_break, can_continue, most=3):
        count = self.random.randint(1, most)
        return "{\n" + "\n".join(self.statement(depth, can_break, can_continue) for _ in range(count)) + "\n}"

    def text(self, name):
        body = "\n".join(self.statement(3, False, False) for _ in range(5))
        variables = " ".join(f"{kind} v{k} = t * {2 * k + 1} - 9;" for k, kind in enumerate(self.types))
        return f"""
BOTH long long {name}(int t) {{
Word log = 0; int fuel = 12, x = t, y = -t, table[6] = {{t, 1, 2}}, *pointer = &x; {variables}
Pair pair = {{1, t, &y}}, other = {{2, -5, table}}; Bits bits = {{}}; Mixed mixed = {{Word(t) << 29}};
{body}
{"".join(f"{label}:;" for label in self.unplaced)}
for (int each : table) log = log * 7 + each;
return log + v0 + v1 + v2 + v3 + x + y + pair.sum() + other.sum() + bits.a + bits.b + bits.c + mixed.word;
}}
"""


def program(seeds):
    functions = "".join(Function(seed).text(f"seed_{seed}") for seed in seeds)
    return PRELUDE + functions + "int main() {\n" + "".join(f"COMPARE(seed_{seed});\n" for seed in seeds) + "}\n"


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(program(range(first, first + count)))
