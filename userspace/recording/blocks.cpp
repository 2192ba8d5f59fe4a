#include "recording/blocks.h"

#include <endian.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>

#include "recording/damage.h"

namespace heapsnoop::recording {
namespace {

constexpr size_t kFileHeaderBytes = kMagic.size() + 4;
constexpr size_t kBlockHeaderBytes = 8;
constexpr size_t kMaxPayloadBytes = ZSTD_COMPRESSBOUND(kMaxBlockBytes);

void store_u32(char* place, uint32_t value) {
    value = htole32(value);
    std::memcpy(place, &value, sizeof value);
}

uint32_t load_u32(const char* place) {
    uint32_t value = 0;
    std::memcpy(&value, place, sizeof value);
    return le32toh(value);
}

/// Tells a damaged size from a cut file, and notices blocks that are missing or out of order.
uint32_t header_check(uint32_t payload_bytes, uint32_t block_number) { return ~(payload_bytes + block_number); }

/// RFC 8878, 3.1.1.1.1. zstd verifies a checksum only if the frame claims to have one.
bool has_checksum(std::string_view frame) {
    return frame.size() > 4 && load_u32(frame.data()) == ZSTD_MAGICNUMBER && (frame[4] & 0x04) != 0;
}

/// One for all the writers of a thread, since it takes over a megabyte.
ZSTD_CCtx* compressor() {
    thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!zstd) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_checksumFlag, 1);
    return zstd.get();
}

}  // namespace

std::string_view BlockPacker::pack(std::string_view records) {
    if (records.size() > kMaxBlockBytes) throw Error("an event of the JVM is too large to record");
    thread_local std::string packed;
    const size_t header = blocks_ == 0 ? kFileHeaderBytes : 0;
    const size_t payload = header + kBlockHeaderBytes;
    packed.assign(payload + ZSTD_compressBound(records.size()), '\0');
    if (blocks_ == 0) {
        kMagic.copy(packed.data(), kMagic.size());
        store_u32(&packed[kMagic.size()], kFormatVersion);
    }

    const size_t frame_bytes =
        ZSTD_compress2(compressor(), &packed[payload], packed.size() - payload, records.data(), records.size());
    if (ZSTD_isError(frame_bytes)) throw Error("cannot compress the recording: {}", ZSTD_getErrorName(frame_bytes));
    const size_t payload_bytes = std::max(frame_bytes, (records.size() + kMaxExpansion - 1) / kMaxExpansion);
    packed.resize(payload + frame_bytes);
    packed.resize(payload + payload_bytes, '\0');

    store_u32(&packed[header], payload_bytes);
    store_u32(&packed[header + 4], header_check(payload_bytes, blocks_++));
    return packed;
}

BlockReader::BlockReader(int fd, std::string name)
    : fd_(fd), name_(std::move(name)), zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!zstd_) throw std::bad_alloc();
    const bool is_whole = read_packed(kFileHeaderBytes);
    if (!kMagic.starts_with(std::string_view(packed_).substr(0, kMagic.size()))) {
        throw Error("{} is not a heapsnoop recording; make one with 'heapsnoop record'", name_);
    }
    const uint32_t version = is_whole ? load_u32(&packed_[kMagic.size()]) : kFormatVersion;
    if (version == 0) throw Error("{} is damaged in its header; copy it again, or record anew", name_);
    if (version > kFormatVersion) {
        throw Error("{} has format version {}, and this heapsnoop reads up to {}; open it with a newer heapsnoop",
                    name_, version, kFormatVersion);
    }
}

bool BlockReader::is_at_first_block() const { return block_offset_ <= kFileHeaderBytes; }

std::optional<std::string_view> BlockReader::next() {
    block_offset_ = offset_;
    if (!read_packed(kBlockHeaderBytes)) return std::nullopt;
    const uint32_t payload_bytes = load_u32(packed_.data());
    if (load_u32(&packed_[4]) != header_check(payload_bytes, blocks_++)) throw Damage("a block's header is wrong");
    if (payload_bytes > kMaxPayloadBytes) throw Damage("a block is over the size limit");
    if (!read_packed(payload_bytes)) return std::nullopt;
    return unpack();
}

std::string_view BlockReader::unpack() {
    const size_t frame_bytes = has_checksum(packed_) ? ZSTD_findFrameCompressedSize(packed_.data(), packed_.size()) : 0;
    if (frame_bytes == 0 || ZSTD_isError(frame_bytes)) throw Damage("a block is not compressed as it should be");
    const uint64_t size = ZSTD_getFrameContentSize(packed_.data(), frame_bytes);
    if (size > std::min(kMaxBlockBytes, packed_.size() * kMaxExpansion)) {
        throw Damage("a block would unpack to more than the limit");
    }
    records_.resize(size);
    if (ZSTD_decompressDCtx(zstd_.get(), records_.data(), size, packed_.data(), frame_bytes) != size) {
        throw Damage("a block fails its checksum");
    }
    return records_;
}

bool BlockReader::read_packed(size_t size) {
    packed_.resize(size);
    size_t done = 0;
    while (done < size) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(fd_, &packed_[done], size - done));
        if (count < 0) throw Error("cannot read {}: {}; give the path of a recording", name_, errno_text());
        if (count == 0) break;
        done += count;
    }
    packed_.resize(done);
    offset_ += done;
    return done == size;
}

}  // namespace heapsnoop::recording
