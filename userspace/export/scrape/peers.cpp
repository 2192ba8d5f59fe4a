#include "export/scrape/peers.h"

#include <rapidjson/reader.h>

#include <utility>

#include "util/log.h"

namespace heapsnoop::exporting {
namespace {

constexpr std::chrono::seconds kPeerTimeout{5};
constexpr size_t kMaxRepliesInRound = 128;
constexpr size_t kMaxGatheredBytes = 24 << 20;  // below what the server holds for its clients
constexpr const char* kPlainText = "text/plain; charset=utf-8";

/// What is between the brackets, if the text is a JSON list.
std::optional<std::string_view> items_of(const std::string& text) {
    rapidjson::StringStream stream(text.c_str());
    rapidjson::BaseReaderHandler<> ignored;
    constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseValidateEncodingFlag;
    if (!text.starts_with('[') || !rapidjson::Reader().Parse<kFlags>(stream, ignored) || stream.Tell() != text.size()) {
        return std::nullopt;
    }
    const size_t first = text.find_first_not_of(" \t\r\n", 1);
    return std::string_view(text).substr(first, text.rfind(']') - first);
}

}  // namespace

void Peers::gather_targets(const http::Reply& reply) {
    if (!name_) return reply({404, kPlainText, "This daemon knows of no others; set peers, or ask for /targets.\n"});
    if (round_.replies.size() >= kMaxRepliesInRound) {
        return reply({503, kPlainText, "Too many requests are waiting; try later.\n"});
    }
    round_.replies.push_back(reply);
    if (round_.replies.size() > 1) return;
    http::resolve(loop_, *name_, [this](const std::vector<http::Address>& peers) { ask(peers); });
}

void Peers::ask(const std::vector<http::Address>& peers) {
    round_.asked = round_.unanswered = peers.size();
    if (peers.empty()) {
        round_.first_failure = "the name has no address";
        return end_round();
    }
    // Each names its targets by the address at which it was asked.
    for (const http::Address& peer : peers) {
        http::Client(loop_, {.url = {.address = peer, .authority = peer.text(), .path = "/targets"}})
            .get(kPeerTimeout, [this, peer](const http::Answer& answer) { take(peer, answer); });
    }
}

void Peers::take(const http::Address& peer, const http::Answer& answer) {
    const auto items = answer.status == 200 ? items_of(answer.body) : std::nullopt;
    if (items && round_.targets.size() + items->size() <= kMaxGatheredBytes) {
        round_.targets.append(round_.targets.empty() || items->empty() ? "" : ",").append(*items);
    } else if (round_.failed++ == 0) {
        const std::string cause = items                ? "the list is too long"
                                  : answer.status != 0 ? "its answer is no list of targets"
                                                       : answer.failure;
        round_.first_failure = fmt::format("{}: {}", peer.text(), cause);
    }
    if (--round_.unanswered == 0) end_round();
}

/// A scraper keeps its last list after an error. One node that is down must not freeze that list, so it is left out.
void Peers::end_round() {
    const Round round = std::exchange(round_, {});
    if (std::exchange(logged_failed_, round.failed) != round.failed && round.failed != 0) {
        log_line("{} of {} peers gave no targets, such as {}", round.failed, round.asked, round.first_failure);
    }
    const http::Response response =
        round.failed == round.asked
            ? http::Response{502, kPlainText,
                             fmt::format("No peer gave its targets ({}); check peers.\n", round.first_failure)}
            : http::Response{200, "application/json", '[' + round.targets + "]\n"};
    for (const http::Reply& reply : round.replies) reply(response);
}

}  // namespace heapsnoop::exporting
