#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heapsnoop::hotspot {

struct SourceLine {
    std::string file;
    uint32_t line = 0;  // 0 if unknown
    bool operator==(const SourceLine&) const = default;
};

/// A source map (JSR 45) of the Kotlin compiler, which numbers the code that it inlines past the end of the file.
class SourceMap {
public:
    SourceMap() = default;
    /// From any text in modified UTF-8. What is malformed maps nothing.
    explicit SourceMap(std::string_view text);

    /// The line that called the inlined code, or else the one that has that code. None if the map does not say.
    std::optional<SourceLine> find(uint32_t line) const;

private:
    /// Each of `count` source lines from `first` on became `step` lines of the class, from `start` on.
    struct Run {
        uint32_t first = 0, count = 1, start = 0, step = 1, file_id = 0;
    };
    struct Stratum {
        std::vector<std::pair<uint32_t, std::string>> files;
        std::vector<Run> runs;

        void add_file(std::string_view entry);
        void add_run(std::string_view entry);
        std::optional<SourceLine> find(uint32_t line) const;
    };

    Stratum call_sites_, bodies_;
};

}  // namespace heapsnoop::hotspot
