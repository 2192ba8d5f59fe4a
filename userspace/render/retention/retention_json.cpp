#include "render/json/figures.h"
#include "render/retention/link_labels.h"
#include "render/retention/retention.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

constexpr auto kVias = std::to_array<Word<events::Via>>({
    {"field", events::Via::kField},
    {"object", events::Via::kObject},
    {"static", events::Via::kStatic},
    {"class_of", events::Via::kClassOf},
    {"loader_of", events::Via::kLoaderOf},
    {"class_data", events::Via::kClassData},
    {"loader_data", events::Via::kLoaderData},
    {"elided", events::Via::kElided},
    {"within", events::Via::kShared},
    {"thread", events::Via::kThread},
    {"local", events::Via::kLocal},
    {"jni_global", events::Via::kJniGlobal},
    {"jvm", events::Via::kJvm},
    {"loaded_class", events::Via::kLoadedClass},
    {"several_roots", events::Via::kSeveralRoots},
    {"soft", events::Via::kSoft},
    {"weak", events::Via::kWeak},
    {"final", events::Via::kFinal},
    {"phantom", events::Via::kPhantom},
    {"garbage", events::Via::kGarbage},
});

std::optional<std::string_view> text_or_null(std::string_view text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

void write_link_members(JsonWriter& json, const events::Link& link) {
    json.member("kind", word_for(link.via, kVias)).member("class", text_or_null(link.type));
    json.member("member", text_or_null(link.member)).member("name", text_or_null(link.name));
}

void write_chain_members(JsonWriter& json, const events::Chain& chain) {
    json.member("text", chain_shape(chain)).objects("links", chain, [&](const events::Link& link) {
        write_link_members(json, link);
        json.member("run", link.run).member("period", link.period);
    });
}

void write_amount_members(JsonWriter& json, const events::Amount& amount) {
    json.member("objects", amount.objects).member("bytes", amount.bytes);
}

void write_classes(JsonWriter& json, JsonWriter::Name name, std::span<const events::ClassAmount> classes) {
    json.objects(name, classes, [&](const events::ClassAmount& part) {
        write_amount_members(json.member("class", text_or_null(part.type)), part.amount);
    });
}

void write_pauses(JsonWriter& json, const events::Pauses& pauses) {
    json.object("pauses", [&] {
        json.member("count", pauses.count).member("total_ns", pauses.total_ns).member("longest_ns", pauses.longest_ns);
    });
}

void write_holder_members(JsonWriter& json, const events::Retention& retention, const events::Holder& holder) {
    const events::Branch& branch = retention.branches[holder.branch];
    json.member("text", link_label(branch.link)).member("branch", holder.branch);
    json.member("path", path_labels(retention, holder.branch));
    json.object("retained", [&] { write_amount_members(json, branch.retained); });
    json.object("chain", [&] { write_chain_members(json, holder.chain); });
    write_classes(json, "classes", holder.classes);
    json.objects("sites", holder.sites, [&](const events::SiteAmount& site) {
        json.member("site", site.site).member("class", site.type).member("samples", site.samples);
        json.object("bytes", [&] {
            json.member("estimate", site.bytes).member("low", site.low_bytes).member("high", site.high_bytes);
        });
    });
}

void write_holders(JsonWriter& json, const events::Retention& retention, size_t top) {
    json.member("heap_used_bytes", heap_in_use(retention).bytes);
    json.objects("holders", first_of(retention.holders, top),
                 [&](const events::Holder& holder) { write_holder_members(json, retention, holder); });
    json.objects("loaders", retention.loaders, [&](const events::LoaderGroup& group) {
        json.member("class", group.type).member("leaked", group.is_leaked);
        json.member("loaders", group.loaders).member("classes", group.classes);
        json.object("retained", [&] { write_amount_members(json, group.retained); });
        json.object("chain", [&] { write_chain_members(json, group.chain); });
    });
}

void write_chain_row_members(JsonWriter& json, const analysis::ChainRow& row) {
    json.member("site", text_or_null(row.site)).member("class", row.type);
    json.member("held", json_estimate(row.held)).member("unreached", json_estimate(row.unreached));
    json.objects("chains", row.parts, [&](const analysis::ChainRow::Part& part) {
        write_chain_members(json, part.chain);
        json.member("held", json_estimate(part.held));
    });
}

}  // namespace

void write_retention_members(JsonWriter& json, const events::Retention& retention, size_t top) {
    write_pauses(json, retention.pauses);
    write_holders(json, retention, top);
    json.objects("tree", retention.branches, [&](const events::Branch& branch) {
        json.member("parent", branch.parent != events::Branch::kTop ? std::optional(branch.parent) : std::nullopt);
        write_link_members(json.member("text", link_label(branch.link)), branch.link);
        json.object("retained", [&] { write_amount_members(json, branch.retained); });
        write_classes(json, "classes", branch.classes);
    });
}

void write_retention_json(const analysis::RetentionReport& report, size_t top, const Output& out) {
    using enum analysis::RetentionReport::Subject;
    JsonWriter json(out);
    json.object([&] {
        json.member("pid", report.pid).member("added_bytes", 0).member("partial", nullptr);
        if (report.subject == kTree) return write_retention_members(json, report.retention, top);
        write_pauses(json, report.retention.pauses);
        if (report.subject == kHistogram) return write_classes(json, "rows", first_of(report.classes, top));
        json.objects("rows", report.rows, [&](const analysis::ChainRow& row) { write_chain_row_members(json, row); });
        if (report.subject == kSites) write_holders(json, report.retention, top);
    });
    out("\n");
}

}  // namespace heapsnoop::render
