#include "export/cumulative.h"

#include "export/amounts.h"

namespace heapsnoop::fleet {

std::string pprof_bytes(const render::PprofHeader& header, std::span<const render::PprofRow> rows,
                        const analysis::Names& names) {
    std::string bytes;
    render::encode_pprof(header, rows, analysis::By::kStack, names, [&](std::string_view piece) { bytes += piece; });
    return bytes;
}

void Cumulative::count(analysis::RowKey key, const render::PprofAmount& amount) {
    const auto [entry, is_new] = indexes_.try_emplace(key, rows_.size());
    if (is_new) rows_.push_back({key});
    add_to(rows_[entry->second].allocated, amount);
    add_to(counted_, amount);
}

void Cumulative::add(const Digest& digest, size_t limit_bytes) {
    const Excerpt& excerpt = *digest.excerpt;
    const events::StackId overflow = pool_.marker("[other stacks]");
    NamePool::Importer importer(pool_, excerpt.names);
    for (size_t index = 0; index < excerpt.rows.size(); ++index) {
        const render::PprofRow& row = excerpt.rows[index];
        if (row.allocated.bytes == 0) continue;
        importer.may_add = size_bytes() < limit_bytes / 4 * 3;
        analysis::RowKey key = importer.key(row.key);
        if (!importer.may_add && !indexes_.contains(key)) {
            importer.may_add = size_bytes() < limit_bytes;
            key = {importer.call(overflow, excerpt.sites[index]), importer.text(row.key.type)};
        }
        count(importer.may_add || indexes_.contains(key) ? key : analysis::RowKey{overflow, 0}, row.allocated);
    }
    const render::PprofAmount missed = excess(digest.totals.allocated, counted_);
    if (missed.bytes != 0) count({pool_.marker("[not scraped]"), 0}, missed);
}

Cumulative::Reading Cumulative::read() const {
    Reading reading;
    reading.reserve(rows_.size());
    for (const render::PprofRow& row : rows_) reading.push_back(row.allocated);
    return reading;
}

std::string Cumulative::encode(const render::PprofHeader& header, const Excerpt& latest) const {
    NamePool pool = pool_;
    NamePool::Importer importer(pool, latest.names);
    std::vector<render::PprofRow> rows = rows_;
    for (const render::PprofRow& row : latest.rows) {
        if (row.in_use.bytes == 0) continue;
        const analysis::RowKey key = importer.key(row.key);
        const auto found = indexes_.find(key);
        if (found == indexes_.end()) rows.push_back({key});
        add_to((found == indexes_.end() ? rows.back() : rows[found->second]).in_use, row.in_use);
    }
    return pprof_bytes(header, rows, pool.names());
}

std::string Cumulative::encode_since(const render::PprofHeader& header, const Reading& earlier) const {
    std::vector<render::PprofRow> rows = rows_;
    for (size_t index = 0; index < earlier.size(); ++index) {
        rows[index].allocated = excess(rows[index].allocated, earlier[index]);
    }
    return pprof_bytes(header, rows, pool_.names());
}

}  // namespace heapsnoop::fleet
