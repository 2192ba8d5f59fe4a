// A stream that is rotated any number of times must end with the live objects of one that never was.
#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <random>
#include <set>

#include "../recording/files.h"
#include "analysis/report.h"
#include "analysis/views/leaks.h"
#include "analysis/views/lifetimes.h"
#include "analysis/views/timeline.h"
#include "capture/translator.h"
#include "tests/unit/analysis/all_details.h"
#include "util/error.h"

namespace heapsnoop::capture {
namespace {

using analysis::Profile;
using recording::Events;

constexpr uint64_t kMiB = 1 << 20;
constexpr uint64_t kMillisecond = 1'000'000;

/// A translator, and the events of its present segment.
struct Consumer : events::Sink {
    Consumer() {
        translator.clock().start_at(0, 0);
        accept(events::Start{.interval_bytes = kMiB});
    }
    void accept(const events::Event& event) override { events.push_back(event); }

    void rotate(uint64_t now_ns) {
        events = {events::Start{.interval_bytes = kMiB, .segment_ns = now_ns}};
        translator.begin_segment();
    }

    /// By way of a file, whose reader refuses undefined ids.
    std::unique_ptr<Profile> profile(analysis::Selection selection = {}) const {
        auto profile = std::make_unique<Profile>(analysis::Grouping{analysis::By::kStack}, std::move(selection),
                                                 analysis::all_details());
        for (const auto& event : recording::read_all(recording::write_all(events).bytes)) profile->accept(event);
        return profile;
    }

    Events events;
    Translator translator{*this, {}, {}};
};

/// Sends the records of a JVM to consumers. Like a program that has not seen a new salt yet, it sends a stack once.
class Jvm {
public:
    void allocate(uint64_t site, uint64_t dies_ns) {
        if (known_.insert(site).second) define(site);
        hs_sample_record record{.type_id = site, .thread_name_id = site, .stack_id = site};
        record.object = {++last_id_, now_ns, 1024, kMiB, kMiB, site % 3, 0, HS_SPACE_EDEN};
        send(HS_RECORD_SAMPLE, &record, sizeof record);
        objects_[last_id_] = {dies_ns};
    }

    /// `midway` runs between the changes and the collection that they belong to.
    void collect(
        bool is_full, const std::function<void()>& midway = [] {}) {
        std::erase_if(objects_, [&](auto& entry) {
            auto& [id, object] = entry;
            const bool is_old = object.age >= 2;
            const bool is_freed = object.dies_ns <= now_ns && (is_full || !is_old);
            if (is_freed) change(HS_BATCH_FREE, id, 0, 0);
            if (!is_freed && !is_old)
                change(HS_BATCH_MOVE, id, kMiB, ++object.age == 2 ? HS_SPACE_OLD : HS_SPACE_SURVIVOR);
            return is_freed;
        });
        midway();
        const hs_gc_record record{.gc = {sequence_++, static_cast<uint16_t>(is_full ? HS_GC_FULL : HS_GC_YOUNG), 0,
                                         now_ns, 1000, now_ns, is_full ? now_ns : 0, "Because",
                                         (1 + objects_.size()) * kMiB}};
        send(HS_RECORD_GC, &record, sizeof record);
    }

    void reweigh(uint64_t pick, uint64_t weight_bytes) {
        change(HS_BATCH_REWEIGH, 1 + pick % (last_id_ + 1), weight_bytes, 0);
    }

    void resync() {
        change(HS_BATCH_RESYNC, 0, 0, 0, {.first = 1});
        for (const auto& [id, object] : objects_) {
            change(HS_BATCH_RESYNC, id, kMiB,
                   object.age == 0   ? HS_SPACE_EDEN
                   : object.age == 1 ? HS_SPACE_SURVIVOR
                                     : HS_SPACE_OLD);
        }
        change(HS_BATCH_RESYNC, 0, 0, 0, {.last = 1});
    }

    uint32_t sequence() const { return sequence_; }

    std::vector<Consumer*> consumers;
    uint64_t now_ns = kMillisecond;

private:
    struct Object {
        uint64_t dies_ns;
        mutable int age = 0;
    };

    void send(hs_record_kind kind, const void* record, size_t size) {
        for (Consumer* consumer : consumers)
            consumer->translator.read(kind, {static_cast<const std::byte*>(record), size});
    }

    void send_text(hs_record_kind kind, uint64_t key, const std::string& text) {
        hs_text_record record{.key = key};
        send(kind, &record, offsetof(hs_text_record, bytes) + text.copy(record.bytes, sizeof record.bytes));
    }

    void define(uint64_t site) {
        using namespace std::string_literals;
        send_text(HS_RECORD_TEXT, site, fmt::format("Lapp/Type{};", site));
        send_text(HS_RECORD_FRAME, site, fmt::format("Lapp/Site{};", site) + "\0run\0Site.java\0007"s);
        send_text(HS_RECORD_FRAME, 0, "Lapp/Main;\0main\0Main.java\0001"s);
        const hs_stack_record record{.id = site, .flags = HS_STACK_JVMTI, .frames = {{site, 0}, {0, 0}}};
        send(HS_RECORD_STACK, &record, offsetof(hs_stack_record, frames) + 2 * sizeof(hs_frame));
    }

    void change(hs_batch_kind kind, uint64_t id, uint64_t weight_bytes, uint8_t space, hs_batch_header header = {}) {
        hs_batch_record record{.batch = {{sequence_++, static_cast<uint16_t>(kind), 1, header.first, header.last}}};
        record.batch.changes[0] = {id, weight_bytes, 0, space};
        send(HS_RECORD_BATCH, &record, sizeof record);
    }

    std::set<uint64_t> known_;
    std::map<uint64_t, Object> objects_;
    uint64_t last_id_ = 0;
    uint32_t sequence_ = 0;
};

std::string name_of(const Profile& profile, uint32_t row) {
    const analysis::Names& names = profile.names();
    const analysis::RowKey key = profile.rows()[row].key;
    std::string name;
    for (const events::FrameId id : names.frames_of(key.place))
        name += fmt::format("{}.{}:{};", names.texts[names.frames[id].type], names.texts[names.frames[id].method],
                            names.frames[id].line);
    return name + names.texts[key.type];
}

std::vector<std::string> live_objects(const Profile& profile) {
    std::vector<std::string> objects;
    profile.for_each_live([&](const analysis::TrackedObject& life, analysis::Evidence evidence) {
        objects.push_back(fmt::format("{} {} {} {} {} {} {} {} {}", name_of(profile, life.row), life.size_bytes,
                                      life.weight_bytes, life.born_ns, life.old_since_ns, static_cast<int>(life.space),
                                      static_cast<int>(life.birth_space), life.is_promoted,
                                      static_cast<int>(evidence)));
    });
    return objects;
}

std::vector<std::string> proved_leaks(const Profile& profile) {
    std::vector<std::string> names;
    for (const analysis::Leak& leak : profile.kept<analysis::Leaks>().find(profile).rows) {
        if (leak.doubt == analysis::Doubt::kNone) names.push_back(name_of(profile, leak.row));
    }
    return names;
}

TEST(Segments, KeepEveryLiveObjectWithItsNamesAndEvidence) {
    for (uint64_t seed = 1; seed <= 30; ++seed) {
        std::mt19937_64 random(seed);
        Consumer whole, rotated;
        Jvm jvm;
        jvm.consumers = {&whole, &rotated};
        const auto maybe_rotate = [&] {
            if (random() % (4 * seed) == 0) rotated.rotate(jvm.now_ns);
        };
        for (int step = 0; step < 1500; ++step, jvm.now_ns += kMillisecond) {
            jvm.allocate(1 + random() % 40, jvm.now_ns + (kMillisecond << random() % 13));
            // The last full collection is sometimes further back than the ages go.
            if (random() % 3 == 0) jvm.collect(step < 50 * static_cast<int>(seed) && random() % 20 == 0, maybe_rotate);
            if (random() % 10 == 0) jvm.reweigh(random(), random() % 4 * kMiB);
            maybe_rotate();
        }
        const auto expected = whole.profile(), found = rotated.profile();
        ASSERT_GT(found->history().start.segment_ns, 0U);
        ASSERT_GT(live_objects(*expected).size(), 100U);
        ASSERT_EQ(live_objects(*found), live_objects(*expected)) << "seed " << seed;
        EXPECT_EQ(found->history().young_basis->number, expected->history().young_basis->number);
        EXPECT_EQ(found->names().texts[found->history().young_basis->cause], "Because");
        EXPECT_EQ(rotated.translator.quality().failed_stacks, 0U);
    }
}

TEST(Segments, CountOnlyTheirOwnAllocationsAndKnowEarlierAges) {
    Consumer consumer;
    Jvm jvm;
    jvm.consumers = {&consumer};
    jvm.allocate(1, 1000 * kMillisecond);
    for (int gc = 0; gc < 5; ++gc) jvm.now_ns += kMillisecond, jvm.collect(false);
    consumer.rotate(jvm.now_ns = 2000 * kMillisecond);
    jvm.allocate(2, UINT64_MAX);
    jvm.collect(true);

    const auto profile = consumer.profile();
    const auto bytes = [&](analysis::View view) {
        return analysis::Report(*profile, view, analysis::Measure::kBytes).total.bytes.estimate;
    };
    EXPECT_EQ(bytes(analysis::View::kAlloc), kMiB);
    EXPECT_EQ(bytes(analysis::View::kGarbage), kMiB);
    EXPECT_EQ(profile->history().collections, 1U);
    EXPECT_EQ(profile->history().young_basis->number, 6U);
    EXPECT_EQ(analysis::LifetimeTable(*profile).total().parts.age_at_death[5], kMiB);
    EXPECT_EQ(profile->kept<analysis::Timeline>().carried_bytes(), kMiB);
    EXPECT_EQ(profile->kept<analysis::Timeline>().slots().size(), 1U);
    EXPECT_THROW(consumer.profile({.to_ns = 1000 * kMillisecond}), UsageError);
}

TEST(Segments, KeepOnlyTheNamesThatTheyNeed) {
    Consumer consumer;
    Jvm jvm;
    jvm.consumers = {&consumer};
    jvm.now_ns = 1000 * kMillisecond;
    for (uint64_t site = 1; site <= 1000; ++site) jvm.allocate(site, site == 7 ? UINT64_MAX : 0);
    jvm.collect(false);
    consumer.rotate(jvm.now_ns);
    const auto profile = consumer.profile();
    EXPECT_EQ(profile->names().stacks.size(), 1 + 2U);
    EXPECT_EQ(profile->names().threads.size(), 1 + 1U);
    EXPECT_EQ(name_of(*profile, 0), "app.Main.main:1;app.Site7.run:7;app.Type7");
}

/// The last segment is too short to show the caches' turnover, and the busy one's dead overflow the checkpoint.
TEST(Segments, TellAnOldLeakFromCachesThatExpire) {
    for (uint64_t seed = 1; seed <= 10; ++seed) {
        std::mt19937_64 random(seed);
        Consumer whole, rotated;
        Jvm jvm;
        jvm.consumers = {&whole, &rotated};
        for (int step = 1; step <= 10'000; ++step, jvm.now_ns += kMillisecond) {
            if (random() % 30 == 0) jvm.allocate(1, UINT64_MAX);
            if (random() % 40 == 0) jvm.allocate(2, jvm.now_ns + 4000 * kMillisecond);
            jvm.allocate(3, jvm.now_ns + 2000 * kMillisecond);
            if (step % 50 == 0) jvm.collect(true);
            if (step % 500 == 490) rotated.rotate(jvm.now_ns);
        }
        const std::vector<std::string> leak{"app.Main.main:1;app.Site1.run:7;app.Type1"};
        EXPECT_EQ(proved_leaks(*whole.profile()), leak) << "seed " << seed;
        EXPECT_EQ(proved_leaks(*rotated.profile()), leak) << "seed " << seed;
        const size_t departed =
            std::ranges::count(rotated.events, events::Event(events::Departed{}).index(), &events::Event::index);
        EXPECT_LE(departed, events::LongLivedDead::kMaxObjects);
    }
}

TEST(Segments, KeepMemoryOutsideTheHeapAndItsLifetimes) {
    JoinedRecording joined;
    for (const events::ObjectId id : {1, 2}) {
        joined.accept(
            events::Sample{.id = id, .time_ns = 100, .live_weight_bytes = kMiB, .memory = events::Memory::kMmap});
    }
    joined.accept(events::OffHeapFree{1, 700});
    Consumer consumer;
    std::get<events::Start>(consumer.events.at(0)).off_heap_interval_bytes = kMiB;
    consumer.translator.join(joined);
    EXPECT_EQ(std::get<events::Departed>(consumer.events.at(1)).lifetime_ns, 600U);

    // A block is confirmed once the cleaners of a collection have had their time.
    constexpr uint64_t kFreedNs = 900 * kMillisecond;
    consumer.accept(events::Collection{.start_ns = 800, .young_horizon_ns = 800, .old_horizon_ns = 800});
    consumer.accept(events::OffHeapTotal{kFreedNs / 2, 2 * kMiB});
    consumer.accept(events::OffHeapFree{2, kFreedNs});
    consumer.accept(events::OffHeapTotal{kFreedNs, kMiB});
    const auto bytes_until = [&](uint64_t to_ns) {
        const auto profile = consumer.profile({.to_ns = to_ns, .off_heap = true});
        uint64_t confirmed_bytes = 0;
        profile->for_each_live([&](const analysis::TrackedObject& object, events::Evidence evidence) {
            if (evidence == events::Evidence::kConfirmed) confirmed_bytes += object.weight_bytes;
        });
        return confirmed_bytes;
    };
    EXPECT_EQ(bytes_until(kFreedNs - 1), kMiB);
    EXPECT_EQ(bytes_until(kFreedNs), 0U);
}

TEST(Segments, AJoinerFollowsTheObjectsOfAnotherAcrossAGap) {
    Consumer daemon, joiner;
    Jvm jvm;
    jvm.consumers = {&daemon};
    for (uint64_t i = 0; i < 300; ++i) jvm.allocate(1 + i % 5, i % 3 * 10 * kMillisecond + i % 2 * 1000 * kMillisecond);
    jvm.collect(false);
    JoinedRecording joined;
    for (const auto& event : daemon.events) joined.accept(event);

    jvm.now_ns += 10 * kMillisecond;
    jvm.collect(true);
    joiner.translator.liveness().start_at(jvm.sequence());
    joiner.translator.join(joined);
    jvm.consumers.push_back(&joiner);
    jvm.now_ns += 10 * kMillisecond;
    jvm.collect(true);
    EXPECT_FALSE(joiner.profile()->history().old_basis) << "it cannot know yet what died in the gap";
    jvm.resync();

    EXPECT_EQ(analysis::Report(*joiner.profile(), analysis::View::kLive, analysis::Measure::kBytes).confirmed.samples,
              150U);
    EXPECT_EQ(joiner.profile()->history().allocated.samples(), 0U);
}

}  // namespace
}  // namespace heapsnoop::capture
