#pragma once

#include "render/json/figures.h"
#include "render/json/names.h"
#include "render/output.h"

namespace heapsnoop::render {

/// The writer of a JSON report, with the pieces that its views share.
class ReportJson : public JsonWriter {
public:
    ReportJson(const analysis::Report& report, const Output& out);

    /// What a row stands for, and its estimate.
    void row_members(analysis::RowKey key, const analysis::Estimate& estimate);
    void collection_members(const analysis::NumberedCollection& collection);
    void collection(Name name, const std::optional<analysis::NumberedCollection>& collection);
    /// Of watched objects, or null. With no sample, its upper bounds say how much there may still have been.
    void amount(Name name, const analysis::Estimate& estimate, bool is_known);

    const analysis::Report& report;

private:
    JsonNames names_;
    EncodedJson unsampled_;
};

/// For a view whose rows have what is unchecked as their part.
inline void write_unchecked_member(ReportJson& json, const analysis::Report::Row& row) {
    json.member("unchecked", json_estimate(row.part));
}

}  // namespace heapsnoop::render
