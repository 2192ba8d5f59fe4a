#pragma once

#include <deque>
#include <optional>

#include "analysis/report.h"
#include "analysis/site_and_stack_profile.h"
#include "analysis/stats/rates.h"

namespace heapsnoop::analysis {

/// How a stream's sites stand at this moment: what they hold, how that grows, and how fast they allocate.
class TopModel : public events::Sink {
public:
    /// How far rates look back.
    static constexpr uint64_t kWindowSeconds = 10;

    struct Path {
        events::StackId stack = 0;
        uint64_t live_bytes = 0;
        uint64_t allocated_bytes = 0;
    };

    struct Activity {
        uint64_t window_ns = 0;
        uint64_t collections = 0;
        uint64_t pause_ns = 0;
    };

    explicit TopModel(const std::vector<std::string>& app_packages, const Selection& selection = {});

    void accept(const events::Event& event) override;

    /// Grouped by site.
    const Profile& profile() const { return profiles_.sites; }

    /// Brings `sites` up to date.
    void take_reading() { sites_ = rates_.update(profiles_.sites); }

    /// Every site that has allocated, in no order.
    const std::vector<Rates::Row>& sites() const { return sites_; }

    /// The stacks that lead to a site, in no order.
    std::vector<Path> paths_to(RowKey site) const;

    Activity activity() const;
    const std::optional<NumberedCollection>& last_collection() const {
        return profiles_.sites.history().last_collection;
    }

private:
    SiteAndStackProfile profiles_;
    Rates rates_{kWindowSeconds * 1'000'000'000};
    std::vector<Rates::Row> sites_;
    Activity total_;
    std::deque<Activity> totals_{Activity{}};  // at each of the last readings of the gauges
};

}  // namespace heapsnoop::analysis
