#include "render/jfr/exporter.h"

#include "render/labels.h"
#include "render/words.h"
#include "util/text.h"

namespace heapsnoop::render::jfr {
namespace {

using events::CollectionKind;
using events::Collector;

/// As the JDK spells them.
struct CollectorNames {
    Collector collector;
    std::string_view young, old;
    bool has_cycles = false;  // each pause is then a part of the next collection
};

constexpr CollectorNames kCollectorNames[] = {
    {Collector::kSerial, "DefNew", "SerialOld"},
    {Collector::kParallel, "ParallelScavenge", "ParallelOld"},
    {Collector::kG1, "G1New", "G1Full"},
    {Collector::kZ, "Z", "Z", true},
    {Collector::kGenerationalZ, "Z", "Z", true},
    {Collector::kShenandoah, "Shenandoah", "Shenandoah", true},
    {Collector::kGenerationalShenandoah, "Shenandoah", "Shenandoah", true},
};

CollectorNames names_of(Collector collector) {
    const auto* found = std::ranges::find(kCollectorNames, collector, &CollectorNames::collector);
    return found != std::end(kCollectorNames) ? *found : CollectorNames{collector, "N/A", "N/A"};
}

uint64_t if_known(uint64_t reading) { return reading != 0 ? reading : kNoLong; }

}  // namespace

Exporter::Exporter(const analysis::Selection& selection, std::vector<std::string> app_packages, Output out)
    : from_ns_(selection.from_ns),
      is_off_heap_(selection.off_heap),
      out_(std::move(out)),
      grouper_({analysis::By::kSite, std::move(app_packages)}),
      filter_(selection) {}

void Exporter::accept(const events::Event& event) {
    std::visit([this](const auto& alternative) { add(alternative); }, event);
}

void Exporter::accept_samples(std::span<const events::Sample> samples) {
    for (const events::Sample& sample : samples) add(sample);
}

void Exporter::accept_frees(std::span<const events::Free> frees) {
    for (const events::Free& free : frees) add(free);
}

void Exporter::add(const events::Start& start) {
    start_ = start;
    const uint64_t begin_ns = std::max(from_ns_, start.segment_ns);
    chunks_.emplace(constants_, start.unix_time_ns, begin_ns, out_);
    chunks_->add(kJvmInformation, begin_ns, NullString{}, printable(start.java_version), NullString{}, NullString{},
                 printable(start.main), kNoLong, start.pid);
}

void Exporter::add(const events::Text& text) {
    names_.define(text);
    grouper_.define(text);
    filter_.define(text);
}

void Exporter::add(const events::Frame& frame) {
    names_.define(frame);
    grouper_.define(frame);
    filter_.define(frame, names_);
}

void Exporter::add(const events::Stack& stack) {
    names_.define(stack);
    grouper_.define(stack);
    filter_.define(stack);
}

bool Exporter::is_selected(const events::Sample& sample) const {
    return sample.time_ns >= from_ns_ &&
           (!filter_.is_active() || filter_.admits(sample, grouper_.site_of(sample.stack), names_));
}

void Exporter::watch(const events::Sample& sample, const auto& source) {
    Object object{{}, sample.type, sample.stack, sample.thread};
    object.set_from(source);
    tracker_.watch(sample.id, object);
}

void Exporter::add(const events::Sample& sample) {
    if (!is_selected(sample)) return;
    chunks_->add(kAllocationSample, sample.time_ns, constants_.thread(sample.thread, sample.stack),
                 constants_.stack(sample.stack), constants_.allocated_class(sample.type),
                 std::max(sample.weight_bytes, sample.size_bytes));
    watch(sample, sample);
}

void Exporter::add(const events::Survivor& survivor) {
    if (is_selected(survivor.sample)) watch(survivor.sample, survivor);
}

void Exporter::add(const events::PastCollection& past) { remember_heap_usage(tracker_.add(past)); }

void Exporter::add(const events::Collection& collection) {
    const events::NumberedCollection numbered = tracker_.add(collection);
    if (is_off_heap_) return;  // it only stands for a total
    remember_heap_usage(collection);
    const bool ends_collection = ages_objects(collection);
    if (ends_collection || names_of(start_.collector).has_cycles) {
        pauses_.total_ns += collection.pause_ns;
        pauses_.longest_ns = std::max(pauses_.longest_ns, collection.pause_ns);
    }
    if (collection.start_ns >= from_ns_) write_collection(numbered);
    if (ends_collection) pauses_ = {};
}

void Exporter::write_collection(const events::NumberedCollection& collection) {
    const CollectorNames names = names_of(start_.collector);
    const uint64_t start_ns = collection.start_ns, pause_ns = collection.pause_ns;
    const uint64_t id = collection.number + (names.has_cycles && !ages_objects(collection) ? 1 : 0);
    if (collection.kind != CollectionKind::kCycle)
        chunks_->add(kPhasePause, start_ns, pause_ns, kNull, id, word_for(collection.kind, kCollectionKinds));
    if (!ages_objects(collection)) return;

    const bool is_young = collection.kind == CollectionKind::kYoung;
    chunks_->add(kGarbageCollection, start_ns, pause_ns, id, is_young ? names.young : names.old,
                 printable(cause_label(collection, names_)), pauses_.total_ns, pauses_.longest_ns);
    if (is_young) chunks_->add(kYoungCollection, start_ns, pause_ns, id);
    if (collection.kind == CollectionKind::kFull) chunks_->add(kOldCollection, start_ns, pause_ns, id);
    if (collection.heap_used_bytes == 0) return;
    const Bytes unknown_space = Bytes::of(kNoLong, kNoLong, kNoLong, kNoLong, kNoLong);
    chunks_->add(kHeapSummary, start_ns + pause_ns, id, constants_.after_gc(), unknown_space,
                 collection.heap_used_bytes);
}

void Exporter::add(const events::Gauges& gauges) {
    if (gauges.time_ns < from_ns_ || gauges.heap_used_bytes == 0) return;
    chunks_->add(kHeapMemoryUsage, gauges.time_ns, gauges.heap_used_bytes, if_known(gauges.heap_committed_bytes),
                 if_known(start_.heap_max_bytes));
}

void Exporter::remember_heap_usage(const events::Collection& collection) {
    if (collection.heap_used_bytes == 0) return;
    heap_used_bytes_[collection.start_ns + collection.pause_ns] = collection.heap_used_bytes;
}

uint64_t Exporter::heap_usage_before(uint64_t time_ns) const {
    const auto later = heap_used_bytes_.upper_bound(time_ns);
    return later == heap_used_bytes_.begin() ? kNoLong : std::prev(later)->second;
}

void Exporter::finish(const analysis::Profile& profile) {
    constexpr uint64_t kNoDuration = 0;
    const uint64_t end_ns = profile.end_ns();
    uint64_t count = 0;
    for (const auto& [id, object] : tracker_.sorted_by_id()) {
        const events::Evidence evidence = object->evidence(profile.history());
        if (evidence == events::Evidence::kUnexamined) continue;
        const uint64_t born_ns = object->born_ns, weight_bytes = object->weighted().weight_bytes;
        chunks_->add(kOldObjectSample, end_ns, kNoDuration, constants_.thread(object->thread, object->stack),
                     constants_.stack(object->stack), born_ns, object->size_bytes, end_ns - std::min(born_ns, end_ns),
                     heap_usage_before(born_ns), constants_.old_object(++count, object->type), kNoInt, kNull,
                     weight_bytes, evidence == events::Evidence::kConfirmed);
        // The only event that async-profiler's converter reads with --live.
        chunks_->add(kLiveObject, end_ns, constants_.thread(object->thread, object->stack),
                     constants_.stack(object->stack), constants_.allocated_class(object->type), weight_bytes, born_ns);
    }
    chunks_->finish(end_ns);
}

}  // namespace heapsnoop::render::jfr
