#pragma once

#include <string>
#include <vector>

#include "analysis/report.h"
#include "tests/unit/analysis/all_details.h"

namespace heapsnoop::analysis {

inline constexpr uint64_t kMiB = 1 << 20;
inline constexpr uint64_t kSecond = 1'000'000'000;

/// Feeds a profile from short descriptions. Each sample and collection comes a second after the one before.
class Stream {
public:
    explicit Stream(Grouping grouping = {}, const events::Start& start = {.interval_bytes = kMiB},
                    Selection selection = {}, const Details& details = all_details())
        : profile(std::move(grouping), std::move(selection), details) {
        add(start);
        bytes_class_ = text("byte[]");
    }

    void add(const events::Event& event) { profile.accept(event); }

    events::TextId text(std::string value) {
        add(events::Text{std::move(value)});
        return profile.names().texts.size() - 1;
    }

    /// From names such as "app.Cache.put" and "[truncated]", root first.
    events::StackId stack(const std::vector<std::string>& methods, uint32_t line = 42) {
        events::StackId stack = 0;
        for (const std::string& name : methods) {
            const size_t dot = name.rfind('.');
            add(dot == std::string::npos ? events::Frame{.kind = events::FrameKind::kMarker, .method = text(name)}
                                         : events::Frame{events::FrameKind::kJava, text(name.substr(0, dot)),
                                                         text(name.substr(dot + 1)), text("File.java"), line});
            add(events::Stack{stack, static_cast<events::FrameId>(profile.names().frames.size() - 1)});
            stack = profile.names().stacks.size() - 1;
        }
        return stack;
    }

    /// By default a watched byte[] of 1 KiB that stands for 1 MiB.
    events::ObjectId sample(events::Sample sample = {.space = events::Space::kEden}) {
        sample.id = ++last_id_;
        sample.time_ns = now_ns += kSecond;
        if (sample.size_bytes == 0) sample.size_bytes = 1024;
        if (sample.weight_bytes == 0) sample.weight_bytes = sample.live_weight_bytes = kMiB;
        if (sample.type == 0) sample.type = bytes_class_;
        add(sample);
        return sample.id;
    }

    void samples(size_t count, events::StackId stack = 0) {
        for (; count > 0; --count) sample({.stack = stack, .space = events::Space::kEden});
    }

    void heap_holds(uint64_t bytes) { add(events::Gauges{.time_ns = now_ns, .heap_used_bytes = bytes}); }

    void young_gc() {
        now_ns += kSecond;
        add(events::Collection{events::CollectionKind::kYoung, text("Allocation Failure"), now_ns, 1000, now_ns, 0});
    }

    void full_gc() {
        now_ns += kSecond;
        add(events::Collection{events::CollectionKind::kFull, text("System.gc()"), now_ns, 1000, now_ns, now_ns});
    }

    Report report(View view = View::kLive, Measure sort = Measure::kBytes) const { return {profile, view, sort}; }

    Profile profile;
    uint64_t now_ns = 0;

private:
    events::TextId bytes_class_ = 0;
    events::ObjectId last_id_ = 0;
};

inline void force_gc(Stream& stream, uint64_t time_ns, uint64_t heap_bytes) {
    stream.add(events::Collection{events::CollectionKind::kFull, 0, time_ns, 0, time_ns, time_ns, true, heap_bytes});
}

}  // namespace heapsnoop::analysis
