#include "analysis/profile.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdlib>
#include <span>
#include <utility>

#include "analysis/collection_log.h"
#include "analysis/cutoff.h"
#include "analysis/leaks.h"
#include "analysis/lifetimes.h"
#include "analysis/peak.h"
#include "analysis/timeline.h"
#include "util/error.h"

namespace heapsnoop::analysis {
namespace {

using events::kNotYetKnown;
using events::Space;

/// Keeps a crafted recording from choosing ids that collide. The map mixes the bits afterwards.
struct SaltedHash {
    size_t operator()(uint64_t key) const { return key * odd_salt; }
    uint64_t odd_salt = uint64_t{arc4random()} << 32 | arc4random() | 1;
};

/// A newer recording may hold others.
Space known_space(Space space) { return static_cast<size_t>(space) < kSpaces ? space : Space::kUnknown; }

Blindness blindness(uint64_t interval_bytes, uint64_t lost_bytes, const Profile& profile) {
    const Tally& allocated = profile.history().allocated;
    return {interval_bytes, allocated.samples() == 0 ? 0 : static_cast<double>(lost_bytes) / allocated.bytes(),
            profile.history().unseen_bytes(profile.begin_ns())};
}

/// A row is seldom in the cache, and waiting for it took most of a replay's time. So additions wait in a batch while
/// their rows are fetched.
class PendingAdditions {
public:
    void add(Tally& tally, const Weighted& sample) {
        __builtin_prefetch(&tally);
        __builtin_prefetch(reinterpret_cast<const char*>(&tally + 1) - 1);
        batch_[size_++] = {&tally, sample};
        if (size_ == batch_.size()) apply();
    }

    void apply() {
        for (const auto& [tally, sample] : std::span(batch_).first(size_)) tally->add(sample);
        size_ = 0;
    }

private:
    std::array<std::pair<Tally*, Weighted>, 64> batch_;
    size_t size_ = 0;
};

}  // namespace

class Profile::Fold final : public events::Sink {
public:
    Fold(Grouping grouping, Selection chosen, Details details)
        : grouper(std::move(grouping)), selection(std::move(chosen)), filter_(selection) {
        if (details.lifetimes) followers_.push_back(&lifetimes.emplace(selection.from_ns));
        if (details.collections) followers_.push_back(&collections.emplace(selection.from_ns));
        if (details.peak) followers_.push_back(&peak.emplace(selection.from_ns));
        if (details.leaks) followers_.push_back(&leaks.emplace(selection.from_ns));
        if (details.timeline) followers_.push_back(&timeline.emplace(selection.from_ns));
    }

    /// Samples wait in a batch while the rows of their stacks are looked up in memory.
    void accept(const events::Event& event) override {
        const auto* sample = std::get_if<events::Sample>(&event);
        if (sample == nullptr) return std::visit(settled(), event);
        __builtin_prefetch(&last_rows_[sample->stack]);
        waiting_[waiting_count_++] = *sample;
        if (waiting_count_ == waiting_.size()) settled();
    }

    /// With no sample waiting.
    Fold& settled() {
        for (const events::Sample& sample : std::span(waiting_).first(std::exchange(waiting_count_, 0)))
            (*this)(sample);
        return *this;
    }

    void operator()(const events::Text& text) {
        names.texts.push_back(text.value);
        grouper.define(text);
        filter_.define(text);
    }

    void operator()(const events::Frame& frame) {
        names.frames.push_back(frame);
        grouper.define(frame);
        filter_.define(frame, names);
    }

    void operator()(const events::Stack& stack) {
        names.stacks.push_back(stack);
        grouper.define(stack);
        filter_.define(stack);
        last_rows_.emplace_back();
    }

    void operator()(const events::Thread& thread) { names.threads.push_back(thread); }

    void operator()(const events::Sample& sample) {
        const Life life = life_of(sample);
        const Weighted weighted{life.size_bytes, std::max(sample.weight_bytes, life.size_bytes), sample.bias_percent};
        if (life.is_selected(selection.from_ns)) pending_.add(rows_[life.row].allocated, weighted);
        for (Follower* follower : followers_) follower->born(life, weighted, sample.in_tlab);
        history.add_sample(sample.time_ns, weighted);
        if (sample.live_weight_bytes != 0) watch(sample.id, life);
    }

    void operator()(const events::Start& start) {
        for (Follower* follower : followers_) follower->started(start);
        history.add(start);
    }

    void operator()(const events::PastCollection& past) {
        for (Follower* follower : followers_) follower->recalled(past.collection);
        history.add(past);
    }

    void operator()(const events::Departed& departed) {
        if (leaks) leaks->remember(life_of(departed.sample), departed.lifetime_ns);
    }

    void operator()(const events::Survivor& survivor) {
        if (survivor.sample.live_weight_bytes == 0) return;
        Life life = life_of(survivor.sample);
        life.space = known_space(survivor.space);
        life.old_since_ns = survivor.old_since_ns;
        life.is_promoted = survivor.is_promoted;
        if (life.old_since_ns == kNotYetKnown) promoted_.push_back(survivor.sample.id);
        for (Follower* follower : followers_) follower->carried(life);
        watch(survivor.sample.id, life);
    }

    void operator()(const events::Free& free) {
        const auto found = live.find(free.id);
        if (found == live.end()) return;
        const Life& life = found->second;
        if (life.is_selected(selection.from_ns)) pending_.add(rows_[life.row].freed, life.weighted());
        if (free.late) {
            for (Follower* follower : followers_) follower->freed_late(life);
        } else if (!followers_.empty()) {
            dead_.push_back(life);
        }
        live.erase(found);
    }

    void operator()(const events::Move& move) {
        const auto found = live.find(move.id);
        if (found == live.end()) return;
        Life& life = found->second;
        const Space from = std::exchange(life.space, known_space(move.to));
        if (is_young(from) && !is_young(life.space)) {
            life.old_since_ns = kNotYetKnown;
            promoted_.push_back(move.id);
        }
        if (!followers_.empty()) moved_.push_back({life, from});
    }

    void operator()(const events::Reweigh& reweigh) {
        const auto found = live.find(reweigh.id);
        if (found == live.end()) return;
        for (Follower* follower : followers_) follower->reweighed(found->second, reweigh.live_weight_bytes);
        found->second.weight_bytes = reweigh.live_weight_bytes;
        history.live_coarseness.add(found->second.weighted());
        if (reweigh.live_weight_bytes != 0) return;
        live.erase(found);
        ++history.evicted_samples;
    }

    void operator()(const events::Collection& collection) {
        for (const events::ObjectId id : promoted_) {
            const auto found = live.find(id);
            if (found == live.end()) continue;
            found->second.old_since_ns = collection.start_ns;
            found->second.is_promoted = !collection.forced && found->second.space == Space::kOld;
        }
        const Outcome outcome{history.numbered(collection), dead_, moved_};
        for (Follower* follower : followers_) follower->collected(outcome);
        promoted_.clear();
        dead_.clear();
        moved_.clear();
        history.add(collection);
    }

    void operator()(const events::Gauges& gauges) {
        for (Follower* follower : followers_) follower->measured(gauges);
        history.add(gauges);
    }

    void operator()(const auto& event) { history.add(event); }

    const std::vector<Row>& rows() {
        pending_.apply();
        return rows_;
    }

    Names names;
    History history;
    Grouper grouper;
    Selection selection;
    boost::unordered_flat_map<events::ObjectId, Life, SaltedHash> live;
    std::optional<Lifetimes> lifetimes;
    std::optional<CollectionLog> collections;
    std::optional<Peak> peak;
    std::optional<Leaks> leaks;
    std::optional<Timeline> timeline;

private:
    struct LastRow {
        events::TextId type = 0;  // 0 if there is none
        uint32_t row = 0;
    };

    Life life_of(const events::Sample& sample) {
        const Space space = known_space(sample.space);
        return {std::max<uint64_t>(sample.size_bytes, 1),
                sample.live_weight_bytes,
                sample.time_ns,
                sample.time_ns,
                row_of(sample),
                space,
                space,
                sample.bias_percent,
                false};
    }

    void watch(events::ObjectId id, const Life& life) {
        if (live.size() == kMaxLiveObjects) {
            throw Error("the recording has over {} live samples at once, which heapsnoop never writes; record anew",
                        kMaxLiveObjects);
        }
        history.live_coarseness.add(life.weighted());
        live.insert_or_assign(id, life);
    }

    /// A stack nearly always allocates the class that it did last time, which saves two cache misses.
    uint32_t row_of(const events::Sample& sample) {
        if (filter_.is_active() && !filter_.admits(sample, grouper.site_of(sample.stack), names)) return Life::kNoRow;
        const By by = grouper.grouping().by;
        if (by == By::kClass || by == By::kThread || sample.type == 0) return row_for(grouper.key_of(sample));
        LastRow& last = last_rows_[sample.stack];
        if (last.type != sample.type) last = {sample.type, row_for(grouper.key_of(sample))};
        return last.row;
    }

    uint32_t row_for(RowKey key) {
        const auto [entry, is_new] = row_indexes_.try_emplace(uint64_t{key.place} << 32 | key.type, rows_.size());
        if (is_new) {
            pending_.apply();  // the rows may move
            rows_.push_back({key});
        }
        return entry->second;
    }

    std::vector<Row> rows_;
    PendingAdditions pending_;
    std::vector<LastRow> last_rows_{LastRow{}};  // by stack
    boost::unordered_flat_map<uint64_t, uint32_t, SaltedHash> row_indexes_;
    std::array<events::Sample, 32> waiting_;
    size_t waiting_count_ = 0;
    Filter filter_;
    std::vector<Follower*> followers_;
    // Since the last Collection; the last two only for followers.
    std::vector<events::ObjectId> promoted_;
    std::vector<Life> dead_;
    std::vector<Moved> moved_;
};

Profile::Profile(Grouping grouping, Selection selection, Details details)
    : fold_(std::make_unique<Fold>(std::move(grouping), std::move(selection), details)) {
    if (fold_->selection.to_ns != kForever) cutoff_ = std::make_unique<Cutoff>(fold_->selection.to_ns, *fold_);
}

Profile::~Profile() = default;

void Profile::accept(const events::Event& event) { cutoff_ ? cutoff_->accept(event) : fold_->accept(event); }

const Names& Profile::names() const { return fold_->names; }

const History& Profile::history() const { return fold_->settled().history; }

const Grouper& Profile::grouper() const { return fold_->grouper; }

const std::vector<Profile::Row>& Profile::rows() const { return fold_->settled().rows(); }

void Profile::for_each_live(const std::function<void(const Life&, Evidence)>& visit) const {
    // The map's order differs between runs, and sums of doubles depend on their order.
    std::vector<std::pair<events::ObjectId, const Life*>> objects;
    objects.reserve(fold_->settled().live.size());
    for (const auto& [id, object] : fold_->live) objects.emplace_back(id, &object);
    std::ranges::sort(objects);
    for (const auto& [id, object] : objects) visit(*object, object->evidence(fold_->history));
}

const Selection& Profile::selection() const { return fold_->selection; }

uint64_t Profile::begin_ns() const { return std::max(selection().from_ns, history().start.segment_ns); }

uint64_t Profile::end_ns() const { return std::min(selection().to_ns, history().duration_ns); }

Blindness Profile::allocation_blindness() const {
    const History& past = history();
    return blindness(past.coarseness.interval_bytes(), past.quality.lost_bytes, *this);
}

Blindness Profile::live_blindness() const {
    const History& past = history();
    return blindness(std::max(past.coarseness.interval_bytes(), past.live_coarseness.interval_bytes()),
                     past.quality.lost_bytes + past.quality.lost_live_bytes, *this);
}

const Lifetimes& Profile::lifetimes() const { return fold_->settled().lifetimes.value(); }

const CollectionLog& Profile::collections() const { return fold_->settled().collections.value(); }

const Peak& Profile::peak() const { return fold_->settled().peak.value(); }

const Leaks& Profile::leaks() const { return fold_->settled().leaks.value(); }

const Timeline& Profile::timeline() const { return fold_->settled().timeline.value(); }

}  // namespace heapsnoop::analysis
