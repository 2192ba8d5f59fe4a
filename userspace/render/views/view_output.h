// How each view is shown. The command line and all formats take what they need from here.
#pragma once

#include "render/json/report_json.h"
#include "render/notes/notes.h"
#include "render/text/table.h"

namespace heapsnoop::render {

/// Takes an amount of a row, and the frame above the root that its collapsed line gets, if any.
using PartVisitor = std::function<void(std::string_view heading, const analysis::Estimate& amount)>;

/// A view sets the members in which it differs from a plain table of amounts.
struct ViewOutput {
    using Report = analysis::Report;

    /// What is left of the view while no collection has shown which objects died.
    enum class WithoutDeaths : uint8_t { kNothing, kPart, kAll };
    /// Go's sample types, which are all that pprof's tools know.
    enum class PprofType : uint8_t { kNone, kAllocated, kInUse };

    const analysis::View& view;
    /// What the profile must keep for the columns and members, beyond what the rows need.
    std::optional<analysis::Detail> detail;
    WithoutDeaths without_deaths = WithoutDeaths::kNothing;

    // Text.
    std::string_view title;  // before the total
    void (*write_table)(const Report&, size_t top, const Output&) = write_amounts_table;
    /// Which collections the figures rest on. May be empty.
    std::string (*basis)(const Report&) = [](const Report& report) { return latest_basis(report); };
    std::string_view next_step;
    bool next_step_needs_jvm = false;
    /// Whether the holders that a search found follow the rows.
    bool shows_search = false;

    // Notes.
    /// A reason of its own for having nothing to show.
    NoteFinder missing_evidence = no_note;
    /// On what it has concluded. These come before the notes on the JVM.
    std::array<NoteFinder, 2> conclusion_notes{no_note, no_note};
    /// On its amounts. This comes before the notes on sampling.
    NoteFinder amount_note = no_note;
    /// Whether a first row with few samples is worth a note.
    bool notes_thin_evidence = true;

    // JSON: further members of the report, and of each row.
    void (*write_members)(ReportJson&) = [](ReportJson&) {};
    void (*write_row_members)(ReportJson&, const Report::Row&) = [](ReportJson&, const Report::Row&) {};

    // The other formats.
    void (*collapse)(const Report&, const Report::Row&, const PartVisitor&) =
        [](const Report&, const Report::Row& row, const PartVisitor& visit) { visit("", row.estimate); };
    PprofType pprof_type = PprofType::kNone;
    /// Whether the page's flame graph offers it. VIEWS in page/src/ then needs its caption.
    bool is_on_page = false;
};

/// Every view, in the order of the help. Each is defined in a file of its own in this folder.
extern const ViewOutput kLiveOutput, kAllocOutput, kGarbageOutput, kPeakOutput, kLeaksOutput, kLifetimesOutput,
    kGcOutput;
inline constexpr std::array kViews{&kLiveOutput,  &kAllocOutput,     &kGarbageOutput, &kPeakOutput,
                                   &kLeaksOutput, &kLifetimesOutput, &kGcOutput};

/// The view must be one of kViews.
inline const ViewOutput& output_of(const analysis::View& view) {
    return **std::ranges::find(kViews, view, [](const ViewOutput* output) { return output->view; });
}

/// What a profile must keep to show a view in full.
inline analysis::Details details_for(const analysis::View& view) {
    analysis::Details details;
    for (const auto& detail : {view.detail, output_of(view).detail}) {
        if (detail) details.push_back(*detail);
    }
    return details;
}

}  // namespace heapsnoop::render
