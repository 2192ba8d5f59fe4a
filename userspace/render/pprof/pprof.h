// Heap profiles in pprof's format, shaped as Go's are. docs/exports.md describes them.
#pragma once

#include <string>
#include <vector>

#include "analysis/rows/usage.h"
#include "render/output.h"

namespace heapsnoop::render {

struct PprofHeader {
    /// Parca takes every type of a profile with a duration as a difference, so it needs the halves apart.
    enum class Types : uint8_t { kAll, kAllocated, kInUse };

    Types types = Types::kAll;
    std::string default_type;  // such as "alloc_space"; empty means the last
    std::string program;
    uint64_t interval_bytes = 0;
    uint64_t start_unix_ns = 0;
    uint64_t duration_ns = 0;
    std::vector<std::string> comments;
};

/// Every row of the report's profile, at its index there, so that the rows of two moments can be subtracted.
/// The view must have a pprof type. What is in use is the report's, or for `alloc` the live view's.
std::vector<analysis::UsageRow> pprof_rows(const analysis::Report& report);

/// Writes a gzipped profile, without the rows that are zero in all its types. A location's address depends only on
/// its name, file and line, so it is the same in every profile.
void encode_pprof(const PprofHeader& header, std::span<const analysis::UsageRow> rows, analysis::By by,
                  const analysis::Names& names, const Output& out);

}  // namespace heapsnoop::render
