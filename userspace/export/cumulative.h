#pragma once

#include <map>

#include "export/name_pool.h"
#include "export/window_summary.h"
#include "render/pprof/pprof.h"

namespace heapsnoop::exporting {

/// All that a trace has allocated, by stack. Scrapers subtract one reading from the next, so no row ever falls or
/// goes. To stay within a size, it counts new stacks by their site alone, and at last in a single row.
class Cumulative {
public:
    using Reading = std::vector<analysis::Usage>;

    /// The summary must have a profile. What its totals have beyond all profiles so far goes into a row of its own.
    void add(const WindowSummary& summary, size_t limit_bytes);

    Reading read() const;
    size_t size_bytes() const { return pool_.size_bytes() + rows_.size() * 128; }

    /// As pprof, with what is live in the profile.
    std::string encode(const render::PprofHeader& header, const WindowProfile& latest) const;
    /// As pprof, only what was allocated after an earlier reading.
    std::string encode_since(const render::PprofHeader& header, const Reading& earlier) const;

private:
    void count(analysis::RowKey key, const analysis::Usage& usage);

    NamePool pool_;
    std::vector<analysis::UsageRow> rows_;
    std::map<analysis::RowKey, size_t> indexes_;
    analysis::Usage counted_;
};

/// Gzipped.
std::string pprof_bytes(const render::PprofHeader& header, std::span<const analysis::UsageRow> rows,
                        const analysis::Names& names);

}  // namespace heapsnoop::exporting
