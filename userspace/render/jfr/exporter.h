#pragma once

#include <optional>

#include "analysis/profile.h"
#include "events/tracker.h"
#include "render/jfr/chunk_writer.h"

namespace heapsnoop::render::jfr {

/// Turns a stream into a JFR file as it passes. It must be the observer of a profile with the same selection, which
/// leaves it only one memory, and nothing after the end of the range.
class Exporter final : public events::Sink {
public:
    Exporter(const analysis::Selection& selection, std::vector<std::string> app_packages, Output out);

    void accept(const events::Event& event) override;
    void accept_samples(std::span<const events::Sample> samples) override;
    void accept_frees(std::span<const events::Free> frees) override;

    /// Adds the objects of the `live` view, and ends the file.
    void finish(const analysis::Profile& profile);

private:
    struct Object : analysis::TrackedObject {
        events::TextId type = 0;
        events::StackId stack = 0;
        events::ThreadId thread = 0;
    };

    void add(const events::Start& start);
    void add(const events::Text& text);
    void add(const events::Frame& frame);
    void add(const events::Stack& stack);
    void add(const events::Thread& thread) { names_.define(thread); }
    void add(const events::Sample& sample);
    void add(const events::Survivor& survivor);
    void add(const events::AnyOf<events::Free, events::Move, events::Reweigh> auto& change) { tracker_.add(change); }
    void add(const events::PastCollection& past);
    void add(const events::Collection& collection);
    void add(const events::Gauges& gauges);
    void add(const auto& /*without_a_jfr_event*/) {}

    bool is_selected(const events::Sample& sample) const;
    void watch(const events::Sample& sample, const auto& source);
    void write_collection(const events::NumberedCollection& collection);
    void remember_heap_usage(const events::Collection& collection);
    uint64_t heap_usage_before(uint64_t time_ns) const;

    uint64_t from_ns_;
    bool is_off_heap_;
    Output out_;
    events::Start start_;
    analysis::Names names_;
    analysis::Grouper grouper_;
    analysis::Filter filter_;
    Constants constants_{names_, grouper_};
    std::optional<ChunkWriter> chunks_;  // from the Start on
    events::Tracker<Object> tracker_{1 << 13};
    std::map<uint64_t, uint64_t> heap_used_bytes_;  // by the end of a collection
    events::Pauses pauses_;                         // of the collection that is under way
};

}  // namespace heapsnoop::render::jfr
