#include "render/json/event_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "analysis/tracked_object.h"
#include "render/json/names.h"
#include "render/notes/ending.h"
#include "render/words.h"

namespace heapsnoop::render {
using events::Space;

class EventLines::Writer {
public:
    Writer(TextQueue& queue, size_t resume_bytes, const analysis::Selection& selection)
        : queue_(queue), resume_bytes_(resume_bytes), filter_(selection) {}

    void operator()(const events::Start& start) {
        knows_tlabs_ = start.has(events::Feature::kThreadCounters);
        queue_.add(fmt::format(R"({{"event":"start","pid":{},"main":{},"java_version":{},"collector":"{}",)"
                               R"("unix_time_ns":{},"interval_bytes":{},"liveness":"{}"}})"
                               "\n",
                               start.pid, encode_json(start.main).text, encode_json(start.java_version).text,
                               word_for(start.collector, kCollectors), start.unix_time_ns, start.interval_bytes,
                               word_for(start.liveness, kLivenesses)));
    }

    void operator()(const events::Text& text) {
        names_.texts.push_back(text.value);
        filter_.define(text);
    }

    void operator()(const events::Frame& frame) {
        names_.frames.push_back(frame);
        filter_.define(frame, names_);
    }

    void operator()(const events::Stack& stack) {
        names_.stacks.push_back(stack);
        filter_.define(stack);
    }

    void operator()(const events::Thread& thread) { names_.threads.push_back(thread); }

    void operator()(const events::Sample& sample) {
        const events::Thread& thread = names_.threads[sample.thread];
        if (filter_.is_active() && !filter_.admits(sample, 0, names_)) return;
        if (sample.live_weight_bytes != 0) watched_[sample.id] = {sample.time_ns, sample.space};
        if (!begin(dropped_.allocs,
                   R"({{"event":"alloc","id":{},"time_ns":{},"size_bytes":{},"weight_bytes":{},"live_weight_bytes":{},)"
                   R"("class":{},"thread":{{"id":{},"name":{}}},"space":"{}","tlab":{},"stack":[)",
                   sample.id, sample.time_ns, sample.size_bytes, sample.weight_bytes, sample.live_weight_bytes,
                   json(sample.type), thread.java_id, json(thread.name), word_for(sample.space, kSpaceWords),
                   !knows_tlabs_    ? "null"
                   : sample.in_tlab ? "true"
                                    : "false")) {
            return;
        }
        append_stack(sample.stack);
        line_ += "]}";
        finish(dropped_.allocs);
    }

    void operator()(const events::Move& move) {
        if (const auto found = watched_.find(move.id); found != watched_.end()) change(*found).moved_to = move.to;
    }

    void operator()(const events::Free& free) {
        const auto found = watched_.find(free.id);
        if (found == watched_.end()) return;
        if (free.late) {
            write_unexplained_free(*found);
            watched_.erase(found);
        } else {
            change(*found).has_died = true;
        }
    }

    void operator()(const events::Reweigh& reweigh) {
        if (!watched_.contains(reweigh.id)) return;
        write(dropped_.others, R"({{"event":"reweigh","id":{},"live_weight_bytes":{}}})", reweigh.id,
              reweigh.live_weight_bytes);
        if (reweigh.live_weight_bytes == 0) watched_.erase(reweigh.id);
    }

    void operator()(const events::Collection& collection) {
        ++collections_;
        for (const events::ObjectId id : changed_) write_changes(id, collection);
        changed_.clear();
        if (analysis::ages_objects(collection)) aging_starts_ns_.push_back(collection.start_ns);
        write(dropped_.collections,
              R"({{"event":"collection","number":{},"kind":"{}","cause":{},"time_ns":{},"pause_ns":{},"forced":{}}})",
              collections_, word_for(collection.kind, kCollectionKinds), json(collection.cause), collection.start_ns,
              collection.pause_ns, collection.forced);
    }

    /// These come each second, so a gap is reported even if no other line follows it.
    void operator()(const events::Gauges& /*gauges*/) { resume(); }

    void operator()(const events::Quality& quality) {
        if (quality.lost_samples == quality_.lost_samples && quality.lost_live_bytes == quality_.lost_live_bytes)
            return;
        quality_ = quality;
        write(dropped_.others, R"({{"event":"lost","samples":{},"weight_bytes":{},"live_weight_bytes":{}}})",
              quality.lost_samples, quality.lost_bytes, quality.lost_live_bytes);
    }

    void operator()(const events::OutOfMemory& error) {
        write(dropped_.others, R"({{"event":"out_of_memory","time_ns":{},"reason":{}}})", error.time_ns,
              json(error.reason));
    }

    // `stream` joins no other tracing, so it has no checkpoint.
    void operator()(const events::PastCollection& /*past*/) {}
    void operator()(const events::Survivor& /*survivor*/) {}
    void operator()(const events::OffHeapFree& /*free*/) {}
    void operator()(const events::Departed& /*departed*/) {}

    void operator()(const events::End& end) {
        for (const events::ObjectId id : changed_) {
            const auto found = watched_.find(id);
            if (found != watched_.end() && found->second.has_died) write_unexplained_free(*found);
        }
        report_drops();
        queue_.add(fmt::format(R"({{"event":"end","time_ns":{},"kind":"{}","code":{}}})"
                               "\n",
                               end.time_ns, ending_word(end.ending), end.code));
    }

private:
    struct Watched {
        uint64_t born_ns;
        Space space;
        // What the collection that is yet to be announced has done.
        std::optional<Space> moved_to;
        bool has_died = false;
    };
    using Entry = std::pair<const events::ObjectId, Watched>;

    struct Dropped {
        uint64_t allocs = 0, moves = 0, frees = 0, collections = 0, others = 0;
        uint64_t total() const { return allocs + moves + frees + collections + others; }
    };

    const std::string& json(events::TextId text) { return json_names_.text(text).text; }

    Watched& change(Entry& entry) {
        if (!entry.second.moved_to && !entry.second.has_died) changed_.push_back(entry.first);
        return entry.second;
    }

    void write_changes(events::ObjectId id, const events::Collection& collection) {
        const auto found = watched_.find(id);
        if (found == watched_.end()) return;
        Watched& object = found->second;
        if (const auto to = std::exchange(object.moved_to, std::nullopt)) {
            write(dropped_.moves, R"({{"event":"move","id":{},"from":"{}","to":"{}","collection":{},"time_ns":{}}})",
                  id, word_for(object.space, kSpaceWords), word_for(*to, kSpaceWords), collections_,
                  collection.start_ns);
            object.space = *to;
        }
        if (!object.has_died) return;
        write(
            dropped_.frees,
            R"({{"event":"free","id":{},"space":"{}","collection":{},"time_ns":{},"age_ns":{},"age_collections":{}}})",
            id, word_for(object.space, kSpaceWords), collections_, collection.start_ns,
            collection.start_ns - std::min(collection.start_ns, object.born_ns),
            aging_starts_ns_.end() - std::ranges::lower_bound(aging_starts_ns_, object.born_ns));
        watched_.erase(found);
    }

    void write_unexplained_free(const Entry& entry) {
        write(
            dropped_.frees,
            R"({{"event":"free","id":{},"space":"{}","collection":null,"time_ns":null,"age_ns":null,"age_collections":null}})",
            entry.first, word_for(entry.second.space, kSpaceWords));
    }

    /// Stops early once the line is too long for the queue.
    void append_stack(events::StackId stack) {
        const size_t room_bytes = queue_.room_bytes();
        std::string_view separator;
        for (const events::FrameId id : names_.frames_of(stack)) {
            if (line_.size() > room_bytes) return;
            line_.append(std::exchange(separator, ",")).append(json_names_.frame(id).text);
        }
    }

    /// Starts a line, or counts it as dropped without spending time on it.
    template <typename... Args>
    bool begin(uint64_t& dropped, fmt::format_string<Args...> format, Args&&... args) {
        if (!resume()) {
            ++dropped;
            return false;
        }
        line_.clear();
        fmt::format_to(std::back_inserter(line_), format, std::forward<Args>(args)...);
        return true;
    }

    void finish(uint64_t& dropped) {
        line_ += '\n';
        if (line_.size() <= queue_.room_bytes()) {
            queue_.add(line_);
        } else {
            ++dropped;
        }
    }

    template <typename... Args>
    void write(uint64_t& dropped, fmt::format_string<Args...> format, Args&&... args) {
        if (begin(dropped, format, std::forward<Args>(args)...)) finish(dropped);
    }

    bool resume() {
        if (dropped_.total() != 0 && queue_.room_bytes() >= resume_bytes_) report_drops();
        return dropped_.total() == 0;
    }

    void report_drops() {
        if (dropped_.total() == 0) return;
        queue_.add(fmt::format(R"({{"event":"dropped","lines":{},"alloc":{},"move":{},"free":{},"collection":{}}})"
                               "\n",
                               dropped_.total(), dropped_.allocs, dropped_.moves, dropped_.frees,
                               dropped_.collections));
        dropped_ = {};
    }

    TextQueue& queue_;
    size_t resume_bytes_;
    analysis::Filter filter_;
    analysis::Names names_;
    JsonNames json_names_{names_};
    std::vector<uint64_t> aging_starts_ns_;
    std::unordered_map<events::ObjectId, Watched> watched_;
    std::vector<events::ObjectId> changed_;
    uint64_t collections_ = 0;
    events::Quality quality_;
    Dropped dropped_;
    std::string line_;
    bool knows_tlabs_ = true;
};

EventLines::EventLines(TextQueue& queue, size_t resume_bytes, const analysis::Selection& selection)
    : writer_(std::make_unique<Writer>(queue, resume_bytes, selection)) {}

EventLines::~EventLines() = default;

void EventLines::accept(const events::Event& event) { std::visit(*writer_, event); }

}  // namespace heapsnoop::render
