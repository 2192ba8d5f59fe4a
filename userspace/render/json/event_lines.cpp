#include "render/json/event_lines.h"

#include <algorithm>

#include "events/tracker.h"
#include "render/json/names.h"
#include "render/memory/parts.h"
#include "render/notes/ending.h"
#include "render/words.h"

namespace heapsnoop::render {

class EventLines::Writer {
public:
    Writer(TextQueue& queue, size_t resume_bytes, const analysis::Selection& selection)
        : queue_(queue), resume_bytes_(resume_bytes), filter_(selection) {}

    void operator()(const events::Start& start) {
        knows_tlabs_ = start.has(events::Feature::kThreadCounters);
        queue_.add(line("start", [&] {
            json_.member("pid", start.pid).member("main", start.main).member("java_version", start.java_version);
            json_.member("collector", word_for(start.collector, kCollectors));
            json_.member("unix_time_ns", start.unix_time_ns).member("interval_bytes", start.interval_bytes);
            json_.member("liveness", word_for(start.liveness, kLivenesses));
        }));
    }

    void operator()(const events::AnyOf<events::Text, events::Stack> auto& definition) {
        names_.define(definition);
        filter_.define(definition);
    }

    void operator()(const events::Frame& frame) {
        names_.define(frame);
        filter_.define(frame, names_);
    }

    void operator()(const events::Thread& thread) { names_.define(thread); }

    void operator()(const events::Sample& sample) {
        if (filter_.is_active() && !filter_.admits(sample, 0, names_)) return;
        Object object;
        object.set_from(sample);
        tracker_.watch(sample.id, object);
        write(dropped_.allocs, "alloc", [&] {
            const events::Thread& thread = names_.threads[sample.thread];
            json_.member("id", sample.id).member("time_ns", sample.time_ns).member("size_bytes", sample.size_bytes);
            json_.member("weight_bytes", sample.weight_bytes).member("live_weight_bytes", sample.live_weight_bytes);
            json_.member("class", json_names_.text(sample.type));
            json_.object("thread",
                         [&] { json_.member("id", thread.java_id).member("name", json_names_.text(thread.name)); });
            const bool is_on_heap = sample.memory == events::Memory::kJavaHeap;
            json_.member("off_heap", !is_on_heap).member("space", word_for(sample.space, kSpaceWords));
            json_.member("tlab", knows_tlabs_ && is_on_heap ? std::optional(sample.in_tlab) : std::nullopt);
            json_.array("stack", [&] { write_frames(sample.stack); });
        });
    }

    void operator()(const events::Move& move) {
        tracker_.add(move,
                     [&](Object& object, events::Space from) { change(move.id, object, from).to = object.space; });
    }

    void operator()(const events::Free& free) {
        tracker_.add(free, [&](Object object) {
            Change& pending = change(free.id, object, object.space);
            pending.has_died = true;
            if (free.late) write_free(std::exchange(pending, {}), nullptr);
        });
    }

    void operator()(const events::OffHeapFree& free) {
        tracker_.add(free, [&](const Object& block) {
            write(dropped_.frees, "free", [&] {
                json_.member("id", free.id).member("space", word_for(block.space, kSpaceWords));
                json_.member("collection", nullptr).member("time_ns", free.time_ns);
                json_.member("age_ns", free.time_ns - block.born_ns).member("age_collections", nullptr);
            });
        });
    }

    void operator()(const events::Reweigh& reweigh) {
        tracker_.add(reweigh, [&](const Object& object) {
            if (reweigh.live_weight_bytes == 0 && object.change != kNoChange) changes_[object.change] = {};
            write(dropped_.others, "reweigh",
                  [&] { json_.member("id", reweigh.id).member("live_weight_bytes", reweigh.live_weight_bytes); });
        });
    }

    void operator()(const events::Collection& event) {
        const events::NumberedCollection collection = tracker_.add(event);
        for (Change& pending : changes_) write_change(pending, collection);
        changes_.clear();
        if (ages_objects(collection)) aging_starts_ns_.push_back(collection.start_ns);
        write(dropped_.collections, "collection", [&] {
            json_.member("number", collection.number).member("kind", word_for(collection.kind, kCollectionKinds));
            json_.member("cause", json_names_.text(collection.cause)).member("time_ns", collection.start_ns);
            json_.member("pause_ns", collection.pause_ns).member("forced", collection.forced);
        });
    }

    /// These come each second, so a gap is reported even if no other line follows it.
    void operator()(const events::Gauges& gauges) {
        resume();
        if (gauges.rss_bytes == 0) return;
        write(dropped_.others, "gauges", [&] { write_gauge_members(json_.member("time_ns", gauges.time_ns), gauges); });
    }

    void operator()(const events::Quality& quality) {
        if (quality.lost_samples == quality_.lost_samples && quality.lost_live_bytes == quality_.lost_live_bytes)
            return;
        quality_ = quality;
        write(dropped_.others, "lost", [&] {
            json_.member("samples", quality.lost_samples).member("weight_bytes", quality.lost_bytes);
            json_.member("live_weight_bytes", quality.lost_live_bytes);
        });
    }

    void operator()(const events::OutOfMemory& error) {
        write(dropped_.others, "out_of_memory",
              [&] { json_.member("time_ns", error.time_ns).member("reason", json_names_.text(error.reason)); });
    }

    /// `stream` joins no other tracing, so it has no checkpoint, and it makes no search.
    void operator()(const events::AnyOf<events::PastCollection, events::Survivor, events::Departed,
                                        events::OffHeapTotal, events::ArrayFill, events::Retention> auto& /*event*/) {}

    void operator()(const events::End& end) {
        for (const Change& pending : changes_) {
            if (pending.has_died) write_free(pending, nullptr);
        }
        report_drops();
        queue_.add(line("end", [&] {
            json_.member("time_ns", end.time_ns).member("kind", ending_word(end.ending)).member("code", end.code);
        }));
    }

private:
    static constexpr uint32_t kNoChange = UINT32_MAX;

    struct Object : events::WatchedObject {
        uint32_t change = kNoChange;  // in `changes_`
    };

    /// What the next Collection has done to an object. Its lines wait for that collection's number and time.
    struct Change {
        events::ObjectId id = 0;
        uint64_t born_ns = 0;
        events::Space space = events::Space::kUnknown;  // as the lines so far have it
        std::optional<events::Space> to;
        bool has_died = false;
    };

    struct Dropped {
        uint64_t allocs = 0, moves = 0, frees = 0, collections = 0, others = 0;
        uint64_t total() const { return allocs + moves + frees + collections + others; }
    };

    Change& change(events::ObjectId id, Object& object, events::Space space) {
        if (object.change == kNoChange) {
            object.change = changes_.size();
            changes_.push_back({id, object.born_ns, space});
        }
        return changes_[object.change];
    }

    void write_change(Change& pending, const events::NumberedCollection& collection) {
        if (pending.to) {
            const events::Space from = std::exchange(pending.space, *pending.to);
            write(dropped_.moves, "move", [&] {
                json_.member("id", pending.id).member("from", word_for(from, kSpaceWords));
                json_.member("to", word_for(pending.space, kSpaceWords));
                json_.member("collection", collection.number).member("time_ns", collection.start_ns);
            });
        }
        if (pending.has_died) write_free(pending, &collection);
        if (Object* object = tracker_.find(pending.id)) object->change = kNoChange;
    }

    /// `collection` is null where it is unknown.
    void write_free(const Change& dead, const events::NumberedCollection* collection) {
        write(dropped_.frees, "free", [&] {
            json_.member("id", dead.id).member("space", word_for(dead.space, kSpaceWords));
            if (collection == nullptr) {
                json_.member("collection", nullptr).member("time_ns", nullptr);
                json_.member("age_ns", nullptr).member("age_collections", nullptr);
                return;
            }
            json_.member("collection", collection->number).member("time_ns", collection->start_ns);
            json_.member("age_ns", collection->start_ns - std::min(collection->start_ns, dead.born_ns));
            json_.member("age_collections",
                         aging_starts_ns_.end() - std::ranges::lower_bound(aging_starts_ns_, dead.born_ns));
        });
    }

    /// Stops early once the line is too long for the queue.
    void write_frames(events::StackId stack) {
        const size_t room_bytes = queue_.room_bytes();
        size_t bytes = 0;
        for (const events::FrameId id : names_.frames_of(stack)) {
            if (bytes > room_bytes) return;
            const EncodedJson& frame = json_names_.frame(id);
            json_.value(frame);
            bytes += frame.text.size();
        }
    }

    const std::string& line(std::string_view event, const auto& write_members) {
        line_.clear();
        json_.object([&] {
            json_.member("event", event);
            write_members();
        });
        return line_ += '\n';
    }

    /// Queues a line, or counts it as dropped. During a gap it is not even made.
    void write(uint64_t& dropped, std::string_view event, const auto& write_members) {
        if (resume() && line(event, write_members).size() <= queue_.room_bytes()) {
            queue_.add(line_);
        } else {
            ++dropped;
        }
    }

    bool resume() {
        if (dropped_.total() != 0 && queue_.room_bytes() >= resume_bytes_) report_drops();
        return dropped_.total() == 0;
    }

    void report_drops() {
        if (dropped_.total() == 0) return;
        queue_.add(line("dropped", [&] {
            json_.member("lines", dropped_.total()).member("alloc", dropped_.allocs).member("move", dropped_.moves);
            json_.member("free", dropped_.frees).member("collection", dropped_.collections);
        }));
        dropped_ = {};
    }

    TextQueue& queue_;
    size_t resume_bytes_;
    analysis::Filter filter_;
    events::Names names_;
    JsonNames json_names_{names_};
    events::Tracker<Object> tracker_;
    std::vector<Change> changes_;
    std::vector<uint64_t> aging_starts_ns_;
    events::Quality quality_;
    Dropped dropped_;
    std::string line_;
    JsonWriter json_{[this](std::string_view piece) { line_ += piece; }};
    bool knows_tlabs_ = true;
};

EventLines::EventLines(TextQueue& queue, size_t resume_bytes, const analysis::Selection& selection)
    : writer_(std::make_unique<Writer>(queue, resume_bytes, selection)) {}

EventLines::~EventLines() = default;

void EventLines::accept(const events::Event& event) { std::visit(*writer_, event); }

}  // namespace heapsnoop::render
