#pragma once

#include <functional>
#include <optional>
#include <string>

#include "events/events.h"

namespace heapsnoop::recording {

/// Gives `sink` the events of a recording, with the guarantees of Decoder. A file that was cut ends after its last
/// whole block, with no End event. Throws Error if the file is foreign, newer or damaged, or has no whole block.
void replay(const std::string& path, events::Sink& sink);

/// The same from an open file or pipe, which messages call `name`. Reads no further block once `has_enough`.
void replay(int fd, const std::string& name, events::Sink& sink, const std::function<bool()>& has_enough = {});

/// The first event of a type, from no more blocks than it takes. Throws as `replay` does.
template <typename Wanted>
std::optional<Wanted> read_first(int fd, const std::string& name) {
    struct Finder : events::Sink {
        void accept(const events::Event& event) override {
            if (!first && std::holds_alternative<Wanted>(event)) first = std::get<Wanted>(event);
        }
        std::optional<Wanted> first;
    } finder;
    replay(fd, name, finder, [&] { return finder.first.has_value(); });
    return finder.first;
}

}  // namespace heapsnoop::recording
