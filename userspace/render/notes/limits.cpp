#include "render/notes/limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "render/words.h"
#include "util/text.h"

namespace heapsnoop::render {

std::optional<std::string> collector_limit(const events::Start& jvm, bool wants_gc) {
    using enum events::Collector;
    if (jvm.liveness == events::Liveness::kOffByRequest && !wants_gc) return {};
    if (jvm.collector == kEpsilon)
        return "Epsilon never collects, not even for --gc, so only allocations show; run the JVM with another "
               "collector";
    const bool is_shenandoah = jvm.collector == kShenandoah || jvm.collector == kGenerationalShenandoah;
    if (wants_gc && is_shenandoah && std::ranges::count(jvm.flags, "DisableExplicitGC=true") != 0)
        return "Shenandoah ignores --gc under -XX:+DisableExplicitGC; start the JVM without that flag";
    if (jvm.liveness == events::Liveness::kOffForCollector) {
        return "the tables of this generational ZGC cannot be read, so only allocations show; --live --gc follows "
               "objects all the same, and keeps garbage alive";
    }
    if (!wants_gc && jvm.collector == kGenerationalShenandoah)
        return "on generational Shenandoah only a forced collection confirms that an object is alive; use --gc";
    return {};
}

std::optional<std::string> layout_limit(const events::Start& start) {
    std::vector<std::string> effects;
    for (const auto& [effect, feature] : kWithoutFeature) {
        if (!start.has(feature)) effects.emplace_back(effect);
    }
    if (effects.empty()) return {};
    return fmt::format(
        "heapsnoop does not recognise all of this JVM's internal structures, so {}. `heapsnoop doctor PID` says what "
        "is missing.",
        join(effects, "; "));
}

std::optional<std::string> out_of_memory_limit(const events::Start& start) {
    if (start.has(events::Feature::kOutOfMemory)) return {};
    return "OutOfMemoryErrors may be missing from the recording, since listening for them would make this JVM print a "
           "line for each. That is so if its heap was full at the start, if it lacks the module jdk.management, or if "
           "it logs the tag jvmti.";
}

std::vector<std::string> foreseen_limits(const events::Start& start, bool wants_gc) {
    std::vector<std::string> limits;
    for (const auto& limit : {collector_limit(start, wants_gc), layout_limit(start), out_of_memory_limit(start)}) {
        if (limit) limits.push_back(*limit);
    }
    if (wants_gc && start.liveness == events::Liveness::kOffByRequest)
        limits.emplace_back(
            "--gc pauses the JVM, but with --no-live it has no object to confirm; leave one of them out");
    return limits;
}

}  // namespace heapsnoop::render
