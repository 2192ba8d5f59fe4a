// What all of heapsnoop's eBPF objects share.
#pragma once

#include <cerrno>
#include <memory>

struct bpf_object;

namespace heapsnoop::capture {

using BpfObject = std::shared_ptr<bpf_object>;

/// Whether this kernel refuses sleepable uprobe programs. bpf/kernel.h says what the basic ones do instead.
/// The first call sets up libbpf, so it comes before any other thread loads programs.
bool needs_basic_programs();

/// Throws with the cause that errno points to.
void require_loaded(bool condition);

/// Opens the object of a skeleton, lets `prepare` set the skeleton up, and loads it. Empty, with errno set, on failure.
template <typename Skeleton>
std::shared_ptr<Skeleton> load_skeleton(const auto& prepare) {
    std::shared_ptr<Skeleton> skeleton(Skeleton::open(), Skeleton::destroy);
    if (!skeleton) return nullptr;
    prepare(*skeleton);
    const int result = Skeleton::load(skeleton.get());
    if (result != 0) skeleton.reset();
    errno = -result;
    return skeleton;
}

/// The part that is the same type for every skeleton. It keeps the whole alive.
template <typename Skeleton>
BpfObject object_of(const std::shared_ptr<Skeleton>& skeleton) {
    return skeleton ? BpfObject(skeleton, skeleton->obj) : nullptr;
}

int map_fd(const BpfObject& object, const char* name);

}  // namespace heapsnoop::capture
