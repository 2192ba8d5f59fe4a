#pragma once

#include <string>

#include "events/events.h"

namespace heapsnoop::recording {

/// Gives `sink` the events of a recording, with the guarantees of Decoder. A file that was cut ends after its last
/// whole block, with no End event. Throws Error if the file is foreign, newer or damaged, or has no whole block.
void replay(const std::string& path, events::Sink& sink);

/// The same from an open file or pipe, which messages call `name`.
void replay(int fd, const std::string& name, events::Sink& sink);

}  // namespace heapsnoop::recording
