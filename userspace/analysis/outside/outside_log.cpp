#include "analysis/outside/outside_log.h"

namespace heapsnoop::analysis {

void OutsideLog::accept(const events::Event& event) {
    std::visit([this](const auto& alternative) { add(alternative); }, event);
}

void OutsideLog::add(const events::Text& text) {
    const std::string_view name = text.value;
    TextSigns& signs = texts_.emplace_back();
    if (name == "java.lang.VirtualThread") {
        signs.as_class = kVirtualThread;
    } else if (name.ends_with("Thread")) {
        signs.as_type = kThreadMade;
    }
    if (name.ends_with("ClassLoader") && !name.ends_with("DelegatingClassLoader")) signs.as_type = kLoaderMade;
    if (name == "java.lang.Thread") signs.as_class = kThreadMade | kThreadStarted;
    if (name == "java.lang.ClassLoader") signs.as_class = kLoaderMade | kClassDefined;
    if (name == "<init>") signs.as_method = kThreadMade | kLoaderMade | kVirtualThread;
    if (name == "start0") signs.as_method = kThreadStarted;
    if (name == "defineClass") signs.as_method = kClassDefined;
}

void OutsideLog::add(const events::Frame& frame) {
    frames_.push_back(texts_[frame.type].as_class & texts_[frame.method].as_method);
}

void OutsideLog::accept_samples(std::span<const events::Sample> samples) {
    constexpr size_t kMaxWitnesses = 1 << 14;
    for (const events::Sample& sample : samples) __builtin_prefetch(&stacks_[sample.stack]);
    for (const events::Sample& sample : samples) {
        uint8_t signs = stacks_[sample.stack] | texts_[sample.type].as_type;
        if (signs == 0) continue;
        if ((signs & kVirtualThread) != 0) signs &= ~(kVirtualThread | kThreadMade);
        if (sample.memory != events::Memory::kMmap) signs &= ~kThreadStarted;
        const bool is_in_range = sample.time_ns >= from_ns_ && sample.time_ns <= to_ns_;
        if (signs == 0 || !is_in_range || sample.live_weight_bytes == 0 || witnesses_.size() == kMaxWitnesses) continue;
        witnesses_[sample.id] = {sample.time_ns, sample.stack, signs, sample.memory == events::Memory::kJavaHeap};
    }
}

void OutsideLog::forget(events::ObjectId id) {
    if (!is_past_range_) witnesses_.erase(id);
}

void OutsideLog::accept_frees(std::span<const events::Free> frees) {
    if (witnesses_.empty()) return;
    for (const events::Free& free : frees) forget(free.id);
}

void OutsideLog::add(const events::OffHeapFree& free) {
    if (free.time_ns <= to_ns_) forget(free.id);
}

void OutsideLog::add(const events::OffHeapTotal& total) {
    if (total.time_ns < from_ns_ || total.time_ns > to_ns_) return;
    has_lost_total_ |= total.bytes == 0;
    if (first_total_bytes_ == 0) first_total_bytes_ = total.bytes;
    last_total_bytes_ = total.bytes;
}

std::optional<uint64_t> OutsideLog::counted_growth_bytes() const {
    if (has_lost_total_ || first_total_bytes_ == 0) return {};
    return last_total_bytes_ - std::min(last_total_bytes_, first_total_bytes_);
}

void OutsideLog::add(const events::Reweigh& reweigh) {
    if (reweigh.live_weight_bytes == 0) forget(reweigh.id);
}

void OutsideLog::add(const events::Gauges& gauges) {
    is_past_range_ |= gauges.time_ns > to_ns_;
    const bool has_ended = gauges.rss_bytes == 0 && gauges.threads == 0;
    if (is_past_range_ || gauges.time_ns < from_ns_ || has_ended) return;
    if (!readings_.empty() && gauges.time_ns < readings_.back().time_ns) return;
    // The latest stays only until the next, unless it is far enough from the one before.
    const size_t count = readings_.size();
    if (count >= 2 && readings_[count - 1].time_ns - readings_[count - 2].time_ns < spacing_ns_) readings_.pop_back();
    if (readings_.size() == kMaxReadings) {
        for (size_t index = 0; index < kMaxReadings / 2; ++index) readings_[index] = readings_[2 * index];
        readings_.resize(kMaxReadings / 2);
        spacing_ns_ = (gauges.time_ns - readings_.front().time_ns) / (kMaxReadings / 2 + 1);
    }
    readings_.push_back(gauges);
}

}  // namespace heapsnoop::analysis
