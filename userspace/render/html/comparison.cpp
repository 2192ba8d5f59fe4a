#include "render/comparison.h"

#include "analysis/compare/frame_changes.h"
#include "render/html/page_data.h"
#include "render/labels.h"

namespace heapsnoop::render {
namespace {

constexpr auto kGraphStarts =
    std::to_array<Word<analysis::GraphStart>>({{"root", analysis::GraphStart::kRoot},
                                               {"site", analysis::GraphStart::kSite},
                                               {"innermost", analysis::GraphStart::kInnermost},
                                               {"class", analysis::GraphStart::kClass}});

/// The verdicts on the frames of every graph that the page can draw.
void write_page_graphs(JsonWriter& json, const Comparison& comparison, bool has_lines) {
    const analysis::JoinedStacks stacks(comparison.runs[0].stacks, comparison.runs[1].stacks, has_lines);
    for (const analysis::Changes& changes : comparison.changes) {
        for (const Word<analysis::GraphStart>& start : kGraphStarts) {
            json.object([&] {
                json.member("view", changes.view.word).member("start", start.first).member("hasLines", has_lines);
                json.array("changed", [&] {
                    for (const analysis::FrameChange& frame : stacks.changed_frames(changes, start.second))
                        json.value(std::array<int64_t, 4>{frame.first_row, frame.rows, frame.low, frame.high});
                });
            });
        }
    }
}

void write_page_changes(JsonWriter& json, const Comparison& comparison, const analysis::Changes& changes, size_t top) {
    json.member("view", changes.view.word).member("title", changes_title(changes));
    json.member("unit", changes.per == analysis::Per::kSecond ? "/s" : "");
    json.objects("sites", first_of(changes.sites, top), [&](const analysis::SiteChange& site) {
        json.member("frame", printable(frame_label(site.key.place, *site.names)));
        json.member("method", printable(method_label(site.key.place, *site.names)));
        json.member("type", printable(class_label(site.key.type, *site.names)));
        json.member("before", page_interval(site.before)).member("after", page_interval(site.after));
        json.member("change", page_interval(site));
    });
    json.objects("sides", comparison.runs, [&](const analysis::SiteAndStackProfile& run) {
        json.member("scale", analysis::scale_of(run.stacks, changes.per));
        write_page_weights(json, {run.stacks, changes.view});
    });
}

}  // namespace

void write_comparison_html(const Comparison& comparison, size_t top, const Output& out) {
    PageWriter::write_page(out, [&](PageWriter& json) {
        const auto table = comparison_table(comparison);
        json.member("table", std::views::transform(table, page_texts)).member("flagCount", comparison.flags.size());
        json.objects("runs", comparison.runs, [&](const analysis::SiteAndStackProfile& run) {
            json.member("notes", page_texts(run_cautions(run.sites)));
            write_page_timeline(json, run.sites);
            if (comparison.changes.empty()) {
                json.member("tree", nullptr);
            } else {
                write_page_tree(json, run.stacks);
            }
        });
        json.objects("changes", comparison.changes,
                     [&](const analysis::Changes& changes) { write_page_changes(json, comparison, changes, top); });
        json.array("graphs", [&] {
            if (comparison.changes.empty()) return;
            for (const bool has_lines : {false, true}) write_page_graphs(json, comparison, has_lines);
        });
    });
}

}  // namespace heapsnoop::render
