#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "analysis/rows/by_row.h"
#include "analysis/rows/grouping.h"
#include "render/jfr/types.h"
#include "render/output.h"

namespace heapsnoop::render::jfr {

/// The constant pools of a chunk, which hold only what its events use. Each call gives a key and adds the constant.
/// A key keeps its meaning in later chunks, because the JDK's reader takes it from the chunk before if it can.
class Constants {
public:
    /// Both must outlive it, and may grow.
    Constants(const analysis::Names& names, const analysis::Grouper& grouper) : names_(names), grouper_(grouper) {}

    uint64_t stack(events::StackId id);
    /// The thread is virtual if that stack of it says so.
    uint64_t thread(events::ThreadId id, events::StackId stack);
    uint64_t allocated_class(events::TextId type);
    uint64_t old_object(uint64_t serial_number, events::TextId type);
    uint64_t after_gc();

    /// How much `flush` would write, and in how many pools.
    uint64_t size_bytes() const;
    uint64_t pool_count() const { return pools_.size(); }
    /// Writes the pools and empties them.
    void flush(const Output& out);

private:
    struct Pool {
        uint64_t count = 0;
        Bytes entries;  // without stacks, which can take far more room than their tree and are encoded as they go out
    };

    struct Interned {
        uint64_t key = 0;
        uint64_t chunk = 0;  // the last that had it
    };

    struct EncodedFrame {
        Bytes bytes;
        bool marks_cut = false;
    };

    void add(Type type, uint64_t key, const Bytes& fields);
    /// Equal constants share a key, unless `key` gives one.
    uint64_t intern(Type type, const Bytes& fields, std::optional<uint64_t> key = {});
    uint64_t symbol(std::string_view text) { return intern(kSymbol, Bytes::of(text)); }
    uint64_t java_class(std::string_view name);
    uint64_t frame_type(events::FrameKind kind);
    const EncodedFrame& frame(events::FrameId id);
    const Bytes& encode_stack(events::StackId id);
    bool is_marker(events::FrameId id, std::string_view marker) const;

    const analysis::Names& names_;
    const analysis::Grouper& grouper_;
    boost::unordered_flat_map<std::string, Interned> interned_;  // by type and fields
    uint64_t chunk_ = 1;
    Bytes frames_of_stack_, stack_;  // only to reuse their memory

    // Of this chunk.
    std::map<Type, Pool> pools_;
    std::vector<events::StackId> stacks_;
    uint64_t stack_bytes_ = 0;
    analysis::ByRow<uint8_t> has_stack_, has_thread_;
    analysis::ByRow<uint64_t> class_keys_;  // by text
    std::vector<EncodedFrame> frames_;
};

}  // namespace heapsnoop::render::jfr
