#include "analysis/report.h"

#include <algorithm>

namespace heapsnoop::analysis {
namespace {

uint64_t minus(uint64_t from, uint64_t amount) { return from - std::min(from, amount); }

/// Moves only small keys about, since rows are large.
std::vector<RowTallies> largest_first(const std::vector<RowTallies>& drafts, const Profile& profile, const View& view,
                                      Measure sort, size_t top) {
    const auto size_of = [sort](const Tally* tally) {
        return rounded(sort == Measure::kBytes ? tally->bytes() : tally->objects());
    };
    const std::vector<Profile::Row>& rows = profile.rows();
    std::vector<std::tuple<uint64_t, uint64_t, RowKey, const RowTallies*>> order;
    order.reserve(drafts.size());
    for (const RowTallies& draft : drafts) {
        order.emplace_back(view.order == View::Order::kByPart ? ~size_of(draft.part) : 0, ~size_of(draft.amount),
                           rows[draft.index].key, &draft);
    }
    if (top < order.size()) {
        std::ranges::nth_element(order, order.begin() + static_cast<ptrdiff_t>(top));
        order.resize(top);
    }
    std::ranges::sort(order);
    std::vector<RowTallies> sorted;
    sorted.reserve(order.size());
    for (const auto& key : order) sorted.push_back(*std::get<const RowTallies*>(key));
    return sorted;
}

}  // namespace

Report::Report(const Profile& profile, const View& view, Measure sort)
    : Report(ViewTallies(profile, view), sort, SIZE_MAX) {}

Report::Report(ViewTallies&& tallies, Measure sort, size_t top)
    : profile(tallies.profile),
      names(profile.names()),
      history(profile.history()),
      grouper(profile.grouper()),
      view(tallies.view),
      sort(sort),
      total(tallies.total),
      confirmed(tallies.by_evidence[static_cast<size_t>(Evidence::kConfirmed)].estimate()),
      unchecked(tallies.by_evidence[static_cast<size_t>(Evidence::kUnchecked)].estimate()),
      unexamined(tallies.by_evidence[static_cast<size_t>(Evidence::kUnexamined)].estimate()),
      watched_bytes_(tallies.watched_bytes) {
    std::vector<RowTallies> drafts = std::move(tallies.found.rows);
    if (view.order != View::Order::kAsGiven) drafts = largest_first(drafts, profile, view, sort, top);
    drafts.resize(std::min(top, drafts.size()));
    rows.reserve(drafts.size());
    for (const RowTallies& draft : drafts)
        rows.push_back({profile.rows()[draft.index].key, draft.index, tallies.estimate(draft), draft.part->estimate()});
    extra = std::move(tallies.found.extra);
}

uint64_t Report::predating_bytes() const {
    return std::min(minus(history.last_gauges.heap_used_bytes, watched_bytes_), history.first_gauges.heap_used_bytes);
}

}  // namespace heapsnoop::analysis
