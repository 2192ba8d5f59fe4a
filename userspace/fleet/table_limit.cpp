#include "fleet/table_limit.h"

#include <algorithm>

namespace heapsnoop::fleet {
namespace {

// As measured, with all copies and indexes.
constexpr uint64_t kObjectBytes = 200, kSessionStackBytes = 20, kFileStackBytes = 48;

uint64_t size_in_stacks(const events::Names& names) {
    return names.stacks.size() + 2 * names.threads.size() + 3 * names.frames.size() + 6 * names.texts.size();
}

}  // namespace

Tables::Tables(size_t objects, const events::Names& session_names, const events::Names& file_names)
    : objects(objects),
      session_name_bytes(size_in_stacks(session_names) * kSessionStackBytes),
      file_name_bytes(size_in_stacks(file_names) * kFileStackBytes) {}

uint64_t Tables::bytes() const { return objects * kObjectBytes + session_name_bytes + file_name_bytes; }

uint64_t TableRoom::allowed_bytes(const Tables& own) const {
    const uint64_t others_bytes = used_bytes - std::min(used_bytes, own.bytes());
    return std::max(limit_bytes / jvms, limit_bytes - std::min(limit_bytes, others_bytes));
}

TableLimit::Step TableLimit::check(const Tables& tables, uint64_t allowed_bytes) {
    // After a renewal each frame is read from the JVM again, so it is put off while there is room.
    constexpr uint64_t kMostSpareBytes = 8 << 20;
    const bool is_over = tables.bytes() > allowed_bytes;
    if (tables.bytes() < allowed_bytes / 3) max_watched_ = std::min(configured_, 2 * max_watched_);

    // A step that could free little is not taken, so that tables which cannot shrink cause no storm of files.
    const uint64_t session_bytes = tables.session_name_bytes - needed_.session_name_bytes;
    const uint64_t file_bytes = tables.file_name_bytes - needed_.file_name_bytes;
    if (is_over && (has_thinned_ || file_bytes > tables.bytes() / 6 || tables.objects > 2 * needed_.objects + 256))
        return Step::kRotate;
    const bool renews = session_bytes > (is_over ? tables.bytes() / 8 : kMostSpareBytes + needed_.session_name_bytes);
    return renews ? Step::kRenewSessionNames : Step::kNone;
}

void TableLimit::rotated(const Tables& tables, uint64_t allowed_bytes) {
    constexpr size_t kLeastWatched = 256;
    needed_ = tables;
    // The helper halves a set that is three quarters full, unless another consumer has asked for a larger one.
    const size_t fewer = std::max({kLeastWatched, tables.objects, size_t{max_watched_} / 2});
    has_thinned_ = tables.bytes() > allowed_bytes / 4 * 3 && fewer < max_watched_;
    if (has_thinned_) max_watched_ = static_cast<uint32_t>(fewer);
}

}  // namespace heapsnoop::fleet
