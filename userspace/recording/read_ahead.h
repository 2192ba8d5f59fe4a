#pragma once

#include <string>

#include "events/events.h"

namespace heapsnoop::recording {

/// As `replay`, but a large file is unpacked and decoded by a second thread. `sink` is still called by this one.
void replay_reading_ahead(const std::string& path, events::Sink& sink);

}  // namespace heapsnoop::recording
