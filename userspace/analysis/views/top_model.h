#pragma once

#include <deque>
#include <map>
#include <optional>

#include "analysis/report.h"
#include "analysis/site_and_stack_profile.h"
#include "analysis/stats/rates.h"

namespace heapsnoop::analysis {

/// How a stream's rows stand at this moment: what they hold, how that grows, and how fast they allocate.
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

    explicit TopModel(const std::vector<std::string>& app_packages, const Selection& selection = {},
                      const By& by = By::kSite);

    void accept(const events::Event& event) override;

    const Profile& profile() const { return profiles_.rows(); }
    const By& by() const { return profile().grouper().grouping().by; }

    /// Brings `sites` up to date.
    void take_reading() { sites_ = rates_.update(profile()); }

    /// Every row that has allocated, in no order.
    const std::vector<Rates::Row>& sites() const { return sites_; }

    /// The stacks that lead to a row, in no order.
    std::vector<Path> paths_to(RowKey row) const;

    Activity activity() const;
    const std::optional<NumberedCollection>& last_collection() const {
        return profiles_.sites.history().last_collection;
    }

private:
    SiteAndStackProfile profiles_;
    std::map<std::pair<RowKey, events::StackId>, uint64_t> allocated_bytes_;  // before labels merge the keys
    Rates rates_{kWindowSeconds * 1'000'000'000};
    std::vector<Rates::Row> sites_;
    Activity total_;
    std::deque<Activity> totals_{Activity{}};  // at each of the last readings of the gauges
};

}  // namespace heapsnoop::analysis
