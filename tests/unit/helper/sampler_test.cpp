#include "jvmti-map/sampling/sampler.h"

#include <cmath>
#include <random>

#include "jvmti-map/sampling/chance.h"
#include "tests/unit/helper/fixture.h"

namespace helper {
namespace {

/// The words of a JavaThread that the sampler reads. It has no TLAB.
struct FakeThread {
    uint64_t vtable, allocated_bytes, drawn_bytes;
    JNIEnv jni;
};

/// A sum of weights, with the variance that they show.
struct WeightSum {
    void add(double weight_bytes, double size_bytes) {
        bytes += weight_bytes;
        variance += weight_bytes * (weight_bytes - size_bytes);
    }
    void expect_near(double true_bytes) const {
        EXPECT_NEAR(bytes, true_bytes, kSigmas * std::sqrt(variance) + 1);
        EXPECT_LT(std::sqrt(variance), true_bytes / 20);
    }

    double bytes = 0, variance = 0;
};

std::atomic<jint> jvm_interval_bytes;

jvmtiError accept_event(jvmtiEnv*, jvmtiEventMode, jvmtiEvent, jthread, ...) { return JVMTI_ERROR_NONE; }

struct SamplerTest : HelperTest {
    static constexpr uint32_t kIntervalBytes = 4096;

    SamplerTest() {
        table.AddCapabilities = table.RelinquishCapabilities = [](auto...) { return JVMTI_ERROR_NONE; };
        table.SetEventNotificationMode = accept_event;
        table.SetHeapSamplingInterval = [](jvmtiEnv*, jint bytes) {
            jvm_interval_bytes.store(bytes, std::memory_order_relaxed);
            return JVMTI_ERROR_NONE;
        };
        jvmti = &environment;
        hotspot::layout.jni_offset = offsetof(FakeThread, jni);
        hotspot::layout.thread_counters.retired_bytes = offsetof(FakeThread, allocated_bytes);
        EXPECT_EQ(sampler.start(own, kIntervalBytes, 0), HS_OK);
    }

    /// Runs a thread under a sampler without faults, which takes its exponential numbers from `next_number`. Object
    /// `i` has the size `sizes[i % sizes.size()]`, and `on_event` gets that index and its weight.
    void run_thread(FakeThread& thread, Draw& draw, size_t objects, const std::vector<uint64_t>& sizes,
                    const std::function<double()>& next_number,
                    const std::function<void(size_t, const Sampler::Weight&)>& on_event) {
        const auto draw_next = [&] {
            const jint interval_bytes = jvm_interval_bytes.load(std::memory_order_relaxed);
            thread.drawn_bytes = static_cast<uint64_t>(next_number() * interval_bytes + 1);
            return thread.allocated_bytes + thread.drawn_bytes;
        };
        thread = {};
        uint64_t due_bytes = draw_next();
        sampler.thread_started(draw, JavaThread(&thread.jni));
        for (size_t i = 0; i < objects; i++) {
            const size_t site = i % sizes.size();
            if ((thread.allocated_bytes += sizes[site]) < due_bytes) continue;
            due_bytes = draw_next();
            on_event(site, sampler.weigh(draw, JavaThread(&thread.jni), 1, sizes[site]));
        }
    }

    jvmtiInterface_1_ table{};
    jvmtiEnv environment{&table};
    Sampler sampler{};
    Draw own{};
};

TEST(ChanceTest, AgreesWithTheMathLibrary) {
    for (int step = 0; step < 100; step++) {
        const double x = 1e-9 * std::pow(1.3, step);
        EXPECT_NEAR(chance_within(x) / -std::expm1(-x), 1, 1e-7) << x;
        if (x <= 1) {
            EXPECT_NEAR(exponential(x), -std::log(x), 1e-11) << x;
        }
    }
}

TEST_F(SamplerTest, WeightsAddUpForEachSizeOnEachThreadAndAfterThinning) {
    constexpr size_t kEach = 10'000;
    constexpr double kThinnedTo = 4 * kIntervalBytes;
    const std::vector<uint64_t> sizes = {1024, kIntervalBytes, 5 * kIntervalBytes};
    in_threads(3, [&](int seed) {
        std::mt19937_64 random(seed);
        FakeThread thread{};
        Draw draw{};
        WeightSum all[3], thinned[3];
        const auto next_number = [&] { return std::exponential_distribution()(random); };
        run_thread(thread, draw, 3 * kEach, sizes, next_number, [&](size_t site, const Sampler::Weight& weight) {
            const auto size = static_cast<double>(sizes[site]);
            all[site].add(weight.bytes, size);
            if (weight.priority_bytes >= kThinnedTo) thinned[site].add(std::max(weight.bytes, kThinnedTo), size);
            EXPECT_EQ(sampler.adapt(draw, JavaThread(&thread.jni), sizes[site], kIntervalBytes), 0);
        });
        for (size_t site = 0; site < sizes.size(); site++) {
            all[site].expect_near(static_cast<double>(kEach * sizes[site]));
            thinned[site].expect_near(static_cast<double>(kEach * sizes[site]));
        }
    });
}

TEST_F(SamplerTest, WeightsAddUpWhileEachNewThreadRepeatsTheSameDraws) {
    constexpr size_t kThreads = 5000;
    const std::vector<uint64_t> sizes(4, kIntervalBytes / 2);
    std::vector<FakeThread> addresses(256);
    const auto first_number = [](FakeThread& thread) { return Reseeding{}.first_draw(JavaThread(&thread.jni)); };
    FakeThread& thread = *std::ranges::min_element(
        addresses, {}, [&](FakeThread& candidate) { return std::abs(first_number(candidate) - 1); });
    WeightSum sums[4];
    for (size_t count = 0; count < kThreads; count++) {
        int draws = 0;
        const auto next_number = [&] { return draws++ == 0 ? first_number(thread) : 0.7; };
        run_thread(thread, own, sizes.size(), sizes, next_number, [&](size_t site, const Sampler::Weight& weight) {
            sums[site].add(weight.bytes, static_cast<double>(sizes[site]));
        });
        sampler.thread_ended();
    }
    for (const WeightSum& sum : sums) sum.expect_near(static_cast<double>(kThreads * sizes[0]));
}

TEST_F(SamplerTest, TheFirstEventOfAnOlderThreadStandsForItself) {
    FakeThread thread{.allocated_bytes = 1 << 30};
    EXPECT_EQ(sampler.weigh(own, JavaThread(&thread.jni), 1, 16).bytes, 16);
    EXPECT_NEAR(sampler.weigh(own, JavaThread(&thread.jni), 1, 16).bytes, kIntervalBytes + 8, 0.1);
}

TEST_F(SamplerTest, WithoutTheThreadsCountersEarlyEventsCarryABias) {
    hotspot::layout.thread_counters = {};
    FakeThread thread{};
    for (int event = 0; event < 10; event++) {
        sampler.weigh(own, JavaThread(&thread.jni), 1, 16);
        EXPECT_EQ(sampler.adapt(own, JavaThread(&thread.jni), 16, kIntervalBytes), event < 8 ? 250 : 0);
    }
}

TEST_F(SamplerTest, TheJvmGetsItsDefaultBackWhileOtherThreadsSetTheInterval) {
    in_threads(3, [&](int index) {
        FakeThread thread{};
        Draw draw{};
        for (int round = 0; round < 200; round++) {
            if (index == 0) {
                sampler.start(draw, kIntervalBytes, 0);
                std::this_thread::yield();
                sampler.stop(draw);
            } else {
                run_thread(
                    thread, draw, 4, {kIntervalBytes}, [] { return 1; }, [](auto...) {});
                sampler.thread_ended();
            }
        }
    });
    EXPECT_EQ(jvm_interval_bytes, HS_DEFAULT_INTERVAL_BYTES);
}

TEST(AdaptiveIntervalTest, IsFineOnlyWhileObjectsGoOutsideTheirTlabs) {
    constexpr uint64_t kTlabBytes = 256 << 10, kWeightBytes = 512 << 10;
    AdaptiveInterval interval{};
    const auto allocate = [&](int gib, uint64_t size_bytes) {
        for (int i = 0; i < gib * 2048; i++)
            interval.observe(interval.coarsest_bytes(), size_bytes, kWeightBytes, kTlabBytes);
        return interval.coarsest_bytes();
    };
    EXPECT_EQ(allocate(1, 64), kWeightBytes);
    // A quarter go outside. Of those, u / (e^u - 1) are missed: 7% at 16 KiB, and 0.3% at 8 KiB.
    EXPECT_EQ(allocate(2, 64 << 10), 8U << 10);
    EXPECT_EQ(allocate(3, 64), kWeightBytes);
}

}  // namespace
}  // namespace helper
