#include "analysis/fold.h"

#include <utility>

#include "util/error.h"

namespace heapsnoop::analysis {
namespace {

[[noreturn, gnu::noinline]] void refuse_more_objects() {
    throw Error("the recording has over {} live samples at once, which heapsnoop never writes; record anew",
                Profile::kMaxLiveObjects);
}

size_t bytes_in(const TrackedObject& object) { return sizeof object; }
size_t bytes_in(const std::ranges::range auto& objects) { return std::span(objects).size_bytes(); }

}  // namespace

GroupingState::GroupingState(Grouping grouping, uint64_t from_ns, const Details& details) : table(std::move(grouping)) {
    for (const Detail& detail : details) {
        if (index_of(*detail.type) == accumulators.size()) accumulators.push_back(detail.make(from_ns));
    }
}

size_t GroupingState::index_of(const std::type_info& type) const {
    const auto has_type = [&type](const ViewAccumulator& accumulator) { return typeid(accumulator) == type; };
    return std::ranges::find_if(accumulators, [&](const auto& each) { return has_type(*each); }) - accumulators.begin();
}

Fold::Fold(Grouping grouping, Selection chosen, const Details& details)
    : selection(std::move(chosen)), main(std::move(grouping), selection.from_ns, details), filter_(selection) {
    history.is_off_heap = selection.off_heap;
    history.to_ns = selection.to_ns;
}

GroupingState& Fold::add_sites(const Details& details) {
    return sites_.emplace(Grouping{By::kSite, main.table.grouper.grouping().app_packages}, selection.from_ns, details);
}

void Fold::move_to_site(std::vector<TrackedObject>& objects) const {
    for (TrackedObject& object : objects) move_to_site(object);
}

void Fold::move_to_site(std::vector<Birth>& births) const {
    for (Birth& birth : births) move_to_site(birth.object);
}

void Fold::move_to_site(std::vector<Moved>& moves) const {
    for (Moved& move : moves) move_to_site(move.object);
}

/// Makes the call, with the objects, on the accumulators of `main`. Then it moves the objects to the rows of their
/// sites, for those of the sites. That may be done later and on copies, so `call` must capture by value.
void Fold::notify(const auto& call, auto&... objects) {
    const auto notify_all = [this, call](auto&... own) {
        for (const auto& accumulator : main.accumulators) call(*accumulator, own...);
        if (!sites_) return;
        (move_to_site(own), ...);
        for (const auto& accumulator : sites_->accumulators) call(*accumulator, own...);
    };
    find_sites_of_new_rows();
    if (!batches_) return notify_all(objects...);
    batches_->add((bytes_in(objects) + ... + 0), [notify_all, objects...]() mutable { notify_all(objects...); });
}

void Fold::settle() {
    find_sites_of_new_rows();
    if (batches_) batches_->finish();
}

/// The rows of the sites belong to the accumulators' thread.
void Fold::find_sites_of_new_rows() {
    if (!sites_ || rows_with_sites_ == main.table.rows.size()) return;
    std::vector<std::pair<RowKey, events::StackId>> sites;
    for (; rows_with_sites_ < main.table.rows.size(); ++rows_with_sites_) {
        const RowKey key = main.table.rows[rows_with_sites_].key;
        sites.emplace_back(main.table.grouper.without_callers(key), key.place);
    }
    const auto add_rows = [this, sites] {
        for (const auto& [site, stack] : sites) {
            site_rows_.push_back(sites_->table.index_of(site));
            events::StackId& first_stack = sites_->table.rows[site_rows_.back()].first_stack;
            if (first_stack == 0) first_stack = stack;
        }
    };
    batches_ ? batches_->add(bytes_in(sites), add_rows) : add_rows();
}

const std::vector<Profile::Row>& Fold::rows_of(const GroupingState& state) {
    if (&state == &main || std::exchange(are_sites_summed_, true)) return state.table.rows;
    settle();
    std::vector<Profile::Row>& sites = sites_->table.rows;
    for (Profile::Row& site : sites) site = {.key = site.key, .first_stack = site.first_stack};
    for (size_t index = 0; index < site_rows_.size(); ++index) {
        sites[site_rows_[index]].allocated += main.table.rows[index].allocated;
        sites[site_rows_[index]].freed += main.table.rows[index].freed;
        sites[site_rows_[index]].earliness += main.table.rows[index].earliness;
    }
    return sites;
}

const std::vector<const TrackedObject*>& Fold::live_objects() {
    if (!live_objects_.empty()) return live_objects_;
    settle();
    live_objects_.reserve(tracker_.size());
    for (const auto& [id, object] : tracker_.sorted_by_id()) live_objects_.push_back(object);
    return live_objects_;
}

inline void Fold::forget_results() {
    are_sites_summed_ = false;
    live_objects_.clear();
}

inline uint32_t Fold::row_of(const events::Sample& sample) {
    const bool is_admitted =
        !filter_.is_active() || filter_.admits(sample, main.table.grouper.site_of(sample.stack), names);
    return is_admitted ? main.table.index_of(sample, names) : TrackedObject::kNoRow;
}

inline void Fold::count_if_early(events::ThreadId thread, const TrackedObject& object) {
    constexpr uint8_t kEarlySamples = 32;
    uint8_t& samples = early_samples_[thread];
    if (samples == kEarlySamples) return;
    const double earliness = 1.0 / ++samples;
    history.earliness += earliness;
    if (object.row != TrackedObject::kNoRow) main.table.rows[object.row].earliness += earliness;
}

inline void Fold::watch(events::ObjectId id, const TrackedObject& object) {
    if (tracker_.size() == Profile::kMaxLiveObjects) refuse_more_objects();
    history.live_coarseness.add(object.weighted());
    tracker_.watch(id, object);
}

void Fold::accept(const events::Event& event) {
    forget_results();
    std::visit([this](const auto& alternative) { add(alternative); }, event);
}

/// Waiting for rows to reach the cache would take most of the time, so one pass asks for them and the next adds.
void Fold::accept_samples(std::span<const events::Sample> samples) {
    forget_results();
    if (samples.size() > 1) main.table.expect(samples, names);
    births_.resize(samples.size());
    const std::span births(births_);
    for (size_t index = 0; index < samples.size(); ++index) {
        Birth& birth = births[index];
        birth.object.set_from(samples[index]);
        birth.object.row = row_of(samples[index]);
        birth.weight_bytes = std::max(samples[index].weight_bytes, birth.object.size_bytes);
        birth.in_tlab = samples[index].in_tlab;
        if (birth.object.row != TrackedObject::kNoRow) main.table.rows[birth.object.row].allocated.prefetch();
    }
    for (size_t index = 0; index < samples.size(); ++index) {
        const TrackedObject& object = births[index].object;
        const Weighted sample = births[index].weighted();
        history.add_sample(object.born_ns, sample, births[index].in_tlab);
        history.cuts.add(samples[index]);
        if (object.is_selected(selection.from_ns)) main.table.rows[object.row].allocated.add(sample);
        count_if_early(samples[index].thread, object);
        if (object.weight_bytes != 0) watch(samples[index].id, object);
    }
    notify([](ViewAccumulator& accumulator, std::span<const Birth> born) { accumulator.born(born); }, births_);
}

void Fold::accept_frees(std::span<const events::Free> frees) {
    forget_results();
    const size_t earlier = dead_.size();
    for (const events::Free& free : frees) {
        tracker_.add(free, [&](const TrackedObject& object) {
            if (free.late) return free_without_collection(object);
            if (object.row != TrackedObject::kNoRow) main.table.rows[object.row].freed.prefetch();
            dead_.push_back(object);
        });
    }
    for (const TrackedObject& object : std::span(dead_).subspan(earlier)) {
        if (object.is_selected(selection.from_ns)) main.table.rows[object.row].freed.add(object.weighted());
    }
    if (!has_accumulators()) dead_.clear();
}

void Fold::free_without_collection(const TrackedObject& object) {
    if (object.is_selected(selection.from_ns)) main.table.rows[object.row].freed.add(object.weighted());
    notify_about(object, [](ViewAccumulator& accumulator, const TrackedObject& dead) { accumulator.freed_late(dead); });
}

void Fold::add(const events::Start& start) {
    notify([start](ViewAccumulator& accumulator) { accumulator.started(start); });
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
    tracker_.add(move, [this](const TrackedObject& object, events::Space from) {
        if (has_accumulators()) moved_.push_back({object, from});
    });
}

void Fold::add(const events::Reweigh& reweigh) {
    tracker_.add(reweigh, [&](TrackedObject object) {
        notify_about(object, [reweigh](ViewAccumulator& accumulator, const TrackedObject& was) {
            accumulator.reweighed(was, reweigh.live_weight_bytes);
        });
        object.weight_bytes = reweigh.live_weight_bytes;
        history.live_coarseness.add(object.weighted());
        if (reweigh.live_weight_bytes == 0) ++history.evicted_samples;
    });
}

void Fold::add(const events::ArrayFill& fill) {
    const TrackedObject* array = tracker_.find(fill.id);
    if (array == nullptr) return;
    notify_about(*array,
                 [fill](ViewAccumulator& accumulator, const TrackedObject& own) { accumulator.filled(own, fill); });
}

void Fold::add(const events::Collection& collection) {
    const NumberedCollection numbered = tracker_.add(collection);
    const auto call = [numbered, is_off_heap = history.is_off_heap](ViewAccumulator& accumulator,
                                                                    std::span<const TrackedObject> dead,
                                                                    std::span<const Moved> moved) {
        accumulator.collected({numbered, dead, moved, is_off_heap});
    };
    notify(call, dead_, moved_);
    dead_.clear();
    moved_.clear();
    history.add_collection(numbered);
}

void Fold::add(const events::PastCollection& past) {
    notify([past](ViewAccumulator& accumulator) { accumulator.recalled(past.collection); });
    history.add_past_collection(tracker_.add(past));
}

void Fold::add(const events::Survivor& survivor) {
    if (survivor.sample.live_weight_bytes == 0) return;
    TrackedObject object{};
    object.set_from(survivor);
    object.row = row_of(survivor.sample);
    history.cuts.add(survivor.sample);
    const bool is_in_checkpoint = history.gauge_readings == 0;
    notify_about(object, [is_in_checkpoint](ViewAccumulator& accumulator, TrackedObject carried) {
        if (is_in_checkpoint) return accumulator.carried(carried);
        // After the checkpoint it is nothing new in the heap, but takes over weight from others.
        const uint64_t weight_bytes = std::exchange(carried.weight_bytes, 0);
        accumulator.reweighed(carried, weight_bytes);
    });
    watch(survivor.sample.id, object);
}

void Fold::add(const events::Departed& departed) {
    // Finding its row may add one, which would be empty in the other views.
    const auto wants_it = [](const GroupingState& state) {
        return std::ranges::any_of(state.accumulators, &ViewAccumulator::wants_departed);
    };
    if (!wants_it(main) && !(sites_ && wants_it(*sites_))) return;
    TrackedObject object{};
    object.set_from(departed.sample);
    object.row = row_of(departed.sample);
    notify_about(object, [lifetime_ns = departed.lifetime_ns](ViewAccumulator& accumulator, const TrackedObject& dead) {
        accumulator.departed(dead, lifetime_ns);
    });
}

void Fold::add(const events::Gauges& gauges) {
    notify([gauges](ViewAccumulator& accumulator) { accumulator.measured(gauges); });
    history.add(gauges);
}

void Fold::add(const events::End& end) {
    history.add(end);
    main.table.drop_cache();
}

}  // namespace heapsnoop::analysis
