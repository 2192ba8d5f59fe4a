#include "recording/read_ahead.h"

#include <array>
#include <condition_variable>
#include <filesystem>
#include <future>
#include <mutex>

#include "recording/reader.h"

namespace heapsnoop::recording {
namespace {

/// A stretch of a stream, with its runs kept whole.
class Stretch {
public:
    void add(const events::Event& event) {
        if (const auto* stack = std::get_if<events::Stack>(&event)) return add(std::span(stack, 1));
        if (const auto* move = std::get_if<events::Move>(&event)) return add(std::span(move, 1));
        add(std::span(&event, 1));
    }

    template <typename Item>
    void add(std::span<const Item> items) {
        auto& list = std::get<std::vector<Item>>(lists_);
        runs_.push_back({&Stretch::give<Item>, list.size(), items.size()});
        list.insert(list.end(), items.begin(), items.end());
        bytes_ += items.size_bytes() + sizeof(Run);
    }

    bool is_full() const { return bytes_ >= 256 * 1024; }

    void empty_into(events::Sink& sink) {
        for (const Run& run : runs_) (this->*run.give)(run, sink);
        runs_.clear();
        std::apply([](auto&... list) { (list.clear(), ...); }, lists_);
        bytes_ = 0;
    }

private:
    struct Run {
        void (Stretch::*give)(const Run&, events::Sink&) const;
        size_t first;
        size_t count;
    };

    template <typename Item>
    void give(const Run& run, events::Sink& sink) const {
        const auto items = std::span(std::get<std::vector<Item>>(lists_)).subspan(run.first, run.count);
        if constexpr (std::is_same_v<Item, events::Sample>) {
            sink.accept_samples(items);
        } else if constexpr (std::is_same_v<Item, events::Free>) {
            sink.accept_frees(items);
        } else {
            for (const Item& item : items) sink.accept(item);
        }
    }

    std::vector<Run> runs_;
    // The frequent kinds have lists of their own, since an Event is large.
    std::tuple<std::vector<events::Sample>, std::vector<events::Free>, std::vector<events::Stack>,
               std::vector<events::Move>, std::vector<events::Event>>
        lists_;
    size_t bytes_ = 0;
};

/// Carries a stream from one thread to another. When either side stops, so does the other.
class Conveyor : public events::Sink {
public:
    void accept(const events::Event& event) override { add(event); }
    void accept_samples(std::span<const events::Sample> samples) override { add(samples); }
    void accept_frees(std::span<const events::Free> frees) override { add(frees); }

    /// The sink gets all that precedes a damaged block, as it would from `replay` itself.
    void fill_from(const std::string& path) {
        const auto finish = [this] {
            change([this] {
                ++filled_;
                has_ended_ = true;
            });
        };
        try {
            replay(path, *this);
        } catch (...) {
            finish();
            throw;
        }
        finish();
    }

    void empty_into(events::Sink& sink) try {
        while (wait_for_a_stretch()) {
            stretches_[emptied_ % kStretches].empty_into(sink);
            change([this] { ++emptied_; });
        }
    } catch (...) {
        change([this] { is_abandoned_ = true; });
        throw;
    }

private:
    static constexpr size_t kStretches = 16;

    void change(const auto& action) {
        const std::lock_guard lock(mutex_);
        action();
        changed_.notify_one();
    }

    bool wait_for_a_stretch() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return emptied_ < filled_ || has_ended_; });
        return emptied_ < filled_;
    }

    void add(const auto& events) {
        Stretch& stretch = stretches_[filled_ % kStretches];
        stretch.add(events);
        if (!stretch.is_full()) return;
        change([this] { ++filled_; });
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return filled_ - emptied_ < kStretches || is_abandoned_; });
        if (is_abandoned_) throw std::runtime_error("the sink has failed");
    }

    std::array<Stretch, kStretches> stretches_;
    std::mutex mutex_;
    std::condition_variable changed_;
    size_t filled_ = 0;
    size_t emptied_ = 0;
    bool has_ended_ = false;
    bool is_abandoned_ = false;
};

}  // namespace

void replay_reading_ahead(const std::string& path, events::Sink& sink) {
    constexpr uint64_t kLeastBytes = 1 << 20;
    // A pipe has no size. Its reader could not be stopped when the sink fails.
    std::error_code no_size;
    if (std::filesystem::file_size(path, no_size) < kLeastBytes || no_size) return replay(path, sink);

    Conveyor conveyor;
    std::future<void> reading;
    try {
        reading = std::async(std::launch::async, [&] { conveyor.fill_from(path); });
    } catch (const std::system_error&) {
        return replay(path, sink);  // a limit on threads
    }
    conveyor.empty_into(sink);
    reading.get();
}

}  // namespace heapsnoop::recording
