#include "render/jfr/chunk_writer.h"

#include <ctime>

namespace heapsnoop::render::jfr {
namespace {

constexpr uint64_t kTicksPerSecond = 1'000'000'000;
constexpr uint64_t kHeaderBytes = 68;

/// A recording has no time zone, so this is the reader's.
int64_t utc_offset_ms(uint64_t unix_time_ns) {
    const time_t seconds = unix_time_ns / kTicksPerSecond;
    tm local{};
    localtime_r(&seconds, &local);
    return local.tm_gmtoff * 1000;
}

}  // namespace

ChunkWriter::ChunkWriter(Constants& constants, uint64_t unix_time_ns, uint64_t begin_ns, Output out, ChunkLimits limits)
    : constants_(constants),
      unix_time_ns_(unix_time_ns),
      begin_ns_(begin_ns),
      end_ns_(begin_ns),
      out_(std::move(out)),
      limits_(limits),
      metadata_(metadata_event(utc_offset_ms(unix_time_ns + begin_ns))) {
    events_.reserve(limits.most_event_bytes + 2 * limits.check_every_bytes);
}

void ChunkWriter::finish(uint64_t end_ns) {
    end_ns_ = std::max(end_ns_, end_ns);
    flush();
}

void ChunkWriter::flush_if_full() {
    const uint64_t constant_bytes = constants_.size_bytes();
    const uint64_t enough_bytes = std::clamp(constant_bytes, limits_.least_event_bytes, limits_.most_event_bytes);
    if (events_.size() >= enough_bytes || constant_bytes >= limits_.most_constant_bytes) flush();
    next_check_bytes_ = events_.size() + limits_.check_every_bytes;
}

void ChunkWriter::flush() {
    constexpr uint64_t kMagic = 0x464c5200, kVersion = 0x0002'0000, kHasVarints = 1;  // "FLR\0", 2.0
    constexpr uint64_t kNoDuration = 0, kNoEarlierCheckpoint = 0, kNoFlags = 0;
    // Mission Control skips a chunk that begins at the same time as another.
    end_ns_ = std::max(end_ns_, begin_ns_ + 1);

    const Bytes fields =
        Bytes::of(kCheckpoint, end_ns_, kNoDuration, kNoEarlierCheckpoint, kNoFlags, constants_.pool_count());
    Bytes checkpoint;
    checkpoint.add_event_size(fields.size() + constants_.size_bytes());
    checkpoint.add(fields);

    const uint64_t checkpoint_offset = kHeaderBytes + events_.size();
    const uint64_t metadata_offset = checkpoint_offset + checkpoint.size() + constants_.size_bytes();
    Bytes header;
    header.add_big_endian(kMagic, 4);
    header.add_big_endian(kVersion, 4);
    for (const uint64_t value : {metadata_offset + metadata_.size(), checkpoint_offset, metadata_offset,
                                 unix_time_ns_ + begin_ns_, end_ns_ - begin_ns_, begin_ns_, kTicksPerSecond})
        header.add_big_endian(value, 8);
    header.add_big_endian(kHasVarints, 4);

    out_(header.view());
    out_(events_.view());
    out_(checkpoint.view());
    constants_.flush(out_);
    out_(metadata_.view());
    events_.clear();
    begin_ns_ = end_ns_;
}

}  // namespace heapsnoop::render::jfr
