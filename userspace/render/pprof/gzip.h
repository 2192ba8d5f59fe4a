#pragma once

#include <memory>

#include "render/output.h"

struct z_stream_s;

namespace heapsnoop::render {

/// Compresses on the way to an output, which must outlive it. The gzip stream is whole only after `finish`.
class Gzip {
public:
    explicit Gzip(const Output& out);
    Gzip(const Gzip&) = delete;
    Gzip& operator=(const Gzip&) = delete;
    ~Gzip();

    /// Under 4 GiB at a time.
    void write(std::string_view bytes);
    void finish();

private:
    void compress(std::string_view bytes, int flush);

    const Output& out_;
    std::unique_ptr<z_stream_s> stream_;
};

}  // namespace heapsnoop::render
