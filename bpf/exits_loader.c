#include "bpf/exits_loader.h"

#include <errno.h>
#include <string.h>

#include <exits.skel.h>

void hs_attach_to_exits(void (*keep)(void* context, int exits, int traced, int link), void* context) {
    struct exits_bpf* skeleton = exits_bpf__open_and_load();
    if (skeleton && exits_bpf__attach(skeleton) == 0)
        keep(context, skeleton->maps.exits.map_fd, skeleton->maps.traced.map_fd, skeleton->links.on_exit_fd);
    exits_bpf__destroy(skeleton);
}
