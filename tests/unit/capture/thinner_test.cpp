// A thinned stream must tell what the samples would have, wherever it is cut.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "../recording/files.h"
#include "analysis/views/lifetimes.h"
#include "analysis/views/timeline.h"
#include "capture/liveness_sync.h"
#include "capture/used_names.h"
#include "tests/unit/analysis/all_details.h"

namespace heapsnoop::capture::thinning {
namespace {

constexpr uint64_t kFineBytes = 1 << 19, kCoarseBytes = 16 * kFineBytes;
constexpr uint64_t kMs = 1'000'000, kStepNs = 50 * kMs, kNever = UINT64_MAX / 2;

/// A JVM that collects four times a second, and the present file of a daemon that thins its samples.
class ThinnedJvm : private events::Sink {
public:
    ThinnedJvm(uint64_t seed, double refinements_per_second) : random_(seed) {
        sync_.thinner().set_interval(kCoarseBytes);
        sync_.thinner().set_refinements_per_second(refinements_per_second);
        begin_file();
        accept(events::Gauges{});
    }

    /// Each `line` is another stack.
    void allocate(const std::string& site, int count, uint64_t lifetime_ns, uint32_t line = 1) {
        for (; count > 0; --count) {
            const auto priority_bytes = static_cast<uint64_t>(kFineBytes / (1 - uniform_(random_)));
            const events::FrameId frame = dictionary_.frame("App", "run", "App.java", line);
            const events::Sample sample{.id = ++last_id_,
                                        .time_ns = now_ns_,
                                        .size_bytes = 1024,
                                        .weight_bytes = kFineBytes,
                                        .live_weight_bytes = priority_bytes >= watch_bytes_ ? watch_bytes_ : 0,
                                        .type = dictionary_.text(site),
                                        .stack = dictionary_.stack({&frame, 1}),
                                        .space = events::Space::kEden};
            if (sample.live_weight_bytes != 0 && sync_.born(sample))
                objects_[sample.id] = {now_ns_ + lifetime_ns, priority_bytes};
            sync_.thinner().pass(sample, priority_bytes);
        }
    }

    void set_interval(uint32_t bytes) { sync_.thinner().set_interval(bytes); }

    void step() {
        now_ns_ += kStepNs;
        if (now_ns_ % (250 * kMs) == 0) collect();
        if (now_ns_ % (1000 * kMs) != 0) return;
        sync_.thinner().refine(now_ns_);
        accept(events::Gauges{.time_ns = now_ns_});
    }

    /// As the helper does when its watched set is full.
    void double_watch_threshold() {
        watch_bytes_ *= 2;
        std::erase_if(objects_, [&](const auto& entry) {
            const bool stays = entry.second.priority_bytes >= watch_bytes_;
            change(HS_BATCH_REWEIGH, {entry.first, stays ? watch_bytes_ : 0});
            return !stays;
        });
    }

    void renew_names() {
        struct : events::Sink {
            void accept(const events::Event& /*event*/) override {}
        } nowhere;
        used_->restart_input();
        carry_over(nowhere);
    }

    void rotate() {
        begin_file();
        carry_over(*this);
        accept(events::Gauges{.time_ns = now_ns_});
    }

    void finish() { sync_.finish(); }

    template <typename Event>
    size_t count() const {
        return std::ranges::count_if(file_.events, [](const auto& one) { return std::holds_alternative<Event>(one); });
    }

    /// By way of a file, whose reader refuses undefined ids.
    std::unique_ptr<analysis::Profile> profile(analysis::Selection selection = {}) const {
        auto profile =
            std::make_unique<analysis::Profile>(analysis::Grouping{}, std::move(selection), analysis::all_details());
        for (const auto& event : recording::read_all(recording::write_all(file_.events).bytes)) profile->accept(event);
        return profile;
    }

private:
    struct Object {
        uint64_t dies_ns, priority_bytes;
        bool is_old = false;
    };
    struct File : events::Sink {
        void accept(const events::Event& event) override { events.push_back(event); }
        recording::Events events;
    };

    void accept(const events::Event& event) override { used_->accept(event); }

    void begin_file() {
        file_.events.clear();
        used_.emplace(file_);
        accept(events::Start{.interval_bytes = kFineBytes, .segment_ns = now_ns_});
    }

    void carry_over(events::Sink& checkpoint) {
        const events::Names names = dictionary_.renew();
        IdRemapper remapper(names, dictionary_);
        sync_.carry_over(remapper, checkpoint);
    }

    void change(hs_batch_kind kind, const hs_change& one) {
        sync_.apply({sequence_++, static_cast<uint16_t>(kind), 1}, {&one, 1});
    }

    void collect() {
        std::erase_if(objects_, [&](const auto& entry) {
            if (entry.second.dies_ns < now_ns_) change(HS_BATCH_FREE, {entry.first});
            return entry.second.dies_ns < now_ns_;
        });
        for (auto& [id, object] : objects_) {
            if (!std::exchange(object.is_old, true)) change(HS_BATCH_MOVE, {id, watch_bytes_, 0, HS_SPACE_OLD});
        }
        sync_.collected(sequence_++, events::Collection{.cause = dictionary_.text("Because"),
                                                        .start_ns = now_ns_,
                                                        .young_horizon_ns = now_ns_,
                                                        .old_horizon_ns = now_ns_});
    }

    std::mt19937_64 random_;
    std::uniform_real_distribution<double> uniform_;
    File file_;
    std::optional<UsedNames> used_;
    Dictionary dictionary_{*this};
    LivenessSync sync_{*this};
    std::map<uint64_t, Object> objects_;
    uint64_t now_ns_ = 0, last_id_ = 0, watch_bytes_ = kFineBytes;
    uint32_t sequence_ = 0;
};

analysis::Estimate amount(const analysis::Profile& profile, const analysis::View& view, const std::string& site) {
    analysis::Estimate found;
    for (const auto& row : analysis::Report(profile, view, analysis::Measure::kBytes).rows) {
        if (profile.names().texts[row.key.type] == site) found = row.estimate;
    }
    return found;
}

/// Estimates of one truth, counted in fine samples.
struct Trials {
    void add(double bytes, double truth_samples) {
        const double error = bytes / kFineBytes - truth_samples;
        ++count, sum += error, squares += error * error;
    }
    void add(const analysis::Estimate& estimate, uint64_t truth_samples) {
        add(static_cast<double>(estimate.bytes.estimate), static_cast<double>(truth_samples));
        misses += truth_samples * kFineBytes < estimate.bytes.low || truth_samples * kFineBytes > estimate.bytes.high;
    }
    double count = 0, sum = 0, squares = 0, misses = 0;
};

TEST(Thinner, LeavesEveryViewUnbiasedAndItsIntervalsRight) {
    using analysis::View;
    constexpr double kSigmas = 4.5;
    std::map<std::string, Trials> trials;
    for (uint64_t seed = 1; seed <= 100; ++seed) {
        // Too few refinements for all, so that refined and coarse objects live and die side by side.
        ThinnedJvm jvm(seed, 60);
        for (int step = 0; step < 120; ++step) {
            jvm.allocate("garbage", 8, 0);
            jvm.allocate("cache", 5, 2990 * kMs, 2);
            jvm.allocate("leak", 1, kNever, 3);
            if (step == 70) jvm.double_watch_threshold();
            if (step == 50 || step == 90) jvm.renew_names();
            jvm.step();
        }
        const auto whole = jvm.profile(), cut = jvm.profile({.to_ns = 2500 * kMs});
        trials["allocated garbage"].add(amount(*whole, View::kAlloc, "garbage"), 960);
        trials["allocated cache"].add(amount(*whole, View::kAlloc, "cache"), 600);
        trials["dead garbage"].add(amount(*whole, View::kGarbage, "garbage"), 960);
        trials["dead cache"].add(amount(*whole, View::kGarbage, "cache"), 305);
        trials["live cache"].add(amount(*whole, View::kLive, "cache"), 295);
        trials["live leak"].add(amount(*whole, View::kLive, "leak"), 120);
        trials["live cache, cut"].add(amount(*cut, View::kLive, "cache"), 255);

        const analysis::Lifetimes::Row lives = analysis::LifetimeTable(*whole).total().parts;
        trials["died young"].add(lives.died_young.bytes(), 960);
        trials["promoted"].add(lives.promoted.bytes(), 720);
        trials["lived 2 to 5 s"].add(lives.lifetime[11], 305);
        double charted_bytes = 0;
        for (const auto& slot : whole->kept<analysis::Timeline>().slots()) charted_bytes += slot.net_bytes;
        trials["charted"].add(charted_bytes, 415);
        ASSERT_EQ(whole->kept<analysis::Timeline>().carried_bytes(), 0);

        jvm.rotate();
        trials["live cache, next file"].add(amount(*jvm.profile(), View::kLive, "cache"), 295);
    }
    for (const auto& [name, one] : trials) {
        EXPECT_LE(std::abs(one.sum), kSigmas * std::sqrt(one.squares)) << name;
        EXPECT_LE(one.misses, 0.05 * one.count + kSigmas * std::sqrt(0.05 * 0.95 * one.count)) << name;
    }
}

TEST(Thinner, KeepsASmallLeakWholeBesideABusyCacheAndAcrossFiles) {
    ThinnedJvm jvm(1, 10);
    for (int step = 1; step <= 440; ++step) {
        jvm.allocate("cache", 5, 15'000 * kMs, 2);
        if (step % 10 == 0 && step <= 400) jvm.allocate("leak", 1, kNever);
        if (step == 205) jvm.rotate();
        jvm.step();
    }
    const analysis::Estimate leak = amount(*jvm.profile(), analysis::View::kLive, "leak");
    EXPECT_EQ(leak.samples, 40U);
    EXPECT_EQ(leak.bytes.estimate, 40 * kFineBytes);
}

TEST(Thinner, WritesOnlyTheRateAndTheNamesThatItUses) {
    constexpr double kPassing = 4000.0 * kFineBytes / kCoarseBytes;
    ThinnedJvm jvm(1, 10);
    for (uint32_t sample = 1; sample <= 4000; ++sample) {
        jvm.allocate("cache", 1, 3000 * kMs, sample);
        if (sample % 20 == 0) jvm.step();
    }
    const size_t samples = jvm.count<events::Sample>(), survivors = jvm.count<events::Survivor>();
    EXPECT_NEAR(static_cast<double>(samples), kPassing, 4.5 * std::sqrt(kPassing));
    // All survive their first collection, which takes one in eight.
    EXPECT_LE(static_cast<double>(survivors + jvm.count<events::Reweigh>()), 100 + 500 + 4.5 * std::sqrt(500));
    EXPECT_EQ(jvm.count<events::Stack>(), samples + survivors);
    EXPECT_EQ(jvm.count<events::Frame>(), samples + survivors);
}

TEST(Thinner, LeavesNoBurstOfSurvivorsToAFewCoarseSamples) {
    constexpr double kSurvivors = 4000, kOneIn = 8;
    ThinnedJvm jvm(1, 1);
    jvm.set_interval(1 << 30);
    jvm.allocate("leak", kSurvivors, kNever);
    for (int step = 0; step < 5; ++step) jvm.step();
    const analysis::Estimate leak = amount(*jvm.profile(), analysis::View::kLive, "leak");
    EXPECT_NEAR(static_cast<double>(leak.bytes.estimate) / kFineBytes, kSurvivors,
                4.5 * std::sqrt(kSurvivors * 2 * kOneIn));
    EXPECT_GT(leak.samples, 100U);
}

TEST(Thinner, RefinesAllSurvivorsWhenTheTracingEnds) {
    ThinnedJvm jvm(1, 1);
    jvm.allocate("leak", 500, kNever);
    for (int step = 0; step < 5; ++step) jvm.step();
    jvm.finish();
    const analysis::Estimate leak = amount(*jvm.profile(), analysis::View::kLive, "leak");
    EXPECT_EQ(leak.samples, 500U);
    EXPECT_EQ(leak.bytes.estimate, 500 * kFineBytes);
}

}  // namespace
}  // namespace heapsnoop::capture::thinning
