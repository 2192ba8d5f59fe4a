// What reports say differently of the samples of malloc and mmap.
#pragma once

#include "render/notes/notes.h"

namespace heapsnoop::render {

/// In place of the collections that a view of the heap rests on.
std::string off_heap_basis(const analysis::Report& report);

/// Where a row's stack has grown a pool, and is charged with more than it uses.
std::optional<Note> pool_note(const analysis::Report& report);

/// Where the rows hold far more than the JVM has resident.
std::optional<Note> not_resident_note(const analysis::Report& report);

/// In a report of the heap: that the recording has sampled the other memory too.
std::optional<Note> other_memory_note(const analysis::Report& report);

/// What `record` prints at its end, after the heap's summary.
std::string off_heap_summary(const analysis::Profile& profile);

}  // namespace heapsnoop::render
