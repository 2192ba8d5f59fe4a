// Sets recordings side by side. docs/reports.md gives the reasoning.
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

struct JvmFlag {
    std::string name;
    std::string value;
    bool is_ergonomic = false;
};

std::vector<JvmFlag> flags_of(const events::Start& start);

struct DifferingFlag {
    std::string name;
    // By run.
    std::vector<std::optional<std::string>> values;  // none where it had its default
    std::vector<bool> is_ergonomic;                  // the JVM chose that value by itself
};

/// Those that were given to at least one of the JVMs. What ergonomics derived from them would bury them.
std::vector<DifferingFlag> differing_flags(std::span<const Profile* const> runs);

/// What allocation is compared as.
enum class Per : uint8_t { kSecond, kRun };

/// Programs that ran to their end did the same work, however long it took. Other recordings are windows on a service.
Per natural_unit(const Profile& before, const Profile& after);

/// What a run's bytes are multiplied by.
double scale_of(const Profile& run, Per per);

/// The bytes of two runs, and their difference with its 95% interval.
struct Difference {
    Interval before;
    Interval after;
    int64_t estimate = 0;
    int64_t low = 0;
    int64_t high = 0;
};

/// A row of both runs. Lines and the ids of threads are left out of the match, since they differ between runs.
struct SiteChange : Difference {
    const Names* names = nullptr;  // of the later run that has the site
    RowKey key;                    // of its largest line there
};

struct Changes {
    View view = View::kAlloc;
    Per per = Per::kRun;
    size_t compared_sites = 0;
    std::vector<SiteChange> sites;  // those that changed by more than noise, the largest change first
    By by = By::kSite;
};

/// Tells a change from noise, so strictly that noise passes at any of the compared sites only once in 20 lists.
class ChangeTest {
public:
    /// Does not read `changes.sites`.
    ChangeTest(const Profile& before, const Profile& after, const Changes& changes);

    /// None if it is within noise.
    std::optional<Difference> difference(const std::array<Tally, 2>& tallies) const;

private:
    // By run.
    std::array<UnsampledBound, 2> unsampled_;
    std::array<double, 2> scales_;
    double widening_;
};

/// The changes of live bytes, if both runs know them, and of allocation. The profiles must outlive it, and have the
/// same one of kOneLineGroupings.
std::vector<Changes> find_changes(const Profile& before, const Profile& after, Per per);

}  // namespace heapsnoop::analysis
