#include "analysis/profile.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdlib>
#include <span>

#include "util/error.h"

namespace heapsnoop::analysis {
namespace {

using events::Space;

/// When an object left the young spaces, until the Collection that moved it says so.
constexpr uint64_t kNotYetKnown = UINT64_MAX;

struct LiveObject {
    uint64_t size_bytes;
    uint64_t weight_bytes;
    uint64_t born_ns;
    uint64_t old_since_ns;
    uint32_t row;
    Space space;
    uint8_t bias_percent;

    Weighted weighted() const { return {size_bytes, std::max(weight_bytes, size_bytes), bias_percent}; }
};

/// Keeps a crafted recording from choosing ids that collide. The map mixes the bits afterwards.
struct SaltedHash {
    size_t operator()(uint64_t key) const { return key * odd_salt; }
    uint64_t odd_salt = uint64_t{arc4random()} << 32 | arc4random() | 1;
};

bool is_young(Space space) { return space >= Space::kEden && space <= Space::kSurvivor1; }

Evidence evidence_for(const LiveObject& object, const History& history) {
    const bool is_examined = history.young_basis && object.born_ns <= history.young_basis->young_horizon_ns;
    if (is_young(object.space)) return is_examined ? Evidence::kConfirmed : Evidence::kUnexamined;
    if (history.old_basis && object.old_since_ns <= history.old_basis->old_horizon_ns) return Evidence::kConfirmed;
    return is_examined ? Evidence::kUnchecked : Evidence::kUnexamined;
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

class Profile::Fold {
public:
    explicit Fold(Grouping grouping) : grouper(std::move(grouping)) {}

    void operator()(const events::Text& text) {
        names.texts.push_back(text.value);
        grouper.define(text);
    }

    void operator()(const events::Frame& frame) {
        names.frames.push_back(frame);
        grouper.define(frame);
    }

    void operator()(const events::Stack& stack) {
        names.stacks.push_back(stack);
        grouper.define(stack);
        last_rows_.emplace_back();
    }

    void operator()(const events::Thread& thread) { names.threads.push_back(thread); }

    void operator()(const events::Sample& sample) {
        const uint64_t size_bytes = std::max<uint64_t>(sample.size_bytes, 1);
        const Weighted weighted{size_bytes, std::max(sample.weight_bytes, size_bytes), sample.bias_percent};
        const uint32_t row = row_of(sample);
        pending_.add(rows_[row].allocated, weighted);
        history.add_sample(sample.time_ns, weighted);
        if (sample.live_weight_bytes == 0) return;

        if (live.size() == kMaxLiveObjects) {
            throw Error("the recording has over {} live samples at once, which heapsnoop never writes; record anew",
                        kMaxLiveObjects);
        }
        live.insert_or_assign(sample.id, LiveObject{size_bytes, sample.live_weight_bytes, sample.time_ns,
                                                    sample.time_ns, row, sample.space, sample.bias_percent});
    }

    void operator()(const events::Free& free) {
        const auto found = live.find(free.id);
        if (found == live.end()) return;
        pending_.add(rows_[found->second.row].freed, found->second.weighted());
        live.erase(found);
    }

    void operator()(const events::Move& move) {
        const auto found = live.find(move.id);
        if (found == live.end()) return;
        LiveObject& object = found->second;
        if (is_young(object.space) && !is_young(move.to)) {
            object.old_since_ns = kNotYetKnown;
            promoted_.push_back(move.id);
        }
        object.space = move.to;
    }

    void operator()(const events::Reweigh& reweigh) {
        const auto found = live.find(reweigh.id);
        if (found == live.end()) return;
        found->second.weight_bytes = reweigh.live_weight_bytes;
        if (reweigh.live_weight_bytes != 0) return;
        live.erase(found);
        ++history.evicted_samples;
    }

    void operator()(const events::Collection& collection) {
        for (const events::ObjectId id : promoted_) {
            if (const auto found = live.find(id); found != live.end()) found->second.old_since_ns = collection.start_ns;
        }
        promoted_.clear();
        history.add(collection);
    }

    void operator()(const auto& event) { history.add(event); }

    const std::vector<Row>& rows() {
        pending_.apply();
        return rows_;
    }

    Names names;
    History history;
    Grouper grouper;
    boost::unordered_flat_map<events::ObjectId, LiveObject, SaltedHash> live;

private:
    struct LastRow {
        events::TextId type = 0;  // 0 if there is none
        uint32_t row = 0;
    };

    /// A stack nearly always allocates the class that it did last time, which saves two cache misses.
    uint32_t row_of(const events::Sample& sample) {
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
    std::vector<events::ObjectId> promoted_;  // since the last Collection
};

Profile::Profile(Grouping grouping) : fold_(std::make_unique<Fold>(std::move(grouping))) {}

Profile::~Profile() = default;

void Profile::accept(const events::Event& event) { std::visit(*fold_, event); }

const Names& Profile::names() const { return fold_->names; }

const History& Profile::history() const { return fold_->history; }

const Grouper& Profile::grouper() const { return fold_->grouper; }

const std::vector<Profile::Row>& Profile::rows() const { return fold_->rows(); }

void Profile::for_each_live(const std::function<void(size_t, const Weighted&, Evidence)>& visit) const {
    // The map's order differs between runs, and sums of doubles depend on their order.
    std::vector<std::pair<events::ObjectId, const LiveObject*>> objects;
    objects.reserve(fold_->live.size());
    for (const auto& [id, object] : fold_->live) objects.emplace_back(id, &object);
    std::ranges::sort(objects);
    for (const auto& [id, object] : objects) {
        visit(object->row, object->weighted(), evidence_for(*object, fold_->history));
    }
}

}  // namespace heapsnoop::analysis
