#include "render/html/page_rows.h"

#include <unordered_map>

#include "render/html/page_data.h"

namespace heapsnoop::render {
namespace {

void write_page_row(JsonWriter& json, const analysis::View& view, uint32_t index, const analysis::Estimate& amount,
                    const analysis::Estimate& part) {
    const bool is_by_part = view.order == analysis::View::Order::kByPart;
    const analysis::Estimate& shown = is_by_part ? part : amount;
    if (shown.samples == 0) return;
    json.value(index);
    for (const analysis::Interval& interval : {shown.bytes, shown.objects})
        json.value(interval.estimate).value(interval.low).value(interval.high);
    json.value(shown.samples).value(is_by_part ? 0 : part.bytes.estimate);
}

}  // namespace

PageGroupings::PageGroupings(const analysis::SiteAndStackProfile& profiles)
    : profiles_(profiles),
      groupings_{groups_of_frames(analysis::By::kMethod), groups_of_frames(analysis::By::kPackage)} {
    Groups& pools = groupings_.emplace_back(Groups{analysis::By::kPool.word, profiles.stacks.pools()});
    for (const analysis::Profile::Row& row : profiles.stacks.rows()) pools.by_row.push_back(row.pool);
}

PageGroupings::Groups PageGroupings::groups_of_frames(const analysis::By& by) const {
    const analysis::Names& names = profiles_.stacks.names();
    Groups groups{by.word};
    std::unordered_map<std::string, uint32_t> numbers;
    for (events::FrameId frame = 0; frame < names.frames.size(); ++frame) {
        const auto [entry, is_new] = numbers.try_emplace(by.label(frame, names), numbers.size());
        if (is_new) groups.labels.push_back(entry->first);
        groups.by_frame.push_back(entry->second);
    }
    for (const analysis::Profile::Row& site : profiles_.sites.rows())
        groups.by_row.push_back(groups.by_frame[site.key.place]);
    return groups;
}

void PageGroupings::write(JsonWriter& json) const {
    json.member("leafSites", profiles_.sites.rows_by_stack()).object("groupings", [&] {
        for (const Groups& groups : groupings_) {
            json.object(groups.word, [&] {
                json.member("labels", page_texts(groups.labels));
                groups.by_frame.empty() ? json.member("byLeaf", groups.by_row)
                                        : json.member("byFrame", groups.by_frame);
            });
        }
    });
}

void PageGroupings::write_rows(JsonWriter& json, const analysis::ViewTallies& stacks,
                               const analysis::ViewTallies& sites) const {
    const auto write_row = [&](uint32_t index, const analysis::Estimate& amount, const analysis::Estimate& part) {
        write_page_row(json, stacks.view, index, amount, part);
    };
    for (const Groups& groups : groupings_) {
        const analysis::ViewTallies& parts = groups.by_frame.empty() ? stacks : sites;
        json.array(groups.word, [&] { parts.for_each_group(groups.by_row, write_row); });
    }
}

void write_page_site_rows(JsonWriter& json, const analysis::ViewTallies& sites) {
    json.array("siteRows", [&] {
        for (const analysis::RowTallies& row : sites.found.rows)
            write_page_row(json, sites.view, row.index, sites.estimate(row), row.part->estimate());
    });
}

}  // namespace heapsnoop::render
