#include "render/pprof/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>

namespace heapsnoop::render {

Gzip::Gzip(const Output& out) : out_(out), stream_(std::make_unique<z_stream>()) {
    constexpr int kGzipFraming = 16;
    if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipFraming, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
    }
}

Gzip::~Gzip() { deflateEnd(stream_.get()); }

void Gzip::write(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }

void Gzip::finish() { compress("", Z_FINISH); }

void Gzip::compress(std::string_view bytes, int flush) {
    stream_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_->avail_in = bytes.size();
    std::array<char, 16 << 10> buffer;
    do {
        stream_->next_out = reinterpret_cast<Bytef*>(buffer.data());
        stream_->avail_out = buffer.size();
        deflate(stream_.get(), flush);  // on a sound stream, its only error means that there was nothing to do
        out_({buffer.data(), buffer.size() - stream_->avail_out});
    } while (stream_->avail_out == 0);
}

}  // namespace heapsnoop::render
