#pragma once

#include <sys/mman.h>

#include <boost/pfr/core.hpp>
#include <boost/pfr/ops_fields.hpp>
#include <string>
#include <vector>

#include "recording/reader.h"
#include "recording/writer.h"

namespace heapsnoop::recording {

using Events = std::vector<events::Event>;

/// Compares every field, whether or not the schema knows it.
inline bool same(const Events& left, const Events& right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end(), [](const auto& one, const auto& other) {
        const auto has_same_fields = [&]<typename Event>(const Event& event) {
            return boost::pfr::eq_fields(event, std::get<Event>(other));
        };
        return one.index() == other.index() && std::visit(has_same_fields, one);
    });
}

struct EventList : events::Sink {
    void accept(const events::Event& event) override { events.push_back(event); }
    Events events;
};

class MemoryFile {
public:
    std::string path() const { return "/dev/fd/" + std::to_string(fd_.get()); }
    size_t size() const { return lseek(fd_.get(), 0, SEEK_END); }
    std::string bytes() const {
        std::string result(size(), '\0');
        result.resize(pread(fd_.get(), result.data(), result.size(), 0));
        return result;
    }

private:
    Fd fd_{memfd_create("recording", MFD_CLOEXEC)};
};

struct Written {
    std::string bytes;
    std::vector<size_t> size_after_flush;
};

inline Written write_all(const Events& events, size_t events_per_flush = SIZE_MAX) {
    const MemoryFile memory;
    OutputFile file(memory.path(), Overwrite::kNo);
    Writer writer(file);
    Written written;
    for (size_t count = 1; count <= events.size(); ++count) {
        writer.accept(events[count - 1]);
        if (count % events_per_flush != 0 && count != events.size()) continue;
        writer.flush();
        written.size_after_flush.push_back(memory.size());
    }
    written.bytes = memory.bytes();
    return written;
}

inline Events read_all(std::string_view bytes) {
    const MemoryFile memory;
    OutputFile(memory.path(), Overwrite::kNo).write(bytes);
    EventList list;
    replay(memory.path(), list);
    return list.events;
}

}  // namespace heapsnoop::recording
