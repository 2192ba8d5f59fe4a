#include "analysis/leaks/array_sizes.h"

namespace heapsnoop::analysis {

void ArraySizes::add(std::span<const Birth> births) {
    for (const auto& [array, weight_bytes, in_tlab] : births) {
        if (array.size_bytes < kLeastLeakBytes || array.row == TrackedObject::kNoRow) [[likely]]
            continue;
        std::vector<Record>& records = records_[array.row];
        if (records.empty() || array.size_bytes > records.back().size_bytes + records.back().size_bytes / 256)
            records.push_back({array.born_ns, array.size_bytes});
    }
}

std::optional<Growth> ArraySizes::growth_of(const TrackedObject& array, uint64_t from_ns, uint64_t to_ns) const {
    const auto found = records_.find(array.row);
    if (found == records_.end()) return {};
    std::vector<Record> records;
    std::ranges::copy_if(found->second, std::back_inserter(records),
                         [&](const Record& record) { return record.time_ns >= from_ns && record.time_ns <= to_ns; });
    std::ranges::sort(records, {}, &Record::time_ns);  // threads' samples can arrive out of order
    // Sizes that vary at random set few records, and most of them early.
    if (records.size() < kLeastLeakSamples || array.size_bytes < records.back().size_bytes / 5 * 4) return {};
    const Record &first = records.front(), &last = records.back();
    if (last.size_bytes <= first.size_bytes) return {};
    const uint64_t span_ns = to_ns - first.time_ns, gained_bytes = last.size_bytes - first.size_bytes;
    if (span_ns < (to_ns - from_ns) / 4 || to_ns - last.time_ns > span_ns / 10) return {};

    const auto size_after = [&](uint64_t quarters) {
        const uint64_t time_ns = first.time_ns + span_ns / 4 * quarters;
        return std::prev(std::ranges::partition_point(records,
                                                      [&](const Record& record) { return record.time_ns <= time_ns; }))
            ->size_bytes;
    };
    for (uint64_t quarter = 0; quarter < 4; ++quarter) {
        if (size_after(quarter + 1) < size_after(quarter) + gained_bytes / 10) return {};
    }
    const uint64_t rate =
        rounded(static_cast<double>(gained_bytes) * 1e9 / static_cast<double>(last.time_ns - first.time_ns));
    return Growth{.bytes_per_s = {rate, rate, rate},
                  .since_ns = first.time_ns,
                  .until_ns = array.born_ns,
                  .copied_gain_bytes = gained_bytes};
}

}  // namespace heapsnoop::analysis
