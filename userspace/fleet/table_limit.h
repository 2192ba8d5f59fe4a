#pragma once

#include "events/names.h"

namespace heapsnoop::fleet {

/// What the daemon keeps in memory for one JVM.
struct Tables {
    Tables(size_t objects, const events::Names& session_names, const events::Names& file_names);
    Tables() = default;

    uint64_t bytes() const;

    size_t objects = 0;
    uint64_t session_name_bytes = 0;  // of every sample, whether or not it has reached the file
    uint64_t file_name_bytes = 0;     // with the rows and exports that use them
};

/// The memory for the tables of all JVMs.
struct TableRoom {
    /// An equal share, or what the others leave.
    uint64_t allowed_bytes(const Tables& own) const;

    uint64_t limit_bytes = 0;
    uint64_t used_bytes = 0;
    size_t jvms = 1;
};

/// Keeps one JVM's tables within what is allowed. First go the names that only the session has, then those of the dead,
/// and at last the helper is made to watch fewer objects.
class TableLimit {
public:
    enum class Step : uint8_t { kNone, kRenewSessionNames, kRotate };

    explicit TableLimit(uint32_t max_watched) : configured_(max_watched), max_watched_(max_watched) {}

    /// For about once a second.
    Step check(const Tables& tables, uint64_t allowed_bytes);

    /// These take the tables just after the step, also a rotation that had another cause.
    void renewed(const Tables& tables) { needed_.session_name_bytes = tables.session_name_bytes; }
    void rotated(const Tables& tables, uint64_t allowed_bytes);

    uint32_t max_watched() const { return max_watched_; }

private:
    uint32_t configured_, max_watched_;
    Tables needed_;  // by the checkpoint
    bool has_thinned_ = false;
};

}  // namespace heapsnoop::fleet
