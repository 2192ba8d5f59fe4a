#include <fmt/core.h>

#include "analysis/views/collection_log.h"
#include "render/labels.h"
#include "render/views/view_output.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::CollectionLog;
using analysis::Report;

constexpr size_t kRowsShownPerCollection = 2;

std::string amount_cells(const analysis::Estimate& estimate, bool is_known) {
    return fmt::format("{:>9} {:<11}", is_known ? format_bytes(estimate.bytes.estimate) : "?",
                       error_bar(estimate.bytes));
}

void write_parts(const Report& report, std::string_view verb, const CollectionLog::Amount& amount, const Output& out) {
    for (const CollectionLog::Part& part : first_of(amount.largest, kRowsShownPerCollection)) {
        out(fmt::format("{:>17} {:>9}  {}\n", verb, format_bytes(part.estimate.bytes.estimate),
                        printable(brief_row_label(part.row, report.profile))));
    }
}

void write_gc_tables(const Report& report, size_t top, const Output& out) {
    const auto& entries = report.profile.kept<CollectionLog>().entries();
    const bool knows_deaths = report.history.start.liveness == events::Liveness::kTracked;
    const bool knows_moves = analysis::shows_moves(report.history.start);
    uint64_t collections = 0;
    uint64_t paused_ns = 0;
    uint64_t longest_ns = 0;
    for (const CollectionLog::Entry& entry : entries) {
        collections += analysis::ages_objects(entry.collection) ? 1 : 0;
        paused_ns += entry.collection.pause_ns;
        longest_ns = std::max(longest_ns, entry.collection.pause_ns);
    }
    if (entries.empty()) return out("No collections\n");
    out(fmt::format("{}{} paused the JVM for {} in all; the longest pause was {}\n", plural(collections, "collection"),
                    collections == entries.size()
                        ? ""
                        : fmt::format(" and {} of concurrent cycles", plural(entries.size() - collections, "pause")),
                    time_label(paused_ns), time_label(longest_ns)));

    const std::string amounts = fmt::format("{:>9} {:<11} {:>9} {:<11}", "freed", "(95%)", "promoted", "(95%)");
    out(fmt::format("{:>6} {:>10} {:<6} {:>9} {}  cause\n", "number", "at", "kind", "pause", amounts));
    for (const CollectionLog::Entry& entry : entries) {
        const analysis::NumberedCollection& collection = entry.collection;
        out(fmt::format("{:>6} {:>9.3f}s {:<6} {:>9} {} {}  {}\n",
                        analysis::ages_objects(collection) ? std::to_string(collection.number) : "",
                        static_cast<double>(collection.start_ns) / 1e9, word_for(collection.kind, kCollectionKinds),
                        collection.kind == events::CollectionKind::kCycle ? "-" : time_label(collection.pause_ns),
                        amount_cells(entry.freed.total, knows_deaths), amount_cells(entry.promoted.total, knows_moves),
                        printable(cause_label(collection, report.names))));
        write_parts(report, "freed", entry.freed, out);
        write_parts(report, "promoted", entry.promoted, out);
    }
    if (report.rows.empty()) return;

    out("\n" + title(report));
    out(fmt::format("{}  {}\n", amounts, report.by().heading));
    const auto cells = [&](const Report::Row& row) {
        return amount_cells(row.estimate, knows_deaths) + " " + amount_cells(row.part, knows_moves);
    };
    write_rows(report, top, cells, out);
}

void write_gc_members(ReportJson& json) {
    const analysis::Profile& profile = json.report.profile;
    const events::Start& start = profile.history().start;
    const auto write_part = [&](const CollectionLog::Part& part) {
        json.row_members(profile.rows()[part.row].key, part.estimate);
    };
    const auto write_entry = [&](const CollectionLog::Entry& entry) {
        json.collection_members(entry.collection);
        json.amount("freed", entry.freed.total, start.liveness == events::Liveness::kTracked);
        json.amount("promoted", entry.promoted.total, analysis::shows_moves(start));
        json.amount("copied", entry.copied, analysis::shows_moves(start));
        json.objects("freed_rows", entry.freed.largest, write_part);
        json.objects("promoted_rows", entry.promoted.largest, write_part);
    };
    json.objects("gc", profile.kept<CollectionLog>().entries(), write_entry, JsonWriter::Layout::kLinePerItem);
}

void collapse_collected(const Report& /*report*/, const Report::Row& row, const PartVisitor& visit) {
    visit("[freed]", row.estimate);
    visit("[promoted]", row.part);
}

}  // namespace

constinit const ViewOutput kGcOutput{
    .view = analysis::View::kGc,
    .without_deaths = ViewOutput::WithoutDeaths::kPart,
    .title = "Freed",
    .write_table = write_gc_tables,
    .basis = [](const Report&) { return std::string(); },
    .notes_thin_evidence = false,
    .write_members = write_gc_members,
    .write_row_members = [](ReportJson& json, const Report::Row& row) { json.amount("promoted", row.part, true); },
    .collapse = collapse_collected,
    .is_on_page = true,
};

}  // namespace heapsnoop::render
