#include "capture/liveness_sync.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace heapsnoop::capture {
namespace {

/// Believes the stream as a report would: whatever is not freed when a collection confirms is alive.
struct Believer : events::Sink {
    std::set<events::ObjectId> alive;
    const std::set<events::ObjectId>* truth = nullptr;
    uint64_t confirmed_up_to = 0;

    void accept(const events::Event& event) override {
        if (const auto* free = std::get_if<events::Free>(&event)) {
            EXPECT_FALSE(truth->contains(free->id));
            alive.erase(free->id);
        }
        if (const auto* collection = std::get_if<events::Collection>(&event);
            collection && collection->old_horizon_ns != 0) {
            confirmed_up_to = collection->old_horizon_ns;
            for (const events::ObjectId id : alive) EXPECT_TRUE(id > confirmed_up_to || truth->contains(id));
        }
    }
};

/// A helper whose messages get lost. Each object is born at the time that is its id.
class LossyHelper {
public:
    explicit LossyHelper(unsigned seed) : random_(seed) { believer.truth = &truth; }

    void allocate() {
        truth.insert(++now_);
        believer.alive.insert(now_);
        liveness.born({.id = now_, .live_weight_bytes = 1024});
    }

    void collect() {
        std::erase_if(truth, [&](events::ObjectId id) {
            if (random_() % 3 != 0) return false;
            dead_.push_back(id);
            return true;
        });
        for (const events::ObjectId id : std::exchange(dead_, {})) send({.kind = HS_BATCH_FREE}, {{id, 1024}});
        if (const uint32_t sequence = sequence_++; arrives())
            liveness.collected(sequence, events::Collection{.old_horizon_ns = now_});
    }

    void resync() {
        send({.kind = HS_BATCH_RESYNC, .first = 1}, {});
        for (const events::ObjectId id : truth) send({.kind = HS_BATCH_RESYNC}, {{id, 1024}});
        send({.kind = HS_BATCH_RESYNC, .last = 1}, {});
    }

    uint64_t now() const { return now_; }

    unsigned loss_percent = 0;
    std::set<events::ObjectId> truth;
    Believer believer;
    LivenessSync liveness{believer};

private:
    bool arrives() { return random_() % 100 >= loss_percent; }
    void send(hs_batch_header header, const std::vector<hs_change>& changes) {
        header.sequence = sequence_++;
        if (arrives()) liveness.apply(header, changes);
    }

    std::mt19937 random_;
    std::vector<events::ObjectId> dead_;
    uint64_t now_ = 0;
    uint32_t sequence_ = 0;
};

TEST(LivenessSync, LostMessagesNeverConfirmADeadObjectAndAResyncRepairsThem) {
    for (unsigned seed = 0; seed < 200; seed++) {
        SCOPED_TRACE(seed);
        LossyHelper helper(seed);
        helper.loss_percent = 1 + seed % 20;
        for (int round = 0; round < 30; round++) {
            for (int i = 0; i < 5; i++) helper.allocate();
            helper.collect();
            if (round % 3 == 0 && helper.liveness.needs_resync()) helper.resync();
        }
        helper.loss_percent = 0;
        helper.collect();
        helper.resync();
        EXPECT_FALSE(helper.liveness.needs_resync());
        EXPECT_EQ(helper.believer.alive, helper.truth);
        EXPECT_EQ(helper.believer.confirmed_up_to, helper.now());
    }
}

}  // namespace
}  // namespace heapsnoop::capture
