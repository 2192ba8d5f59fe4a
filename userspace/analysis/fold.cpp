#include "analysis/fold.h"

#include <utility>

#include "util/error.h"

namespace heapsnoop::analysis {
namespace {

[[noreturn, gnu::noinline]] void refuse_more_objects() {
    throw Error("the recording has over {} live samples at once, which heapsnoop never writes; record anew",
                Profile::kMaxLiveObjects);
}

}  // namespace

GroupingState::GroupingState(Grouping grouping, uint64_t from_ns, Details details) : table(std::move(grouping)) {
    if (details.lifetimes) followers.push_back(&lifetimes.emplace(from_ns));
    if (details.collections) followers.push_back(&collections.emplace(from_ns, details.collection_depth));
    if (details.peak) followers.push_back(&peak.emplace(from_ns));
    if (details.leaks) followers.push_back(&leaks.emplace(from_ns));
    if (details.timeline) followers.push_back(&timeline.emplace(from_ns));
}

Fold::Fold(Grouping grouping, Selection chosen, Details details)
    : selection(std::move(chosen)), main(std::move(grouping), selection.from_ns, details), filter_(selection) {}

GroupingState& Fold::add_sites(Details details) {
    return sites_.emplace(Grouping{By::kSite, main.table.grouper.grouping().app_packages}, selection.from_ns, details);
}

/// Gives the news to the main level's followers, and to those of the sites once its lives have their rows there.
void Fold::tell(const auto& news, const auto& move_to_sites) {
    for (ViewAccumulator* follower : main.followers) news(*follower);
    if (!sites_) return;
    find_sites_of_new_rows();
    move_to_sites();
    for (ViewAccumulator* follower : sites_->followers) news(*follower);
}

void Fold::tell_about(TrackedObject life, const auto& news) {
    tell([&](ViewAccumulator& follower) { news(follower, life); }, [&] { move_to_site(life); });
}

void Fold::find_sites_of_new_rows() {
    while (site_rows_.size() < main.table.rows.size()) {
        const RowKey key = main.table.rows[site_rows_.size()].key;
        site_rows_.push_back(sites_->table.index_of(RowKey{main.table.grouper.site_of(key.place), key.type}));
    }
}

const std::vector<Profile::Row>& Fold::rows_of(const GroupingState& level) {
    if (&level == &main || std::exchange(are_sites_summed_, true)) return level.table.rows;
    std::vector<Profile::Row>& sites = sites_->table.rows;
    for (Profile::Row& site : sites) site = {site.key};
    for (size_t index = 0; index < site_rows_.size(); ++index) {
        sites[site_rows_[index]].allocated += main.table.rows[index].allocated;
        sites[site_rows_[index]].freed += main.table.rows[index].freed;
        sites[site_rows_[index]].earliness += main.table.rows[index].earliness;
    }
    return sites;
}

const std::vector<const TrackedObject*>& Fold::live_objects() {
    if (!live_objects_.empty()) return live_objects_;
    live_objects_.reserve(tracker_.size());
    for (const auto& [id, life] : tracker_.sorted_by_id()) live_objects_.push_back(life);
    return live_objects_;
}

inline void Fold::forget_results() {
    are_sites_summed_ = false;
    live_objects_.clear();
}

inline uint32_t Fold::row_of(const events::Sample& sample) {
    const bool is_admitted =
        !filter_.is_active() || filter_.admits(sample, main.table.grouper.site_of(sample.stack), names);
    return is_admitted ? main.table.index_of(sample) : TrackedObject::kNoRow;
}

inline void Fold::count_if_early(events::ThreadId thread, const TrackedObject& life) {
    constexpr uint8_t kEarlySamples = 32;
    uint8_t& samples = early_samples_[thread];
    if (samples == kEarlySamples) return;
    const double earliness = 1.0 / ++samples;
    history.earliness += earliness;
    if (life.row != TrackedObject::kNoRow) main.table.rows[life.row].earliness += earliness;
}

inline void Fold::watch(events::ObjectId id, const TrackedObject& life) {
    if (tracker_.size() == Profile::kMaxLiveObjects) refuse_more_objects();
    history.live_coarseness.add(life.weighted());
    tracker_.watch(id, life);
}

void Fold::accept(const events::Event& event) {
    forget_results();
    std::visit([this](const auto& alternative) { add(alternative); }, event);
}

/// Waiting for rows to reach the cache would take most of the time, so one pass asks for them and the next adds.
void Fold::accept_samples(std::span<const events::Sample> samples) {
    forget_results();
    if (samples.size() > 1) main.table.expect(samples, names);
    if (births_.size() < samples.size()) births_.resize(samples.size());
    const auto births = std::span(births_).first(samples.size());
    for (size_t index = 0; index < samples.size(); ++index) {
        Birth& birth = births[index];
        birth.life.set_from(samples[index]);
        birth.life.row = row_of(samples[index]);
        birth.weight_bytes = std::max(samples[index].weight_bytes, birth.life.size_bytes);
        birth.in_tlab = samples[index].in_tlab;
        if (birth.life.row != TrackedObject::kNoRow) main.table.rows[birth.life.row].allocated.prefetch();
    }
    for (size_t index = 0; index < samples.size(); ++index) {
        const TrackedObject& life = births[index].life;
        const Weighted sample = births[index].weighted();
        history.add_sample(life.born_ns, sample, births[index].in_tlab);
        history.cuts.add(samples[index]);
        if (life.is_selected(selection.from_ns)) main.table.rows[life.row].allocated.add(sample);
        count_if_early(samples[index].thread, life);
        if (life.weight_bytes != 0) watch(samples[index].id, life);
    }
    const auto move_to_sites = [&] {
        for (Birth& birth : births) move_to_site(birth.life);
    };
    tell([births](ViewAccumulator& follower) { follower.born(births); }, move_to_sites);
}

void Fold::accept_frees(std::span<const events::Free> frees) {
    forget_results();
    const size_t earlier = dead_.size();
    for (const events::Free& free : frees) {
        tracker_.add(free, [&](const TrackedObject& life) {
            if (free.late) return free_without_collection(life);
            if (life.row != TrackedObject::kNoRow) main.table.rows[life.row].freed.prefetch();
            dead_.push_back(life);
        });
    }
    for (const TrackedObject& life : std::span(dead_).subspan(earlier)) {
        if (life.is_selected(selection.from_ns)) main.table.rows[life.row].freed.add(life.weighted());
    }
    if (!has_followers()) dead_.clear();
}

void Fold::free_without_collection(const TrackedObject& life) {
    if (life.is_selected(selection.from_ns)) main.table.rows[life.row].freed.add(life.weighted());
    tell_about(life, [](ViewAccumulator& follower, const TrackedObject& dead) { follower.freed_late(dead); });
}

void Fold::add(const events::OffHeapFree& free) {
    tracker_.add(free, [this](const TrackedObject& life) { free_without_collection(life); });
}

void Fold::add(const events::Start& start) {
    tell([&](ViewAccumulator& follower) { follower.started(start); }, [] {});
    history.add(start);
}

void Fold::add(const events::Text& text) {
    names.define(text);
    history.cuts.define(text);
    main.table.grouper.define(text);
    if (sites_) sites_->table.grouper.define(text);
    filter_.define(text);
}

void Fold::add(const events::Frame& frame) {
    names.define(frame);
    history.cuts.define(frame);
    main.table.grouper.define(frame);
    if (sites_) sites_->table.grouper.define(frame);
    filter_.define(frame, names);
}

void Fold::add(const events::Stack& stack) {
    names.define(stack);
    history.cuts.define(stack);
    main.table.grouper.define(stack);
    if (sites_) sites_->table.grouper.define(stack);
    filter_.define(stack);
}

void Fold::add(const events::Thread& thread) {
    names.define(thread);
    history.cuts.define(thread);
}

void Fold::add(const events::Move& move) {
    tracker_.add(move, [this](const TrackedObject& life, events::Space from) {
        if (has_followers()) moved_.push_back({life, from});
    });
}

void Fold::add(const events::Reweigh& reweigh) {
    tracker_.add(reweigh, [&](TrackedObject life) {
        tell_about(life, [&](ViewAccumulator& follower, const TrackedObject& was) {
            follower.reweighed(was, reweigh.live_weight_bytes);
        });
        life.weight_bytes = reweigh.live_weight_bytes;
        history.live_coarseness.add(life.weighted());
        if (reweigh.live_weight_bytes == 0) ++history.evicted_samples;
    });
}

void Fold::add(const events::Collection& collection) {
    const Outcome outcome{tracker_.add(collection), dead_, moved_};
    const auto move_to_sites = [this] {
        for (TrackedObject& life : dead_) move_to_site(life);
        for (Moved& move : moved_) move_to_site(move.life);
    };
    tell([&](ViewAccumulator& follower) { follower.collected(outcome); }, move_to_sites);
    dead_.clear();
    moved_.clear();
    history.add_collection(outcome.collection);
}

void Fold::add(const events::PastCollection& past) {
    tell([&](ViewAccumulator& follower) { follower.recalled(past.collection); }, [] {});
    history.add_past_collection(tracker_.add(past));
}

void Fold::add(const events::Survivor& survivor) {
    if (survivor.sample.live_weight_bytes == 0) return;
    TrackedObject life{};
    life.set_from(survivor);
    life.row = row_of(survivor.sample);
    history.cuts.add(survivor.sample);
    tell_about(life, [](ViewAccumulator& follower, const TrackedObject& carried) { follower.carried(carried); });
    watch(survivor.sample.id, life);
}

void Fold::add(const events::Departed& departed) {
    if (!main.leaks && !(sites_ && sites_->leaks)) return;  // the others need no row for it
    TrackedObject life{};
    life.set_from(departed.sample);
    life.row = row_of(departed.sample);
    tell_about(life, [&](ViewAccumulator& follower, const TrackedObject& dead) {
        follower.departed(dead, departed.lifetime_ns);
    });
}

void Fold::add(const events::Gauges& gauges) {
    tell([&](ViewAccumulator& follower) { follower.measured(gauges); }, [] {});
    history.add(gauges);
}

}  // namespace heapsnoop::analysis
