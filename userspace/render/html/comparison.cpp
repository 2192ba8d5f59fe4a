#include "render/comparison.h"
#include "render/html/page_data.h"
#include "render/labels.h"

namespace heapsnoop::render {
namespace {

std::string page_change(const analysis::SiteChange& site) {
    return json_object({{"frame", page_text(frame_label(site.key.place, *site.names))},
                        {"method", page_text(method_label(site.key.place, *site.names))},
                        {"type", page_text(class_label(site.key.type, *site.names))},
                        {"before", page_interval(site.before)},
                        {"after", page_interval(site.after)},
                        {"change", page_interval(site)}});
}

std::string page_changes(const Comparison& comparison, const analysis::Changes& changes, size_t top) {
    const auto side_json = [&](const analysis::SiteAndStackProfile& run) {
        return json_object({{"scale", concat(analysis::scale_of(run.stacks, changes.per))},
                            {"weights", page_weights({run.stacks, changes.view, analysis::Measure::kBytes})}});
    };
    const auto shown = std::span(changes.sites).first(std::min(top, changes.sites.size()));
    return json_object({{"view", page_text(word_for(changes.view, kViews))},
                        {"title", page_text(changes_title(changes))},
                        {"unit", page_text(changes.per == analysis::Per::kSecond ? "/s" : "")},
                        {"sites", json_list(shown, page_change)},
                        {"sides", json_list(comparison.runs, side_json)}});
}

}  // namespace

void write_comparison_html(const Comparison& comparison, size_t top, const Output& out) {
    const auto compared_run = [&](const analysis::SiteAndStackProfile& run) {
        return json_object({{"notes", json_list(run_cautions(run.sites), page_text)},
                            {"timeline", page_timeline(run.sites)},
                            {"tree", comparison.changes.empty() ? "null" : page_tree(run.stacks)}});
    };
    const auto cells = [](const std::vector<std::string>& row) { return json_list(row, page_text); };
    const auto changes = [&](const analysis::Changes& of_view) { return page_changes(comparison, of_view, top); };
    write_page(json_object({{"table", json_list(comparison_table(comparison), cells)},
                            {"flagCount", std::to_string(comparison.flags.size())},
                            {"runs", json_list(comparison.runs, compared_run)},
                            {"changes", json_list(comparison.changes, changes)}}),
               out);
}

}  // namespace heapsnoop::render
