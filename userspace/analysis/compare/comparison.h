// Sets recordings side by side. docs/compare.md gives the reasoning.
#pragma once

#include <optional>
#include <span>

#include "analysis/report.h"

namespace heapsnoop::analysis {

/// What the sites' profile of each compared run must keep.
Details compared_details();

/// A run as a whole. What its recording cannot tell is missing.
struct RunFigures {
    explicit RunFigures(const Profile& profile);

    uint64_t duration_ns = 0;
    Interval allocated_bytes;
    Interval allocated_bytes_per_s;
    std::optional<Interval> live_bytes;
    std::optional<Interval> promoted_bytes_per_s;
    std::optional<Share> in_tlab;
    std::optional<Share> promoted;
    // Without those that heapsnoop forced.
    uint64_t collections = 0;
    uint64_t paused_ns = 0;
    uint64_t median_pause_ns = 0;
    uint64_t longest_pause_ns = 0;
};

struct DifferingFlag {
    std::string name;
    std::vector<std::optional<std::string>> values;  // by run; none where it had its default
};

/// Those that were given to at least one of the JVMs. What ergonomics derived from them would bury them.
std::vector<DifferingFlag> differing_flags(std::span<const Profile* const> runs);

/// What allocation is compared as.
enum class Per : uint8_t { kSecond, kRun };

/// Programs that ran to their end did the same work, however long it took. Other recordings are windows on a service.
Per natural_unit(const Profile& before, const Profile& after);

/// What a run's bytes are multiplied by.
double scale_of(const Profile& run, Per per);

/// A row of both runs. Lines and the ids of threads are left out of the match, since they differ between runs.
struct SiteChange {
    const Names* names = nullptr;  // of the later run that has the site
    RowKey key;                    // of its largest line there
    Interval before;
    Interval after;
    // The difference in bytes, and its 95% interval.
    int64_t estimate = 0;
    int64_t low = 0;
    int64_t high = 0;
};

struct Changes {
    View view = View::kAlloc;
    Per per = Per::kRun;
    size_t compared_sites = 0;
    std::vector<SiteChange> sites;  // those that changed by more than noise, the largest change first
    By by = By::kSite;
};

/// The changes of live bytes, if both runs know them, and of allocation. The profiles must outlive it, and have the
/// same one of kOneLineGroupings.
std::vector<Changes> find_changes(const Profile& before, const Profile& after, Per per);

}  // namespace heapsnoop::analysis
