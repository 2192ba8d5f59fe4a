// The event stream of an imaginary steady service with a slow leak: 2,000 samples a second, from stacks whose
// popularity follows Zipf's law.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <random>
#include <set>
#include <utility>

#include "events/events.h"

namespace heapsnoop::synthetic {

struct Shape {
    uint64_t samples = 0;
    uint32_t stacks = 1;         // that allocate; about four times as many are defined
    uint32_t shared_frames = 0;  // at the root of every stack
    uint64_t threads = 64;
    uint32_t stacks_per_class = 100;
    uint64_t samples_per_collection = 1000;
    size_t cached_samples = 0;  // in an old cache that evicts at random
};

class Service {
public:
    Service(Shape shape, events::Sink& sink) : shape_(shape), sink_(sink) {}

    void run(const std::function<void()>& flush) {
        sink_.accept(events::Start{1'700'000'000 * kSecondNs,
                                   4242,
                                   "21.0.1",
                                   "shop.Main",
                                   {"MaxHeapSize=68719476736"},
                                   events::Collector::kG1,
                                   events::Liveness::kTracked,
                                   kIntervalBytes,
                                   64ULL << 30});
        cause_ = text("G1 Evacuation Pause");
        for (uint64_t id = 1; id <= shape_.threads; ++id) {
            sink_.accept(events::Thread{id, text(fmt::format("http-{}", id))});
        }
        define_frames();
        define_sites();

        uint64_t next_second_ns = 0;
        for (uint64_t id = 1; id <= shape_.samples; ++id) {
            sample(id);
            if (id % shape_.samples_per_collection == 0) collect();
            if (now_ns_ < next_second_ns) continue;
            next_second_ns += kSecondNs;
            measure(id);
            flush();
        }
        measure(shape_.samples);
        sink_.accept(events::End{now_ns_});
        flush();
    }

private:
    static constexpr uint64_t kSecondNs = 1'000'000'000;
    static constexpr uint64_t kIntervalBytes = 512 * 1024;
    static constexpr uint32_t kFramesPerClass = 20;

    struct Site {
        events::StackId stack;
        events::TextId type;
        uint64_t size_bytes;  // 0 for arrays, whose sizes vary
    };

    double uniform() { return std::uniform_real_distribution<>()(random_); }
    /// From 0 up to `count`, with a chance in inverse proportion to rank.
    size_t zipf(size_t count) { return static_cast<size_t>(std::pow(static_cast<double>(count + 1), uniform())) - 1; }

    events::TextId text(std::string value) {
        sink_.accept(events::Text{std::move(value)});
        return ++texts_;
    }

    void define_frames() {
        for (uint32_t index = 0; index <= shape_.stacks / shape_.stacks_per_class; ++index) {
            const events::TextId type = text(fmt::format("{}.Class{}", index % 3 == 2 ? "java.util" : "shop", index));
            const events::TextId file = text(fmt::format("Class{}.java", index));
            classes_.push_back(type);
            events::TextId method = 0;
            for (uint32_t line = 0; line < kFramesPerClass; ++line) {
                if (line % 4 == 0) method = text(fmt::format("method{}", line / 4));
                sink_.accept(events::Frame{events::FrameKind::kJava, type, method, file, 10 + 3 * line});
            }
        }
    }

    /// Each site branches off at some point of the tree. What it allocates follows from its innermost frame.
    void define_sites() {
        const events::TextId array = text("byte[]");
        std::set<std::pair<events::StackId, events::FrameId>> defined;
        const events::StackId trunk = shape_.shared_frames;
        for (events::StackId stack = 0; stack < trunk; ++stack) {
            sink_.accept(events::Stack{stack, 1 + stack % kFramesPerClass});
            defined.emplace(stack, 1 + stack % kFramesPerClass);
        }
        while (sites_.size() < shape_.stacks) {
            auto stack = static_cast<events::StackId>(trunk + random_() % (defined.size() - trunk + 1));
            events::FrameId frame = 0;
            for (uint64_t depth = 1 + random_() % 7; depth > 0;) {
                frame = 1 + random_() % (classes_.size() * kFramesPerClass);
                if (!defined.emplace(stack, frame).second) continue;
                sink_.accept(events::Stack{stack, frame});
                stack = defined.size();
                --depth;
            }
            sites_.push_back(frame % 4 == 0 ? Site{stack, array, 0}
                                            : Site{stack, classes_[frame % classes_.size()], 16 + frame % 7 * 8ULL});
        }
    }

    void sample(uint64_t id) {
        now_ns_ += static_cast<uint64_t>(-500 * std::log1p(-uniform())) * 1000;
        const size_t rank = zipf(sites_.size());
        const Site& site = sites_[rank];
        const uint64_t size_bytes = site.size_bytes != 0 ? site.size_bytes : 16 + 8 * zipf(8192);
        const auto size = static_cast<double>(size_bytes);
        const auto weight_bytes = static_cast<uint64_t>(size / -std::expm1(-size / kIntervalBytes));
        sink_.accept(events::Sample{id, now_ns_, size_bytes, weight_bytes, weight_bytes, site.type, site.stack,
                                    static_cast<events::ThreadId>(1 + random_() % shape_.threads), events::Space::kEden,
                                    random_() % 50 != 0});
        allocated_bytes_ += weight_bytes;
        constexpr size_t kLeakingRank = 20;
        (rank == kLeakingRank ? leaked_ : eden_).push_back(id);
    }

    void cache(events::ObjectId id) {
        sink_.accept(events::Move{id, events::Space::kOld});
        if (cached_.size() < shape_.cached_samples) return cached_.push_back(id);
        sink_.accept(events::Free{std::exchange(cached_[random_() % cached_.size()], id)});
    }

    void collect() {
        for (const events::ObjectId id : survivors_)
            shape_.cached_samples == 0 ? sink_.accept(events::Free{id}) : cache(id);
        survivors_.clear();
        for (const events::ObjectId id : eden_) {
            if (random_() % 20 == 0) {
                survivors_.push_back(id);
            } else {
                sink_.accept(events::Free{id});
            }
        }
        for (const events::ObjectId id : survivors_) sink_.accept(events::Move{id, events::Space::kSurvivor});
        for (const events::ObjectId id : leaked_) sink_.accept(events::Move{id, events::Space::kOld});
        old_samples_ += leaked_.size();
        eden_.clear();
        leaked_.clear();
        sink_.accept(
            events::Collection{events::CollectionKind::kYoung, cause_, now_ns_, random_() % 9000 * 1000, now_ns_});
        now_ns_ += 1000;
    }

    void measure(uint64_t samples) {
        const uint64_t used =
            (200 + old_samples_ + cached_.size() + leaked_.size() + survivors_.size() + eden_.size()) * kIntervalBytes;
        const uint64_t committed = (2000 + old_samples_ + cached_.size()) * kIntervalBytes;
        sink_.accept(events::Gauges{now_ns_, allocated_bytes_, used, committed, 80 << 20, 90, committed + (200 << 20)});
        sink_.accept(events::Quality{.walked_stacks = samples});
    }

    Shape shape_;
    events::Sink& sink_;
    std::mt19937_64 random_{1};
    events::TextId texts_ = 0;
    events::TextId cause_ = 0;
    std::vector<events::TextId> classes_;
    std::vector<Site> sites_;
    std::vector<events::ObjectId> eden_, survivors_, leaked_, cached_;
    uint64_t now_ns_ = 0;
    uint64_t allocated_bytes_ = 0;
    uint64_t old_samples_ = 0;
};

/// Calls `flush` after each second of the stream, and at its end.
inline void run_service(Shape shape, events::Sink& sink, const std::function<void()>& flush) {
    Service(shape, sink).run(flush);
}

}  // namespace heapsnoop::synthetic
