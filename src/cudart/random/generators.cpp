// cuRAND's host API.
#include <cstdio>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>

#include "cudart/library_work.h"
#include "cudart/random/sequence.h"
#include "curand.h"

namespace lanewise::cudart::random {
namespace {

using AnySequence =
    std::variant<Sequence<curandStateXORWOW>, Sequence<curandStateMRG32k3a>, Sequence<curandStatePhilox4_32_10>>;

struct Settings {
  curandRngType_t type;
  curandOrdering_t order = CURAND_ORDERING_PSEUDO_DEFAULT;
  uint64_t seed = 0, offset = 0;
};

AnySequence sequence_for(const Settings& settings) {
  const auto [type, order, seed, offset] = settings;
  if (type == CURAND_RNG_PSEUDO_PHILOX4_32_10) return Sequence<curandStatePhilox4_32_10>(seed, offset, 65536);
  if (type != CURAND_RNG_PSEUDO_MRG32K3A) return Sequence<curandStateXORWOW>(seed, offset, 4096);
  return Sequence<curandStateMRG32k3a>(seed, offset, order == CURAND_ORDERING_PSEUDO_LEGACY ? 4096 : 81920);
}

/// Queued work shares this, and goes on using it after the generator has got other settings.
struct Progress {
  std::mutex mutex;
  std::optional<AnySequence> sequence;
};

curandStatus_t refuse_random(const char* routine, const char* what, curandStatus_t status) {
  std::fprintf(stderr, "lanewise: %s: %s\n", routine, what);
  return status;
}

}  // namespace
}  // namespace lanewise::cudart::random

struct curandGenerator_st {
  lanewise::cudart::random::Settings settings;
  bool is_on_host;
  cudaStream_t stream = nullptr;
  std::shared_ptr<lanewise::cudart::random::Progress> progress = {};
};

namespace lanewise::cudart::random {
namespace {

curandStatus_t create_generator(const char* routine, curandGenerator_t* generator, curandRngType_t type, bool on_host) {
  if (generator == nullptr) return CURAND_STATUS_INITIALIZATION_FAILED;
  if (type != CURAND_RNG_PSEUDO_DEFAULT && type != CURAND_RNG_PSEUDO_XORWOW && type != CURAND_RNG_PSEUDO_MRG32K3A &&
      type != CURAND_RNG_PSEUDO_PHILOX4_32_10) {
    *generator = nullptr;
    return refuse_random(routine, "only the generators XORWOW, MRG32k3a and Philox are supported",
                         CURAND_STATUS_TYPE_ERROR);
  }
  *generator = new curandGenerator_st{{type}, on_host};
  return CURAND_STATUS_SUCCESS;
}

template <class Value>
curandStatus_t restart_with(curandGenerator_t generator, Value Settings::* setting, std::type_identity_t<Value> value) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  generator->settings.*setting = value;
  generator->progress = nullptr;
  return CURAND_STATUS_SUCCESS;
}

/// Calls `use` in the order of the generator's stream, or for one on the host at once.
curandStatus_t with_sequence(const char* routine, curandGenerator_st& generator, std::vector<Region> regions,
                             const std::function<void(AnySequence&)>& use) {
  if (generator.progress == nullptr) generator.progress = std::make_shared<Progress>();
  const auto run = [use, settings = generator.settings, progress = generator.progress] {
    const std::lock_guard lock(progress->mutex);
    if (!progress->sequence) progress->sequence = sequence_for(settings);
    use(*progress->sequence);
  };
  if (generator.is_on_host) return run(), CURAND_STATUS_SUCCESS;
  const cudaError_t error = submit_library_work(generator.stream, {routine, std::move(regions), run});
  return error == cudaSuccess ? CURAND_STATUS_SUCCESS : CURAND_STATUS_LAUNCH_FAILURE;
}

template <class Number>
curandStatus_t generate(const char* routine, curandGenerator_t generator, Number* output, size_t count, auto draw) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  const bool gives_pairs = decltype(draw(static_cast<curandStateXORWOW*>(nullptr)))().size() == 2;
  if (gives_pairs && count % 2 != 0 && generator->settings.type != CURAND_RNG_PSEUDO_PHILOX4_32_10) {
    return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
  }
  if (count > SIZE_MAX / sizeof(Number)) return CURAND_STATUS_OUT_OF_RANGE;
  const Region region{"the output", output, count * sizeof(Number), sizeof(Number), true};
  return with_sequence(routine, *generator, {region}, [=](AnySequence& any) {
    std::visit([&](auto& sequence) { sequence.generate(output, count, draw); }, any);
  });
}

template <bool IsLogarithm, class Real>
curandStatus_t generate_normal(const char* routine, curandGenerator_t generator, Real* output, size_t count, Real mean,
                               Real deviation) {
  return generate(routine, generator, output, count, [=](auto* state) {
    const auto scaled = [&](auto pair) {
      const Real x = std::fma(pair.x, deviation, mean), y = std::fma(pair.y, deviation, mean);
      return IsLogarithm ? std::array{std::exp(x), std::exp(y)} : std::array{x, y};
    };
    if constexpr (std::is_same_v<Real, float>) {
      return scaled(curand_normal2(state));
    } else {
      return scaled(curand_normal2_double(state));
    }
  });
}

}  // namespace

extern "C" {

curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  return create_generator(__func__, generator, type, false);
}
curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  return create_generator(__func__, generator, type, true);
}
curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  delete generator;
  return CURAND_STATUS_SUCCESS;
}
curandStatus_t curandGetVersion(int* version) {
  if (version == nullptr) return CURAND_STATUS_OUT_OF_RANGE;
  *version = CURAND_VERSION;
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  generator->stream = stream;
  return CURAND_STATUS_SUCCESS;
}
curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed) {
  return restart_with(generator, &Settings::seed, seed);
}
curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
  return restart_with(generator, &Settings::offset, offset);
}
curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t order) {
  if (order != CURAND_ORDERING_PSEUDO_DEFAULT && order != CURAND_ORDERING_PSEUDO_BEST &&
      order != CURAND_ORDERING_PSEUDO_LEGACY) {
    return refuse_random(__func__, "only the default, best and legacy orders are supported",
                         CURAND_STATUS_OUT_OF_RANGE);
  }
  return restart_with(generator, &Settings::order, order);
}
curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator, unsigned int /*dimensions*/) {
  return generator == nullptr ? CURAND_STATUS_NOT_INITIALIZED : CURAND_STATUS_TYPE_ERROR;
}
/// As in cuRAND, an XORWOW that has given numbers starts again from the offset that it has reached.
curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
  if (generator == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  const Settings settings = generator->settings;
  if (generator->progress == nullptr || settings.type == CURAND_RNG_PSEUDO_MRG32K3A) return CURAND_STATUS_SUCCESS;
  if (settings.type == CURAND_RNG_PSEUDO_PHILOX4_32_10) {
    return refuse_random(__func__, "this is not supported once Philox has given numbers", CURAND_STATUS_TYPE_ERROR);
  }
  return with_sequence(__func__, *generator, {}, [=](AnySequence& any) {
    any = sequence_for({settings.type, settings.order, settings.seed, std::get<0>(any).offset()});
  });
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned int* output, size_t count) {
  return generate(__func__, generator, output, count, [](auto* state) { return std::array{curand(state)}; });
}
/// Only the quasirandom generators have 64 bits.
curandStatus_t curandGenerateLongLong(curandGenerator_t generator, unsigned long long* /*output*/, size_t /*count*/) {
  return generator == nullptr ? CURAND_STATUS_NOT_INITIALIZED : CURAND_STATUS_TYPE_ERROR;
}
curandStatus_t curandGenerateUniform(curandGenerator_t generator, float* output, size_t count) {
  return generate(__func__, generator, output, count, [](auto* state) { return std::array{curand_uniform(state)}; });
}
curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double* output, size_t count) {
  return generate(__func__, generator, output, count, []<class State>(State* state) {
    if constexpr (std::is_same_v<State, curandStatePhilox4_32_10>) {
      const unsigned int first = curand(state);
      return std::array{_curand_uniform_double_hq(first, curand(state))};
    } else {
      return std::array{curand_uniform_double(state)};
    }
  });
}
curandStatus_t curandGenerateNormal(curandGenerator_t generator, float* output, size_t count, float mean,
                                    float stddev) {
  return generate_normal<false>(__func__, generator, output, count, mean, stddev);
}
curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double* output, size_t count, double mean,
                                          double stddev) {
  return generate_normal<false>(__func__, generator, output, count, mean, stddev);
}
curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float* output, size_t count, float mean,
                                       float stddev) {
  return generate_normal<true>(__func__, generator, output, count, mean, stddev);
}
curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator, double* output, size_t count, double mean,
                                             double stddev) {
  return generate_normal<true>(__func__, generator, output, count, mean, stddev);
}

}  // extern "C"
}  // namespace lanewise::cudart::random
