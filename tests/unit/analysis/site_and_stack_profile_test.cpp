#include "analysis/site_and_stack_profile.h"

#include <gtest/gtest.h>

#include "analysis/report.h"
#include "analysis/views/lifetimes.h"
#include "tests/unit/analysis/all_details.h"
#include "tests/unit/recording/synthetic_service.h"

namespace heapsnoop::analysis {
namespace {

TEST(SiteAndStackProfile, ItsSitesAreThoseOfAProfileBySite) {
    const Details all = all_details();
    const Selection selection{.from_ns = 500'000'000, .exclude = {Pattern::parse("thread:http-1*")}};
    SiteAndStackProfile both({}, selection, all, all);
    both.stacks.use_second_thread();
    Profile alone({}, selection, all);
    for (events::Sink* sink : std::initializer_list<events::Sink*>{&both, &alone}) {
        synthetic::run_service({.samples = 60'000, .stacks = 300, .cached_samples = 100}, *sink, [] {});
    }
    ASSERT_LT(both.sites.rows().size(), both.stacks.rows().size());

    const auto figures = [](const Profile& profile, View view) {
        std::vector<std::tuple<RowKey, uint64_t, uint64_t, uint64_t, LifetimeHistogram>> rows;
        for (const Report::Row& row : Report(profile, view, Measure::kBytes).rows) {
            rows.emplace_back(row.key, row.estimate.bytes.estimate, row.estimate.samples, row.part.samples,
                              profile.kept<Lifetimes>().row(row.index).lifetime);
        }
        return rows;
    };
    for (const View& view : {View::kLive, View::kAlloc, View::kGarbage, View::kPeak, View::kLeaks, View::kGc}) {
        EXPECT_FALSE(figures(alone, view).empty());
        EXPECT_EQ(figures(both.sites, view), figures(alone, view)) << "view " << view.word;
    }
}

}  // namespace
}  // namespace heapsnoop::analysis
