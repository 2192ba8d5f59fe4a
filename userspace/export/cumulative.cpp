#include "export/cumulative.h"

namespace heapsnoop::exporting {

std::string pprof_bytes(const render::PprofHeader& header, std::span<const analysis::UsageRow> rows,
                        const analysis::Names& names) {
    std::string bytes;
    render::encode_pprof(header, rows, analysis::By::kStack, names, [&](std::string_view piece) { bytes += piece; });
    return bytes;
}

void Cumulative::count(analysis::RowKey key, const analysis::Usage& usage) {
    const auto [entry, is_new] = indexes_.try_emplace(key, rows_.size());
    if (is_new) rows_.push_back({key});
    rows_[entry->second].allocated += usage;
    counted_ += usage;
}

void Cumulative::add(const WindowSummary& summary, size_t limit_bytes) {
    const WindowProfile& profile = *summary.profile;
    const events::StackId overflow = pool_.marker("[other stacks]");
    NamePool::Importer importer(pool_, profile.names);
    for (size_t index = 0; index < profile.rows.size(); ++index) {
        const analysis::UsageRow& row = profile.rows[index];
        if (row.allocated.bytes == 0) continue;
        importer.may_add = size_bytes() < limit_bytes / 4 * 3;
        analysis::RowKey key = importer.key(row.key);
        if (!importer.may_add && !indexes_.contains(key)) {
            importer.may_add = size_bytes() < limit_bytes;
            key = {importer.call(overflow, profile.sites[index]), importer.text(row.key.type)};
        }
        count(importer.may_add || indexes_.contains(key) ? key : analysis::RowKey{overflow, 0}, row.allocated);
    }
    const analysis::Usage missed = summary.totals.allocated.minus(counted_);
    if (missed.bytes != 0) count({pool_.marker("[not scraped]"), 0}, missed);
}

Cumulative::Reading Cumulative::read() const {
    Reading reading;
    reading.reserve(rows_.size());
    for (const analysis::UsageRow& row : rows_) reading.push_back(row.allocated);
    return reading;
}

std::string Cumulative::encode(const render::PprofHeader& header, const WindowProfile& latest) const {
    NamePool pool = pool_;
    NamePool::Importer importer(pool, latest.names);
    std::vector<analysis::UsageRow> rows = rows_;
    for (const analysis::UsageRow& row : latest.rows) {
        if (row.in_use.bytes == 0) continue;
        const analysis::RowKey key = importer.key(row.key);
        const auto found = indexes_.find(key);
        if (found == indexes_.end()) rows.push_back({key});
        (found == indexes_.end() ? rows.back() : rows[found->second]).in_use += row.in_use;
    }
    return pprof_bytes(header, rows, pool.names());
}

std::string Cumulative::encode_since(const render::PprofHeader& header, const Reading& earlier) const {
    std::vector<analysis::UsageRow> rows = rows_;
    for (size_t index = 0; index < earlier.size(); ++index) {
        rows[index].allocated = rows[index].allocated.minus(earlier[index]);
    }
    return pprof_bytes(header, rows, pool_.names());
}

}  // namespace heapsnoop::exporting
