#pragma once

#include "cli/command.h"

/// The commands, in the order of the help. cli/commands/NAME.cpp defines `add_NAME`.
#define HEAPSNOOP_COMMANDS(EACH) \
    EACH(record)                 \
    EACH(report)                 \
    EACH(compare)                \
    EACH(check)                  \
    EACH(top)                    \
    EACH(stream)                 \
    EACH(why)                    \
    EACH(memory)                 \
    EACH(daemon)                 \
    EACH(recordings)             \
    EACH(ps)                     \
    EACH(doctor)                 \
    EACH(perf_map)               \
    EACH(helper)                 \
    EACH(manual)                 \
    EACH(completion)

namespace heapsnoop::cli {

#define HEAPSNOOP_DECLARE(name) void add_##name(Command& root);
HEAPSNOOP_COMMANDS(HEAPSNOOP_DECLARE)

#define HEAPSNOOP_ADD(name) add_##name(root);
inline void add_commands(Command& root) { HEAPSNOOP_COMMANDS(HEAPSNOOP_ADD) }

}  // namespace heapsnoop::cli
