#include "render/jfr/chunk_writer.h"

#include <ctime>

namespace heapsnoop::render::jfr {
namespace {

constexpr uint64_t kTicksPerSecond = 1'000'000'000;
constexpr uint64_t kHeaderBytes = 68;

// Each chunk repeats the stacks that it uses, so small ones make a large file. Mission Control holds one in an array.
constexpr size_t kMostEventBytes = 32 << 20;
constexpr uint64_t kMostConstantBytes = 512 << 20;
constexpr size_t kCheckEveryBytes = 64 << 10;

/// A recording has no time zone, so this is the reader's.
int64_t utc_offset_ms(uint64_t unix_time_ns) {
    const time_t seconds = unix_time_ns / kTicksPerSecond;
    tm local{};
    localtime_r(&seconds, &local);
    return local.tm_gmtoff * 1000;
}

}  // namespace

ChunkWriter::ChunkWriter(Constants& constants, uint64_t unix_time_ns, uint64_t begin_ns, Output out)
    : constants_(constants),
      unix_time_ns_(unix_time_ns),
      begin_ns_(begin_ns),
      end_ns_(begin_ns),
      out_(std::move(out)),
      metadata_(metadata_event(utc_offset_ms(unix_time_ns + begin_ns))) {
    events_.reserve(kMostEventBytes + 2 * kCheckEveryBytes);
}

void ChunkWriter::finish(uint64_t end_ns) {
    end_ns_ = std::max(end_ns_, end_ns);
    flush();
}

void ChunkWriter::flush_if_full() {
    if (events_.size() >= kMostEventBytes || constants_.size_bytes() >= kMostConstantBytes) flush();
    next_check_bytes_ = events_.size() + kCheckEveryBytes;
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
