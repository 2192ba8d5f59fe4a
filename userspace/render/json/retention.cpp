#include <nlohmann/json.hpp>

#include "render/retention.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

using analysis::Shortfall;
using helper::search::Via;
using Json = nlohmann::ordered_json;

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

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json tally_json(const analysis::Tally& tally) {
    const auto interval = [](const analysis::Interval& of) {
        return Json{{"estimate", of.estimate}, {"low", of.low}, {"high", of.high}};
    };
    const analysis::Estimate estimate = tally.estimate();
    return {
        {"bytes", interval(estimate.bytes)}, {"objects", interval(estimate.objects)}, {"samples", estimate.samples}};
}

Json holding_json(const analysis::Holding& holding) {
    Json chains = Json::array();
    for (const analysis::Holder& holder : holding.holders) {
        Json links = Json::array();
        for (const analysis::Link& link : holder.chain) {
            links.push_back({{"kind", word_for(link.via, kVias)},
                             {"class", text_or_null(link.type)},
                             {"member", text_or_null(link.member)},
                             {"run", link.run},
                             {"period", link.period}});
        }
        chains.push_back({{"text", chain_label(holder.chain)}, {"held", tally_json(holder.held)}, {"links", links}});
    }
    return {{"site", text_or_null(holding.site)},
            {"class", holding.type},
            {"held", tally_json(holding.held)},
            {"unreached", tally_json(holding.unreached)},
            {"chains", chains}};
}

}  // namespace

std::string findings_json(const analysis::RetentionReport& findings, size_t top) {
    Json rows = Json::array();
    for (const analysis::Holding& holding : findings.holdings) rows.push_back(holding_json(holding));
    for (const analysis::ClassCount& row : findings.classes) {
        if (rows.size() < top) rows.push_back({{"class", row.type}, {"objects", row.objects}, {"bytes", row.bytes}});
    }
    const Json document{
        {"pid", findings.pid},
        {"pauses",
         {{"count", findings.pauses}, {"total_ns", findings.paused_ns}, {"longest_ns", findings.longest_pause_ns}}},
        {"added_bytes", findings.added_bytes},
        {"partial", findings.shortfall == Shortfall::kNone ? Json() : Json(word_for(findings.shortfall, kShortfalls))},
        {"rows", rows}};
    return document.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace heapsnoop::render
