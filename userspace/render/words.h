// The words that options and outputs use for enumerators.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "analysis/leaks/findings.h"
#include "analysis/report.h"

namespace heapsnoop::render {

template <typename Enum>
using Word = std::pair<std::string_view, Enum>;

inline constexpr auto kMeasures = std::to_array<Word<analysis::Measure>>(
    {{"bytes", analysis::Measure::kBytes}, {"objects", analysis::Measure::kObjects}});

inline constexpr auto kCollectors = std::to_array<Word<events::Collector>>({
    {"Serial", events::Collector::kSerial},
    {"Parallel", events::Collector::kParallel},
    {"G1", events::Collector::kG1},
    {"ZGC", events::Collector::kZ},
    {"generational ZGC", events::Collector::kGenerationalZ},
    {"Shenandoah", events::Collector::kShenandoah},
    {"generational Shenandoah", events::Collector::kGenerationalShenandoah},
    {"Epsilon", events::Collector::kEpsilon},
});

inline constexpr auto kLivenesses = std::to_array<Word<events::Liveness>>({
    {"tracked", events::Liveness::kTracked},
    {"off_by_request", events::Liveness::kOffByRequest},
    {"off_for_collector", events::Liveness::kOffForCollector},
});

/// What follows when a feature is off.
inline constexpr auto kWithoutFeature = std::to_array<Word<events::Feature>>({
    {"the causes of collections and the size of metaspace are unknown", events::Feature::kPerfCounters},
    {"the number of threads and the JVM's own count of allocation are unknown, and -i 0 is refused",
     events::Feature::kThreadList},
    {"the share born in a TLAB and the JVM's own count of allocation are unknown, and -i 0 is refused",
     events::Feature::kThreadCounters},
    {"stacks are taken with JVMTI, which costs more", events::Feature::kWalker},
    {"spaces and kinds of collection are unknown, and only --gc confirms live objects", events::Feature::kSpaces},
});

inline constexpr auto kFrameKinds = std::to_array<Word<events::FrameKind>>({
    {"java", events::FrameKind::kJava},
    {"native", events::FrameKind::kNative},
    {"marker", events::FrameKind::kMarker},
});

inline constexpr auto kCollectionKinds = std::to_array<Word<events::CollectionKind>>({
    {"young", events::CollectionKind::kYoung},
    {"full", events::CollectionKind::kFull},
    {"remark", events::CollectionKind::kRemark},
    {"pause", events::CollectionKind::kPause},
    {"cycle", events::CollectionKind::kCycle},
});

inline constexpr auto kSpaceWords = std::to_array<Word<events::Space>>({
    {"eden", events::Space::kEden},
    {"survivor", events::Space::kSurvivor},
    {"survivor0", events::Space::kSurvivor0},
    {"survivor1", events::Space::kSurvivor1},
    {"old", events::Space::kOld},
    {"humongous", events::Space::kHumongous},
    {"unknown", events::Space::kUnknown},
});

inline constexpr auto kDoubts = std::to_array<Word<analysis::Doubt>>({
    {"unconfirmed", analysis::Doubt::kUnconfirmed},
    {"few_samples", analysis::Doubt::kFewSamples},
    {"uneven", analysis::Doubt::kUneven},
    {"recent", analysis::Doubt::kRecent},
    {"idle", analysis::Doubt::kIdle},
    {"resized", analysis::Doubt::kResized},
    {"few_steps", analysis::Doubt::kFewSteps},
    {"unreleased", analysis::Doubt::kUnreleased},
    {"replacing", analysis::Doubt::kReplacing},
    {"narrowed", analysis::Doubt::kNarrowed},
    {"stopped", analysis::Doubt::kStopped},
    {"backlog", analysis::Doubt::kBacklog},
});

inline constexpr auto kScopes = std::to_array<Word<analysis::Scope>>({
    {"site", analysis::Scope::kSite},
    {"line", analysis::Scope::kLine},
    {"method", analysis::Scope::kMethod},
    {"caller", analysis::Scope::kCaller},
    {"class", analysis::Scope::kClass},
    {"total", analysis::Scope::kTotal},
});

/// A newer recording may hold enumerators that have no word here.
template <typename Enum, size_t Size>
constexpr std::string_view word_for(Enum value, const std::array<Word<Enum>, Size>& words) {
    for (const auto& [word, meaning] : words) {
        if (meaning == value) return word;
    }
    return "unknown";
}

}  // namespace heapsnoop::render
