// The formats of `heapsnoop report`. docs/reports.md describes them.
#pragma once

#include <array>
#include <optional>

#include "render/output.h"

namespace heapsnoop::render {

/// What the user asked for. Where something is missing, the format has a default.
struct ReportRequest {
    analysis::View view = analysis::View::kLive;
    std::optional<analysis::By> by;
    analysis::Measure sort = analysis::Measure::kBytes;
    std::optional<size_t> top;
    std::vector<std::string> app_packages;
    analysis::Selection selection;
    /// Feeds the recording to the sink, and then checks the range against a profile that it has reached.
    std::function<void(events::Sink&, const analysis::Profile&)> replay;
};

struct Format {
    std::string_view word;
    std::array<std::string_view, 3> extensions;
    /// Throws UsageError if the format cannot do that.
    void (*check)(const ReportRequest&) = [](const ReportRequest&) {};
    /// Returns what the reader must be told beside the output, because it has no place for notes. Not escaped.
    std::vector<std::string> (*write)(const ReportRequest&, const Output&) = nullptr;
    bool is_binary = false;
};

/// The first is the default.
std::span<const Format> report_formats();

// Each of these writes the first `top` rows of a report.
void write_text(const analysis::Report& report, size_t top, const Output& out);
void write_json(const analysis::Report& report, size_t top, const Output& out);
void write_collapsed(const analysis::Report& report, size_t top, const Output& out);
/// The view must have a pprof type.
void write_pprof(const analysis::Report& report, size_t top, const Output& out);
/// The profile must also keep the CollectionLog and the Timeline.
void write_trace(const analysis::Report& report, size_t top, const Output& out);

}  // namespace heapsnoop::render
