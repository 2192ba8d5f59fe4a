#include "tracing/why_search.h"

#include <algorithm>
#include <thread>

#include "render/labels.h"
#include "retention/search_budget.h"
#include "retention/shortest_paths.h"
#include "target/jdk_bugs.h"
#include "util/units.h"

namespace heapsnoop::tracing {
namespace {

using namespace std::chrono_literals;
using analysis::RetentionReport;
using capture::SearchBudget;
using helper::search::Edge;
using helper::search::Hit;
using helper::search::Via;

/// Lets the application work off some of what has queued up.
constexpr auto kTimeBetweenPauses = 200ms;
constexpr uint64_t kMaxWalks = 1000;
constexpr std::string_view kVirtualThread = "java.lang.VirtualThread";

struct Reached {
    Hit hit;
    analysis::Retainers::ChainId chain;
};

/// Walks the heap as often as it takes and the budget allows, and keeps a chain to each target that it reaches.
class RetentionSearch {
public:
    RetentionSearch(const target::Jvm& jvm, const SearchLimits& limits, RetentionReport::Subject subject)
        : search(target::Helper::load_without_sampler(jvm)),
          findings{.subject = subject, .pid = static_cast<uint32_t>(jvm.process().pid())},
          budget_(jvm, SearchBudget::Work::kWalk, search.heap_used_bytes(), limits) {
        if (const auto refusal = target::virtual_thread_search_refusal(jvm))
            search.forbid_class(kVirtualThread, *refusal);
    }

    /// Ends early once it has reached that many targets.
    void run(uint64_t targets) {
        fmt::print(stderr, "pausing process {}\n", findings.pid);
        uint64_t skip = 0;
        do {
            const auto limits = budget_.next();
            if (!limits || findings.pauses == kMaxWalks) {
                findings.shortfall = analysis::Shortfall::kPause;
                break;
            }
            if (skip != 0) std::this_thread::sleep_for(kTimeBetweenPauses);
            skip = walk(*limits, skip);
        } while (skip != 0 && reached.size() < targets);
        if (reached.size() >= targets) findings.shortfall = analysis::Shortfall::kNone;
    }

    capture::HeapSearch search;
    RetentionReport findings;
    analysis::Retainers holdings;
    std::map<uint64_t, Reached> reached;  // by id; instances by address
    uint64_t threshold_bytes = 0;

private:
    uint64_t walk(const SearchLimits& limits, uint64_t skip) {
        auto answer = search.walk(limits, skip);
        budget_.spend(answer.outcome);
        findings.add_pause(answer.outcome);
        threshold_bytes = answer.outcome.threshold_bytes;
        const analysis::ShortestPaths paths(std::move(answer.edges));
        for (const Hit& hit : answer.hits) {
            const uint64_t key = findings.subject == RetentionReport::Subject::kSites ? hit.id : hit.object;
            if (reached.contains(key) || hit.size_bytes == 0) continue;
            std::vector<analysis::Link> links;
            for (const Edge& edge : paths.to(hit.object)) links.push_back(name(edge));
            if (links.empty()) continue;
            reached[key] = {hit, holdings.intern(analysis::fold_chain(links, search.class_name(hit.type)))};
        }
        std::erase_if(reached, [&](const auto& entry) {
            return findings.subject == RetentionReport::Subject::kClass &&
                   entry.second.hit.priority_bytes < threshold_bytes;
        });
        return answer.outcome.status == helper::search::Status::kOk ? answer.outcome.next_skip : 0;
    }

    analysis::Link name(const Edge& edge) {
        const bool has_member = edge.via == Via::kField || edge.via == Via::kStatic || edge.via == Via::kLocal;
        return {edge.via, edge.via < Via::kElided ? search.class_name(edge.type) : "",
                has_member ? search.member_name(edge) : ""};
    }

    SearchBudget budget_;
};

std::vector<uint64_t> types_called(const std::string& name, const std::vector<std::string>& names) {
    std::vector<uint64_t> exact, abbreviated;
    for (size_t type = 1; type < names.size(); type++) {
        if (names[type] == name) exact.push_back(type);
        if (names[type].ends_with('.' + name) || names[type].ends_with('$' + name)) abbreviated.push_back(type);
    }
    return exact.empty() ? abbreviated : exact;
}

}  // namespace

void require_searchable(const target::Jvm& jvm) {
    if (const auto refusal = target::virtual_thread_search_refusal(jvm))
        capture::HeapSearch(target::Helper::load_without_sampler(jvm)).forbid_class(kVirtualThread, *refusal);
}

RetentionReport search_sites(const target::Jvm& jvm, const SearchLimits& limits,
                             const analysis::SearchTargets& suspects, size_t top) {
    const auto chosen = suspects.choose(helper::search::kMaxTargets);
    std::vector<uint64_t> ids(chosen.size());
    std::ranges::transform(chosen, ids.begin(), &analysis::SearchTargets::Suspect::id);
    RetentionSearch hunt(jvm, limits, RetentionReport::Subject::kSites);
    if (const uint64_t targets = hunt.search.aim_at_objects(ids); targets != 0) hunt.run(targets);

    const analysis::Names& names = suspects.profile().names();
    for (const auto& suspect : chosen) {
        const std::string site = render::frame_label(suspect.key.place, names);
        const std::string type = render::class_label(suspect.key.type, names);
        if (const auto found = hunt.reached.find(suspect.id); found != hunt.reached.end()) {
            hunt.holdings.add_held(site, type, suspect.weight, found->second.chain);
        } else if (hunt.findings.shortfall != analysis::Shortfall::kNone && suspects.has_survived(suspect)) {
            hunt.holdings.add_unreached(site, type, suspect.weight);
        }
    }
    hunt.findings.holdings = hunt.holdings.ranked(top);
    return hunt.findings;
}

RetentionReport search_class(const target::Jvm& jvm, const SearchLimits& limits, const std::string& name, size_t top) {
    RetentionSearch hunt(jvm, limits, RetentionReport::Subject::kClass);
    const std::vector<uint64_t> types = types_called(name, hunt.search.class_names());
    if (types.empty()) {
        throw Error("process {} has loaded no class called {}; `why --histogram` lists the names", hunt.findings.pid,
                    name);
    }
    hunt.search.aim_at_classes(types);
    hunt.run(UINT64_MAX);
    for (const auto& [address, instance] : hunt.reached) {
        const uint64_t size_bytes = instance.hit.size_bytes;
        hunt.holdings.add_held("", hunt.search.class_name(instance.hit.type),
                               {size_bytes, std::max(size_bytes, hunt.threshold_bytes)}, instance.chain);
    }
    hunt.findings.holdings = hunt.holdings.ranked(top);
    return hunt.findings;
}

RetentionReport count_classes(const target::Jvm& jvm, const SearchLimits& limits, Collect collect) {
    capture::HeapSearch search(target::Helper::load_without_sampler(jvm));
    SearchBudget budget(jvm, SearchBudget::Work::kCount, search.heap_used_bytes(), limits);
    RetentionReport findings{.subject = RetentionReport::Subject::kHistogram,
                             .pid = static_cast<uint32_t>(jvm.process().pid())};
    fmt::print(stderr, "pausing process {}\n", findings.pid);
    findings.collected = collect == Collect::kFirst;
    if (findings.collected) findings.add_pause(search.collect().outcome);
    const auto answer = search.count(*budget.next());
    findings.add_pause(answer.outcome);
    findings.set_classes(answer.counts, search.class_names());
    return findings;
}

}  // namespace heapsnoop::tracing
