#include "target/launch/late_loader.h"

#include "target/attach/helper.h"
#include "target/discovery.h"

namespace heapsnoop::target {
namespace {

bool is_running(pid_t pid) try { return Process(pid).status().rss_bytes != 0; } catch (const Error&) {
    return false;
}

std::optional<LateLoader::Outcome> attach_to(pid_t pid) try {
    const Jvm jvm(pid);
    Helper::load(jvm);
    return {{pid, std::nullopt}};
} catch (const Error& error) {
    if (!is_running(pid)) return std::nullopt;
    return {{pid, error.what()}};
}

}  // namespace

std::optional<LateLoader::Outcome> LateLoader::advance(const std::function<bool(pid_t)>& is_ours) {
    std::set<pid_t> still_settled;
    const auto listed_jvms = list_jvms([&](pid_t pid) {
        const bool is_wanted = !settled_.contains(pid) && !attaching_.contains(pid) && is_ours(pid);
        if (!is_wanted) still_settled.insert(pid);
        return is_wanted;
    });
    settled_ = std::move(still_settled);
    for (const JvmProcessInfo& listed : listed_jvms) {
        settled_.insert(listed.pid);
        attaching_[listed.pid] = std::async(std::launch::async, attach_to, listed.pid);
    }
    for (auto& [pid, attach] : attaching_) {
        if (attach.wait_for(std::chrono::seconds(0)) != std::future_status::ready) continue;
        return attaching_.extract(pid_t{pid}).mapped().get();
    }
    return std::nullopt;
}

}  // namespace heapsnoop::target
