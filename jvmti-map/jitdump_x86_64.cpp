#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "jvmti-map/common.h"
#include "jvmti-map/jitdump.h"

namespace helper::jitdump {
namespace {

struct FileHeader {
    uint32_t magic = 0x4a695444, version = 1, bytes = sizeof(FileHeader), machine = EM_X86_64, padding = 0;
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

void* marker = nullptr;
std::atomic<uint64_t> last_index;

}  // namespace

void create(SymbolFile& file) {
    FileHeader header;
    const int fd = file.create("jit", "dump", {&header, sizeof header});
    if (fd < 0) return;
    // perf finds the file by an executable mapping of it. That stays, for a perf that starts after the lease has ended.
    if (marker != nullptr) munmap(marker, sizeof header);
    marker = mmap(nullptr, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    if (marker == MAP_FAILED) {
        marker = nullptr;
        file.fail(errno);
    }
}

void add_code(SymbolFile& file, const void* code, uint32_t size_bytes, char* name) {
    if (!file.is_open() || size_bytes == 0) return;
    const size_t name_bytes = strlen(name) + 1;
    const auto pid = static_cast<uint32_t>(getpid());
    const auto address = reinterpret_cast<uintptr_t>(code);
    CodeLoad load{0,           static_cast<uint32_t>(sizeof(CodeLoad) + name_bytes + size_bytes),
                  now_ns(),    pid,
                  pid,         address,
                  address,     size_bytes,
                  ++last_index};
    file.append({{&load, sizeof load}, {name, name_bytes}, {const_cast<void*>(code), size_bytes}});
}

}  // namespace helper::jitdump
