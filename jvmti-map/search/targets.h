#pragma once

#include "jvmti-map/instances.h"
#include "jvmti-map/search/mapped.h"
#include "jvmti-map/search/protocol.h"

namespace helper::search {

/// The watched objects that a search looks for, tagged for as long as this lives. Only the helper's thread reuses
/// entries of the watched set, so their handles last as long too.
class Targets {
public:
    struct Target {
        uint32_t entry;
        uint32_t holders;  // seen in this walk
    };

    Targets(JNIEnv* jni, jvmtiEnv* tags) : jni_(jni), tags_(tags) {}

    ~Targets() {
        for (const Target& target : tagged_.all()) retag(target.entry, kFirstTag + (&target - &tagged_[0]), 0);
    }

    void add(std::span<const uint64_t> rising_ids) {
        tables.watched.for_each([&](uint32_t entry) {
            if (!std::ranges::binary_search(rising_ids, tables.watched.describe(entry).id)) return;
            if (tables.watched.place(entry).handle == nullptr) {
                humongous_.push({entry});
            } else if (!tagged_.full() && retag(entry, 0, kFirstTag + tagged_.size())) {
                tagged_.push({entry});
            }
        });
    }

    size_t size() const { return tagged_.size() + humongous_.size(); }

    void begin_walk() {
        for (Target& target : tagged_.all()) target.holders = 0;
        for (Target& target : humongous_.all()) target.holders = 0;
    }

    /// During a pause, in which the address of a humongous object is current.
    Target* find(jlong tag, uintptr_t address, uint64_t size_bytes) const {
        if (tag >= kFirstTag && static_cast<size_t>(tag - kFirstTag) < tagged_.size()) return &tagged_[tag - kFirstTag];
        if (size_bytes < kLeastRegionBytes / 2 || address % kLeastRegionBytes != 0) return nullptr;
        for (Target& target : humongous_.all()) {
            if (tables.watched.place(target.entry).address == address &&
                tables.watched.state(target.entry) == WatchedSet::State::kWatched) {
                return &target;
            }
        }
        return nullptr;
    }

    static uint64_t id_of(const Target& target) { return tables.watched.describe(target.entry).id; }

private:
    static constexpr jlong kFirstTag = jlong{1} << 32;
    static constexpr uint64_t kLeastRegionBytes = 1 << 20;

    /// A sampled object may be a class, which keeps the tag that it has.
    bool retag(uint32_t entry, jlong from, jlong to) const {
        const JniScope scope(jni_);
        jobject object = jni_->NewLocalRef(tables.watched.place(entry).handle);
        jlong tag = 0;
        return object != nullptr && tags_->GetTag(object, &tag) == JVMTI_ERROR_NONE && tag == from &&
               tags_->SetTag(object, to) == JVMTI_ERROR_NONE;
    }

    JNIEnv* jni_;
    jvmtiEnv* tags_;
    Mapped<Target> tagged_{kMaxTargets};
    Mapped<Target> humongous_{kMaxTargets};
};

}  // namespace helper::search
