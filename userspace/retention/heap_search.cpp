#include "retention/heap_search.h"

#include <sys/socket.h>

#include <algorithm>

#include "hotspot/java_names.h"
#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/wait.h"

namespace heapsnoop::capture {
namespace {

using namespace std::chrono_literals;

constexpr auto kSearchAnswerLimit = 5min;
constexpr auto kCleanUpLimit = 2s;
constexpr uint64_t kClassListBytes = 128 << 20;
constexpr uint64_t kSmallAnswerBytes = 4 << 20;
constexpr size_t kMaxMemberNames = 65536;

template <typename T>
void append_items(std::vector<T>& items, std::string_view bytes) {
    const size_t before = items.size();
    items.resize(before + bytes.size() / sizeof(T));
    if (items.size() > before) std::memcpy(&items[before], bytes.data(), (items.size() - before) * sizeof(T));
}

std::vector<std::string_view> texts_of(const HeapSearch::Answer& answer) {
    return target::split(answer.text, std::string_view("\0", 1));
}

search::Command pausing(search::Verb verb, const HeapSearch::Limits& limits) {
    return {.verb = verb,
            .limit_ns = static_cast<uint64_t>(limits.pause.count()),
            .tail_ns = static_cast<uint64_t>(limits.estimated_tail.count()),
            .limit_bytes = limits.memory_bytes};
}

}  // namespace

HeapSearch::HeapSearch(const target::Helper& helper) : pid_(helper.process().pid()), lease_(helper) {
    lease_.hold({HS_ACTION_HOLD});
    lease_.send({.action = HS_ACTION_SEARCH});
    const Answer answer = read_answer(kSearchAnswerLimit, kClassListBytes);
    for (const auto signature : texts_of(answer)) class_names_.push_back(hotspot::type_name(signature));
    heap_used_bytes_ = answer.outcome.heap_used_bytes;
}

HeapSearch::~HeapSearch() {
    const search::Command end{.verb = search::Verb::kEnd};
    if (send(lease_.fd(), &end, sizeof end, MSG_DONTWAIT | MSG_NOSIGNAL) > 0) {
        wait_readable({lease_.fd()}, Clock::now() + kCleanUpLimit);
    }
}

uint64_t HeapSearch::aim(search::Verb verb, std::span<const uint64_t> ids) {
    uint64_t targets = 0;
    while (!ids.empty()) {
        const auto count = static_cast<uint32_t>(std::min<size_t>(ids.size(), search::kIdsPerCommand));
        search::Command command{.verb = verb, .id_count = count};
        std::ranges::copy(ids.first(count), command.ids);
        targets = ask(command).outcome.targets;
        ids = ids.subspan(count);
    }
    return targets;
}

void HeapSearch::forbid_class(std::string_view name, const Error& refusal) {
    refusal_ = refusal;
    const uint64_t type = std::ranges::find(class_names_, name) - class_names_.begin();
    aim(search::Verb::kForbidClasses, {&type, 1});  // a type that is not listed is refused too
}

HeapSearch::Answer HeapSearch::walk(const Limits& limits, uint64_t skip) {
    search::Command command = pausing(search::Verb::kWalk, limits);
    command.skip = skip;
    return ask(command);
}

HeapSearch::Answer HeapSearch::count(const Limits& limits) { return ask(pausing(search::Verb::kCount, limits)); }

HeapSearch::Answer HeapSearch::collect() { return ask({.verb = search::Verb::kCollect}); }

const std::string& HeapSearch::member_name(const search::Edge& edge) {
    static const std::string kUnknown = "?";
    const bool is_method = edge.via == search::Via::kLocal;
    const std::pair<uint32_t, uint32_t> key(is_method ? 0 : edge.type, edge.member);
    if (const auto found = member_names_.find(key); found != member_names_.end()) return found->second;
    if (edge.member == search::kUnknownMember || member_names_.size() == kMaxMemberNames) return kUnknown;

    const auto verb = is_method ? search::Verb::kNameMethod : search::Verb::kNameField;
    const Answer answer = ask({.verb = verb, .type = key.first, .member = key.second});
    const auto texts = texts_of(answer);
    std::string name = texts.empty() ? kUnknown : hotspot::from_modified_utf8(texts.back());
    if (texts.size() == 2) name = hotspot::type_name(texts.front()) + '.' + name;
    constexpr size_t kMaxNameBytes = 1024;
    return member_names_[key] = name.substr(0, kMaxNameBytes);
}

HeapSearch::Answer HeapSearch::ask(const search::Command& command) {
    send(lease_.fd(), &command, sizeof command, MSG_DONTWAIT | MSG_NOSIGNAL);
    return read_answer(kSearchAnswerLimit + std::chrono::nanoseconds(command.limit_ns),
                       kSmallAnswerBytes + command.limit_bytes / 2 + class_names_.size() * sizeof(search::Count));
}

HeapSearch::Answer HeapSearch::read_answer(std::chrono::nanoseconds limit, uint64_t limit_bytes) {
    const auto deadline = Clock::now() + limit;
    std::vector<char> message(sizeof(search::Part) + search::kPartBytes);
    Answer answer;
    for (uint64_t read_bytes = 0; read_bytes <= limit_bytes;) {
        if (!wait_readable({lease_.fd()}, deadline) || Clock::now() > deadline) {
            throw Error("process {} did not answer the search; check that it is not stopped", pid_);
        }
        const ssize_t length = recv(lease_.fd(), message.data(), message.size(), MSG_DONTWAIT);
        search::Part part{};
        std::memcpy(&part, message.data(), sizeof part);
        if (length < static_cast<ssize_t>(sizeof part)) {
            throw Error("process {} ended or gave up during the search; check that it is running, and try again", pid_);
        }
        read_bytes += length;
        if (part.magic != search::Part::kMagic) {
            hs_notice notice{};
            std::memcpy(&notice, message.data(), sizeof notice);
            if (notice.kind == HS_NOTICE_OUT_OF_MEMORY) continue;
            break;
        }
        const std::string_view bytes(message.data() + sizeof part, length - sizeof part);
        if (part.content == search::Content::kText) answer.text += bytes;
        if (part.content == search::Content::kEdges) append_items(answer.edges, bytes);
        if (part.content == search::Content::kHits) append_items(answer.hits, bytes);
        if (part.content == search::Content::kCounts) append_items(answer.counts, bytes);
        if (part.content != search::Content::kOutcome) continue;

        std::memcpy(&answer.outcome, bytes.data(), sizeof answer.outcome);
        if (answer.outcome.status == search::Status::kUnknownJvm) {
            throw Error("process {} walks its heap in a way that heapsnoop does not know; use --histogram", pid_);
        }
        if (answer.outcome.status == search::Status::kForbidden && refusal_) throw Error(*refusal_);
        if (answer.outcome.status > search::Status::kOutOfMemory) break;
        return answer;
    }
    throw Error("process {} refused the search; check that it is not shutting down, and that it has /proc", pid_);
}

}  // namespace heapsnoop::capture
