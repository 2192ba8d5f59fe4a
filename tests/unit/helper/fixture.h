#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <thread>
#include <vector>

#include "jvmti-map/base/common.h"

namespace helper {

/// Statistical tests allow this many standard deviations.
inline constexpr double kSigmas = 4.5;

/// In place of the USDT probes. `sample` is called for each sample of a chain.
struct Probes {
    std::function<void(const hs_alloc&)> sample = [](auto&) {};
    std::function<void(const hs_batch&)> batch = [](auto&) {};
    std::function<void(const hs_gc&)> gc = [](auto&) {};
    std::function<void()> pause = [] {};
};
inline Probes probes;

/// Starts each test with no probes and a JVM of which nothing is confirmed.
struct HelperTest : testing::Test {
    HelperTest();
};

/// Runs `work(0)` up to `work(count - 1)` at once.
inline void in_threads(int count, const std::function<void(int)>& work) {
    std::vector<std::jthread> threads(count);
    for (int index = 0; index < count; index++) threads[index] = std::jthread(work, index);
}

}  // namespace helper
