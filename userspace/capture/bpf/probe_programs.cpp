#include "capture/bpf/probe_programs.h"

#include <basic_probes.skel.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <probes.skel.h>
#include <relay.skel.h>

#include "bpf/protocol.h"

namespace heapsnoop::capture {
namespace {

template <typename Skeleton>
BpfObject load_probes(uint64_t ring_bytes, uint32_t spare_scratch) {
    const int cpu_count = libbpf_num_possible_cpus();
    require_loaded(cpu_count > 0);
    return object_of(load_skeleton<Skeleton>([&](Skeleton& probes) {
        probes.rodata->cpu_count = cpu_count;
        probes.rodata->ring_bytes = ring_bytes;
        bpf_map__set_max_entries(probes.maps.scratches, cpu_count + spare_scratch);
        bpf_map__set_max_entries(probes.maps.ring, ring_bytes);
        prepare_for_uprobes(probes.progs.on_probe);
    }));
}

}  // namespace

ProbePrograms::ProbePrograms(uint64_t ring_bytes)
    : object_(needs_basic_programs() ? load_probes<basic_probes_bpf>(ring_bytes, 0)
                                     : load_probes<probes_bpf>(ring_bytes, HS_SPARE_SCRATCH)) {
    require_loaded(object_ != nullptr);
    program_fd_ = bpf_program__fd(bpf_object__find_program_by_name(object_.get(), "on_probe"));
    const uint32_t only = 0;
    if (needs_basic_programs())
        require_loaded(bpf_map_update_elem(map("relay_target"), &only, &program_fd_, BPF_ANY) == 0);
}

std::vector<Fd> ProbePrograms::attach(const ProbedFile& file, std::span<const Uprobe> uprobes) const {
    if (!needs_basic_programs()) return attach_with_cookies(file, uprobes, program_fd_);
    std::vector<Fd> events;
    for (const Uprobe& uprobe : uprobes) events.push_back(attach_relay(file, uprobe));
    return events;
}

Fd ProbePrograms::attach_relay(const ProbedFile& file, const Uprobe& uprobe) const {
    const auto relay = load_skeleton<relay_bpf>([&](relay_bpf& skeleton) {
        skeleton.rodata->cookie = uprobe.cookie;
        for (bpf_map* shared : {skeleton.maps.firings, skeleton.maps.relay_target})
            require_loaded(bpf_map__reuse_fd(shared, map(bpf_map__name(shared))) == 0);
    });
    require_loaded(relay != nullptr);
    return attach_without_cookie(file, uprobe.offset, bpf_program__fd(relay->progs.relay));
}

}  // namespace heapsnoop::capture
