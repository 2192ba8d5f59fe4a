// The outputs of `heapsnoop compare`. docs/reports.md describes them.
#pragma once

#include <deque>

#include "analysis/compare/comparison.h"
#include "analysis/site_and_stack_profile.h"
#include "render/output.h"
#include "render/words.h"

namespace heapsnoop::render {

inline constexpr auto kPers =
    std::to_array<Word<analysis::Per>>({{"second", analysis::Per::kSecond}, {"run", analysis::Per::kRun}});

struct Comparison {
    std::vector<std::string> files;
    std::deque<analysis::SiteAndStackProfile> runs;  // one for each file
    std::vector<analysis::DifferingFlag> flags;
    std::vector<analysis::Changes> changes;  // only of two runs
};

/// Rows of a heading and a cell for each run: the files, the flags that differ, then the figures. Not escaped.
std::vector<std::vector<std::string>> comparison_table(const Comparison& comparison);
/// What to know before trusting a run's figures. Not escaped.
std::vector<std::string> run_cautions(const analysis::Profile& run);
/// "Live bytes: 2 of 14 sites changed by more than noise"
std::string changes_title(const analysis::Changes& changes);

/// `top` limits each list of changes.
void write_comparison_text(const Comparison& comparison, size_t top, const Output& out);
void write_comparison_json(const Comparison& comparison, size_t top, const Output& out);
void write_comparison_html(const Comparison& comparison, size_t top, const Output& out);

struct ComparisonFormat {
    std::string_view word;
    std::array<std::string_view, 1> extensions;
    void (*write)(const Comparison&, size_t top, const Output&) = nullptr;
    size_t default_top = kAllRows;
    bool has_timelines = false;
};

/// The first is the default.
inline constexpr auto kComparisonFormats = std::to_array<ComparisonFormat>({
    {.word = "text", .extensions = {".txt"}, .write = write_comparison_text, .default_top = 10},
    {.word = "json", .extensions = {".json"}, .write = write_comparison_json},
    {.word = "html", .extensions = {".html"}, .write = write_comparison_html, .has_timelines = true},
});

}  // namespace heapsnoop::render
