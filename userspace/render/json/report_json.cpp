#include "render/json/report_json.h"

#include "render/words.h"

namespace heapsnoop::render {

ReportJson::ReportJson(const analysis::Report& report, const Output& out)
    : JsonWriter(out),
      report(report),
      names_(report.names),
      unsampled_(encode_json(json_estimate(analysis::Tally().bounds(report.profile.unsampled_live())))) {}

void ReportJson::row_members(analysis::RowKey key, const analysis::Estimate& estimate) {
    names_.write_row_members(*this, key, report.by());
    write_estimate_members(*this, estimate);
}

void ReportJson::collection_members(const analysis::NumberedCollection& collection) {
    member("number", collection.number).member("kind", word_for(collection.kind, kCollectionKinds));
    member("cause", names_.text(collection.cause)).member("start_ns", collection.start_ns);
    member("pause_ns", collection.pause_ns).member("forced", collection.forced);
}

void ReportJson::collection(Name name, const std::optional<analysis::NumberedCollection>& collection) {
    collection ? object(name, [&] { collection_members(*collection); }) : member(name, nullptr);
}

void ReportJson::amount(Name name, const analysis::Estimate& estimate, bool is_known) {
    if (!is_known) {
        member(name, nullptr);
    } else if (estimate.samples == 0) {
        member(name, unsampled_);
    } else {
        member(name, json_estimate(estimate));
    }
}

}  // namespace heapsnoop::render
