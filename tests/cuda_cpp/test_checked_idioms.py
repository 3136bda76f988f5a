"""Correct CUDA C++ that looks like a bug to the checker, each beside the bug that it looks like."""

import json
import textwrap

import pytest


@pytest.fixture
def findings(shell, nvcc, tmp_path):
    """`findings(source)` gives the kind and the message of each, and the text of its line."""

    def check(source, **environment):
        nvcc("-arch=sm_80", "app.cu", "-o", "app", files={"app.cu": source})
        done = shell("lanewise", "check", "--json", "report.json", "./app", status=None, **environment)
        report = json.loads((tmp_path / "report.json").read_text())
        assert done.returncode == bool(report["findings"]), done.stderr
        lines = textwrap.dedent(source).lstrip("\n").splitlines()
        return [
            (each["kind"], each["message"], lines[each["line"] - 1].strip() if each["file"] == "app.cu" else None)
            for each in report["findings"]
        ]

    return check


def test_the_host_may_use_an_element_beside_system_wide_atomics_and_no_others(findings):
    source = """
        #include <cuda/atomic>
        __global__ void count(int* counts) {
          atomicAdd_system(&counts[0], 1);
          atomicCAS_system(&counts[1], 0, 7);
          cuda::atomic_ref<int>(counts[2]).fetch_add(1);
          atomicAdd(&counts[3], 1);
          cuda::atomic_ref<int, cuda::thread_scope_device>(counts[4]).fetch_add(1);
        }
        __global__ void ring(int* bell) { atomicExch_system(bell, 1); }
        int main() {
          int *counts, *bell;
          cudaMallocManaged(&counts, 64);
          cudaMallocManaged(&bell, 4);
          memset(counts, 0, 64);
          *bell = 0;
          count<<<1, 32>>>(counts);
          for (int k = 0; k < 5; ++k) __atomic_fetch_add(&counts[k], 1, __ATOMIC_RELAXED);
          cudaDeviceSynchronize();
          ring<<<1, 1>>>(bell);
          while (__atomic_load_n(bell, __ATOMIC_RELAXED) == 0) {}
          cudaDeviceSynchronize();
        }
    """
    device, scoped = findings(source)
    assert device[:2] == ("host-race", "the host changed `counts[3]` while kernel count may still have been using it")
    assert (scoped[0], "thread_scope_device" in scoped[2]) == ("host-race", True)


@pytest.mark.parametrize("screen", ["always", "never"])
def test_assigning_a_bit_field_does_not_read_its_neighbours(findings, screen):
    source = """
        struct Flags { unsigned low : 3, high : 7; };
        struct Entry : Flags { int plain; Flags more[2]; };
        __device__ int fill(Flags& flags) {
          flags.high = 100;
          flags.low = threadIdx.x;
          return flags.low + flags.high;
        }
        __global__ void pack(Flags* global, int* out, int k) {
          __shared__ Flags shared[32];
          Entry entry;
          Flags many[400];
          const int t = threadIdx.x;
          out[t] = fill(entry) + fill(entry.more[1]) + fill(many[k]) + fill(shared[t]) + fill(global[t]);
          if (k == 2) out[t] = global[32 + t].low;
          if (k == 2) out[t] = entry.plain;
        }
        int main() {
          Flags* global;
          int* out;
          cudaMalloc(&global, 64 * sizeof(Flags));
          cudaMalloc(&out, 32 * sizeof(int));
          for (int k : {1, 2}) pack<<<1, 32>>>(global, out, k);
        }
    """
    assert sorted((kind, line) for kind, _, line in findings(source, LANEWISE_CHECK_SCREEN=screen)) == [
        ("uninitialized", "if (k == 2) out[t] = entry.plain;"),
        ("uninitialized", "if (k == 2) out[t] = global[32 + t].low;"),
    ]


def test_a_guess_may_be_read_in_halves_and_be_tried_once_before_its_loop(findings):
    source = """
        __device__ unsigned raised(unsigned both) { return both + 0x10001; }
        __global__ void count(ushort2* pair, unsigned* word) {
          ushort2 halves = *pair;
          unsigned guess = *reinterpret_cast<unsigned*>(&halves);
          unsigned seen = atomicCAS(reinterpret_cast<unsigned*>(pair), guess, raised(guess));
          while (seen != guess) {
            guess = seen;
            seen = atomicCAS(reinterpret_cast<unsigned*>(pair), guess, raised(guess));
          }
          const unsigned stale = *word;
          atomicCAS(word, stale, stale + 1);
        }
        int main() {
          unsigned* words;
          cudaMalloc(&words, 8);
          cudaMemset(words, 0, 8);
          count<<<2, 32>>>(reinterpret_cast<ushort2*>(words), words + 1);
        }
    """
    assert [(kind, line) for kind, _, line in findings(source)] == [("race", "atomicCAS(word, stale, stale + 1);")]


def test_thrust_and_cub_are_silent_until_they_are_misused(findings):
    source = """
        #include <cub/block/block_load.cuh>
        #include <cub/block/block_reduce.cuh>
        #include <thrust/device_vector.h>
        #include <thrust/execution_policy.h>
        #include <thrust/remove.h>
        #include <thrust/scan.h>
        #include <thrust/scatter.h>
        #include <thrust/sequence.h>
        struct IsOdd {
          __device__ bool operator()(int x) const { return x % 2; }
        };
        struct Careless {
          __device__ void operator()(int& x) const {
            int table[4];
            table[x & 1] = 1;
            x = table[2 + (x & 1)];
          }
        };
        struct Padded {
          char tag;
          double sum;
        };
        struct Add {
          __device__ Padded operator()(const Padded& a, const Padded& b) const { return {a.tag, a.sum + b.sum}; }
        };
        __global__ void part_of_a_tile(int* values) {
          using Load = cub::BlockLoad<int, 64, 4, cub::BLOCK_LOAD_TRANSPOSE>;
          __shared__ Load::TempStorage room;
          int items[4];
          Load(room).Load(values, items, 100);
        }
        __global__ void two_sums(int* values) {
          using Reduce = cub::BlockReduce<int, 64>;
          __shared__ Reduce::TempStorage room;
          int sum = 0;
          for (int k = 0; k < 2; ++k) sum += Reduce(room).Sum(k + threadIdx.x);
          if (threadIdx.x == 0) *values = sum;
        }
        int main() {
          thrust::device_vector<int> values(9001), zeros(64);
          thrust::sequence(values.begin(), values.end());
          thrust::remove_if(values.begin(), values.end(), IsOdd());
          thrust::device_vector<Padded> padded(100, Padded{'a', 1});
          thrust::inclusive_scan(padded.begin(), padded.end(), padded.begin(), Add());
          part_of_a_tile<<<1, 64>>>(values.data().get());

          thrust::scatter(values.begin(), values.begin() + 64, zeros.begin(), values.begin() + 100);
          thrust::for_each(zeros.begin(), zeros.end(), Careless());
          int* fresh;
          cudaMalloc(&fresh, 256);
          thrust::reduce(thrust::device, fresh, fresh + 64);
          two_sums<<<1, 64>>>(values.data().get());
        }
    """
    scatter, functor, fresh, sums = findings(source)
    assert scatter == ("race", "two threads use an element with no barrier between them", None)
    assert (functor[0], functor[2]) == ("uninitialized", "x = table[2 + (x & 1)];")
    assert fresh == ("uninitialized", "an element is read, but nothing has written it", None)
    assert (sums[0], "Reduce(room).Sum" in sums[2]) == ("race", True)
