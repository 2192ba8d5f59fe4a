#pragma once

#include <string>

#include "util/output/output_file.h"

namespace heapsnoop {

/// Calls `write` with a function that gathers small pieces into few writes to `file`.
void write_buffered(OutputFile& file, const auto& write) {
    constexpr size_t kWriteBytes = 64 * 1024;
    std::string buffer;
    write([&](std::string_view piece) {
        if (buffer.size() + piece.size() > kWriteBytes) {
            file.write(buffer);
            buffer.clear();
        }
        if (piece.size() > kWriteBytes) return file.write(piece);
        buffer += piece;
    });
    file.write(buffer);
}

}  // namespace heapsnoop
