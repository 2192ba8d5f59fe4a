#pragma once

#include <map>

#include "export/digest.h"
#include "export/name_pool.h"

namespace heapsnoop::fleet {

/// All that a trace has allocated, by stack. Scrapers subtract one reading from the next, so no row ever falls or
/// goes. To stay within a size, it counts new stacks by their site alone, and at last in a single row.
class Cumulative {
public:
    using Reading = std::vector<render::PprofAmount>;

    /// The digest must have an excerpt. What its totals have beyond all excerpts goes into a row of its own.
    void add(const Digest& digest, size_t limit_bytes);

    Reading read() const;
    size_t size_bytes() const { return pool_.size_bytes() + rows_.size() * 128; }

    /// As pprof, with what is live in the excerpt.
    std::string encode(const render::PprofHeader& header, const Excerpt& latest) const;
    /// As pprof, only what was allocated after an earlier reading.
    std::string encode_since(const render::PprofHeader& header, const Reading& earlier) const;

private:
    void count(analysis::RowKey key, const render::PprofAmount& amount);

    NamePool pool_;
    std::vector<render::PprofRow> rows_;
    std::map<analysis::RowKey, size_t> indexes_;
    render::PprofAmount counted_;
};

/// Gzipped.
std::string pprof_bytes(const render::PprofHeader& header, std::span<const render::PprofRow> rows,
                        const analysis::Names& names);

}  // namespace heapsnoop::fleet
