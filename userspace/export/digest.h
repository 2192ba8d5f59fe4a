// What the exporters keep of a window. It refers to nothing of the daemon's, so another thread can read it.
#pragma once

#include <optional>

#include "export/status.h"
#include "render/pprof/pprof.h"

namespace heapsnoop::fleet {

using WallTime = std::chrono::system_clock::time_point;

inline uint64_t unix_ns(WallTime time) { return std::chrono::nanoseconds(time.time_since_epoch()).count(); }

/// Since tracing began.
struct TraceTotals {
    render::PprofAmount allocated;
    uint64_t samples = 0;
    uint64_t collections = 0;
    uint64_t lost_samples = 0;
    uint64_t lost_bytes = 0;
    uint64_t failed_stacks = 0;
};

/// By stack, what was allocated from `start` to the window's end, and what is live then.
struct Excerpt {
    WallTime start;
    analysis::Names names;
    std::vector<render::PprofRow> rows;
    std::vector<events::FrameId> sites;  // of each row
};

struct SiteFigure {
    std::string site, type;
    double value = 0;
};

struct TopSites {
    uint64_t live_bytes = 0;  // of all sites
    std::vector<SiteFigure> by_live_bytes, by_bytes_per_second;
};

struct Digest {
    uint64_t trace_id = 0;
    Labels labels;  // printable and short
    WallTime traced_since, end;
    std::chrono::nanoseconds reading_time{};
    bool is_last = false;
    events::Start start;
    events::Gauges gauges;
    TraceTotals totals;
    std::optional<Excerpt> excerpt;
    std::optional<TopSites> sites;

    bool tracks_live() const { return start.liveness == events::Liveness::kTracked; }
};

/// The labels that are known, under the names that Pyroscope, Parca and the metrics share.
std::vector<std::pair<std::string_view, std::string>> label_pairs(const Labels& labels);

/// Digests the windows of one trace. It must see each, and takes constant time unless asked for stacks or sites.
class Digester {
public:
    struct Needs {
        bool excerpt = false;
        uint32_t top_sites = 0;
        bool sites = false;
    };

    Digest digest(const Window& window, const Needs& needs);

private:
    /// What a consumer has been told of the present segment.
    struct Baseline {
        WallTime time;
        std::vector<render::PprofAmount> allocated;  // by row

        /// Leaves the rows that are not empty, with only their newer allocations.
        std::vector<render::PprofRow> advance(std::span<const render::PprofRow> rows, WallTime now);
    };

    std::optional<uint64_t> segment_;
    TraceTotals earlier_segments_, totals_;
    Baseline excerpts_, sites_;
};

}  // namespace heapsnoop::fleet
