#include "render/retention.h"
#include "render/json/figures.h"
#include "render/output.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

using analysis::Shortfall;
using helper::search::Via;

constexpr auto kVias = std::to_array<Word<Via>>({
    {"field", Via::kField},
    {"object", Via::kElement},
    {"static", Via::kStatic},
    {"class_of", Via::kClassOf},
    {"loader_of", Via::kLoaderOf},
    {"class_data", Via::kClassData},
    {"elided", Via::kElided},
    {"thread", Via::kThread},
    {"local", Via::kLocal},
    {"jni_global", Via::kJniGlobal},
    {"jvm", Via::kJvm},
});

constexpr auto kShortfalls = std::to_array<Word<Shortfall>>(
    {{"pause", Shortfall::kPause}, {"memory", Shortfall::kMemory}, {"shape", Shortfall::kShape}});

std::optional<std::string_view> text_or_null(std::string_view text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

void write_holding_members(JsonWriter& json, const analysis::Holding& holding) {
    json.member("site", text_or_null(holding.site)).member("class", holding.type);
    json.member("held", json_estimate(holding.held.estimate()))
        .member("unreached", json_estimate(holding.unreached.estimate()));
    json.objects("chains", holding.holders, [&](const analysis::Holder& holder) {
        json.member("text", chain_label(holder.chain)).member("held", json_estimate(holder.held.estimate()));
        json.objects("links", holder.chain, [&](const analysis::Link& link) {
            json.member("kind", word_for(link.via, kVias)).member("class", text_or_null(link.type));
            json.member("member", text_or_null(link.member)).member("run", link.run).member("period", link.period);
        });
    });
}

}  // namespace

std::string findings_json(const analysis::RetentionReport& findings, size_t top) {
    const auto write_members = [&](JsonWriter& json) {
        json.member("pid", findings.pid).object("pauses", [&] {
            json.member("count", findings.pauses)
                .member("total_ns", findings.paused_ns)
                .member("longest_ns", findings.longest_pause_ns);
        });
        json.member("added_bytes", findings.added_bytes);
        json.member(
            "partial",
            text_or_null(findings.shortfall == Shortfall::kNone ? "" : word_for(findings.shortfall, kShortfalls)));
        json.array("rows", [&] {
            for (const analysis::Holding& holding : findings.holdings)
                json.object([&] { write_holding_members(json, holding); });
            for (const analysis::ClassCount& row :
                 first_of(findings.classes, top - std::min(top, findings.holdings.size()))) {
                json.object(
                    [&] { json.member("class", row.type).member("objects", row.objects).member("bytes", row.bytes); });
            }
        });
    };
    return encode_json(write_members).text + '\n';
}

}  // namespace heapsnoop::render
