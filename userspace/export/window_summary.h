// What the exporters keep of a window. It refers to nothing of the daemon's, so another thread can read it.
#pragma once

#include <optional>

#include "analysis/rows/usage.h"
#include "export/status.h"

namespace heapsnoop::exporting {

using WallTime = std::chrono::system_clock::time_point;

inline uint64_t unix_ns(WallTime time) { return std::chrono::nanoseconds(time.time_since_epoch()).count(); }

/// Since tracing began.
struct TraceTotals {
    analysis::Usage allocated;
    uint64_t samples = 0;
    uint64_t collections = 0;
    uint64_t lost_samples = 0;
    uint64_t lost_bytes = 0;
    uint64_t failed_stacks = 0;
};

/// By stack, what was allocated from `start` to the window's end, and what is live then.
struct WindowProfile {
    WallTime start;
    analysis::Names names;
    std::vector<analysis::UsageRow> rows;
    std::vector<events::FrameId> sites;  // of each row
};

struct SiteValue {
    std::string site, type;
    double value = 0;
};

struct TopSites {
    uint64_t live_bytes = 0;  // of all sites
    std::vector<SiteValue> by_live_bytes, by_bytes_per_second;
};

struct WindowSummary {
    uint64_t trace_id = 0;
    Labels labels;  // printable and short
    WallTime traced_since, end;
    std::chrono::nanoseconds reading_time{};
    bool is_last = false;
    events::Start start;
    events::Gauges gauges;
    TraceTotals totals;
    std::optional<WindowProfile> profile;
    std::optional<TopSites> sites;

    bool is_off_heap() const { return trace_id == off_heap_trace_id(trace_id); }
    bool tracks_live() const { return start.liveness == events::Liveness::kTracked; }
};

/// The labels that are known, under the names that Pyroscope, Parca and the metrics share.
std::vector<std::pair<std::string_view, std::string>> label_pairs(const Labels& labels);

/// Summarizes the windows of one trace. It must see each, and takes constant time unless asked for stacks or sites.
class Summarizer {
public:
    struct Needs {
        bool profile = false;
        uint32_t top_sites = 0;
        bool sites = false;
    };

    WindowSummary summarize(const Window& window, const Needs& needs);

private:
    /// The allocations of the current segment that earlier summaries have covered.
    struct Baseline {
        WallTime time;
        std::vector<analysis::Usage> allocated;  // by row

        /// Gives the rows that are not empty, with only the allocations since the last call.
        std::vector<analysis::UsageRow> advance(std::span<const analysis::UsageRow> rows, WallTime now);
    };

    std::optional<uint64_t> segment_;
    TraceTotals earlier_segments_, totals_;
    Baseline profile_baseline_, sites_baseline_;
};

}  // namespace heapsnoop::exporting
