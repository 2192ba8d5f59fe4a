#pragma once

#include <algorithm>

#include "render/jfr/constants.h"

namespace heapsnoop::render::jfr {

/// When a chunk ends. Each repeats the constants that it uses, so it goes on until its events take as much room as
/// those, which keeps the file linear in both.
struct ChunkLimits {
    uint64_t least_event_bytes = 32 << 20;
    uint64_t most_event_bytes = 128 << 20;
    uint64_t most_constant_bytes = 1 << 30;  // Mission Control holds a chunk in one array
    uint64_t check_every_bytes = 64 << 10;
};

/// Writes events as a series of chunks, each of which can be read alone. A chunk begins with its size and the output
/// may be a pipe, so one chunk's events are held in memory. Ticks are the stream's nanoseconds.
class ChunkWriter {
public:
    /// `unix_time_ns` is the time of tick 0, and the first chunk begins at `begin_ns`.
    ChunkWriter(Constants& constants, uint64_t unix_time_ns, uint64_t begin_ns, Output out, ChunkLimits limits = {});

    /// The fields are those after the start time. Keys among them must be taken after the previous event was added.
    void add(Type type, uint64_t time_ns, const auto&... fields) {
        event_.clear();
        event_.add(type, time_ns, fields...);
        events_.add_event_size(event_.size());
        events_.add(event_);
        end_ns_ = std::max(end_ns_, time_ns);
        if (events_.size() >= next_check_bytes_) flush_if_full();
    }

    void finish(uint64_t end_ns);

private:
    void flush_if_full();
    void flush();

    Constants& constants_;
    uint64_t unix_time_ns_;
    uint64_t begin_ns_, end_ns_;  // of this chunk
    Output out_;
    ChunkLimits limits_;
    Bytes metadata_;
    Bytes events_;
    size_t next_check_bytes_ = 0;
    Bytes event_;  // only to reuse its memory
};

}  // namespace heapsnoop::render::jfr
