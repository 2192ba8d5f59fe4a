#include "jvmti-map/symbols/jitdump.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "cpu.h"
#include "jvmti-map/base/common.h"

namespace helper {
namespace {

struct FileHeader {
    uint32_t magic = 0x4a695444, version = 1, bytes = sizeof(FileHeader), machine = cpu::kElfMachine, padding = 0;
    uint32_t pid = getpid();
    uint64_t time_ns = now_ns();
    uint64_t flags = 0;
};

struct CodeLoad {
    uint32_t kind, bytes;
    uint64_t time_ns;
    uint32_t pid, tid;
    uint64_t mapped_at, code, code_bytes, index;
};

}  // namespace

void JitDump::create() {
    FileHeader header;
    const int fd = file_.create("jit", "dump", {&header, sizeof header});
    if (fd < 0) return;
    // perf finds the file by an executable mapping of it. That stays, for a perf that starts after the lease has ended.
    if (marker_ != nullptr) munmap(marker_, sizeof header);
    marker_ = mmap(nullptr, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    if (marker_ == MAP_FAILED) {
        marker_ = nullptr;
        file_.fail(errno);
    }
}

void JitDump::add_code(const void* code, uint32_t size_bytes, char* name) {
    if (!file_.is_open() || size_bytes == 0) return;
    const size_t name_bytes = strlen(name) + 1;
    const auto pid = static_cast<uint32_t>(getpid());
    const auto address = reinterpret_cast<uintptr_t>(code);
    CodeLoad load{0,
                  static_cast<uint32_t>(sizeof(CodeLoad) + name_bytes + size_bytes),
                  now_ns(),
                  pid,
                  pid,
                  address,
                  address,
                  size_bytes,
                  ++last_index_};
    file_.append({{&load, sizeof load}, {name, name_bytes}, {const_cast<void*>(code), size_bytes}});
}

}  // namespace helper
