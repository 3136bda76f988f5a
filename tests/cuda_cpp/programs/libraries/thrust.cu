// nvcc: --extended-lambda
// Thrust's containers, iterators and algorithms, with functions that exist only on the device.
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/random.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstdio>

struct Draw {
  __device__ int operator()(int i) const {
    thrust::minstd_rand engine;
    engine.discard(i);
    const int terms[] = {int(engine() % 1000), -300};
    return thrust::reduce(thrust::device, terms, terms + 2);
  }
};

struct ByLastDigit {
  __device__ bool operator()(int a, int b) const { return abs(a) % 10 < abs(b) % 10; }
};

template <class Vector>
void show(const char* name, const Vector& on_device) {
  const thrust::host_vector<typename Vector::value_type> values = on_device;
  unsigned hash = 0;
  for (const auto value : values) hash = hash * 31 + static_cast<int>(value);
  printf("%s: %zu values, from %d to %d, hash %u\n", name, values.size(), int(values.front()), int(values.back()),
         hash);
}

int main() {
  const int n = 20011;
  thrust::device_vector<int> values(n), other(n);
  thrust::transform(thrust::counting_iterator<int>(0), thrust::counting_iterator<int>(n), values.begin(), Draw());
  show("drawn", values);
  printf("sum %d\n", thrust::reduce(values.begin(), values.end()));
  printf("negative %d\n", int(thrust::count_if(values.begin(), values.end(), [] __device__(int x) { return x < 0; })));

  thrust::device_vector<long long> sums(values);
  thrust::inclusive_scan(sums.begin(), sums.end(), sums.begin());
  show("scanned", sums);
  other.erase(thrust::copy_if(values.begin(), values.end(), other.begin(), [] __device__(int x) { return x % 3 == 0; }),
              other.end());
  show("selected", other);
  thrust::stable_sort(other.begin(), other.end(), ByLastDigit());
  show("by last digit", other);

  thrust::device_vector<float> places(n);
  thrust::sequence(places.begin(), places.end());
  thrust::stable_sort_by_key(values.begin(), values.end(), places.begin());
  show("keys", values);
  show("places", places);
  printf("zero from %d\n", int(thrust::lower_bound(values.begin(), values.end(), 0) - values.begin()));

  const auto pairs = thrust::make_zip_iterator(values.begin(), places.begin());
  thrust::for_each(pairs, pairs + n,
                   [] __device__(thrust::tuple<int&, float&> pair) { thrust::get<1>(pair) += thrust::get<0>(pair); });
  show("zipped", places);
}
