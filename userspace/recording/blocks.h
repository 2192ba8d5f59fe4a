// The container of a recording: a file header, then blocks that are compressed and checksummed one by one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct ZSTD_DCtx_s;

namespace heapsnoop::recording {

inline constexpr std::string_view kMagic = "\x89HSNP\r\n\x1a";
inline constexpr uint32_t kFormatVersion = 1;
inline constexpr size_t kMaxBlockBytes = 1 << 20;
/// No block unpacks to more than this many times its size, so a small file cannot cost much time or memory.
inline constexpr size_t kMaxExpansion = 16;

class BlockPacker {
public:
    /// The bytes to append to the file, with its header if they are the first. Valid until any packer of this
    /// thread is called again: they share their memory.
    std::string_view pack(std::string_view records);

private:
    uint32_t blocks_ = 0;
};

class BlockReader {
public:
    /// Reads the file header from `fd`, which may be a pipe. Throws Error if the file is foreign or newer.
    BlockReader(int fd, std::string name);

    /// The records of the next block, valid until the next call. Empty at the end of the file, and in a block that is
    /// cut. Throws Damage.
    std::optional<std::string_view> next();

    /// Where the block that `next` last tried begins.
    uint64_t block_offset() const { return block_offset_; }
    bool is_at_first_block() const;

private:
    /// False if the file ends first; `packed_` then holds what there was.
    bool read_packed(size_t size);
    std::string_view unpack();

    int fd_;
    std::string name_;
    std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
    uint32_t blocks_ = 0;
    uint64_t offset_ = 0;
    uint64_t block_offset_ = 0;
    std::string packed_;
    std::string records_;
};

}  // namespace heapsnoop::recording
