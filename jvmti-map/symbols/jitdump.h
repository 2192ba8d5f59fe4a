// perf's jitdump format. Unlike a perf map it has times and the code itself, so reused addresses stay apart.
#pragma once

#include <cstdint>

#include "jvmti-map/symbols/symbol_file.h"

namespace helper {

class JitDump {
public:
    SymbolFile& file() { return file_; }
    void create();
    void add_code(const void* code, uint32_t size_bytes, char* name);

private:
    SymbolFile file_;
    void* marker_ = nullptr;
    std::atomic<uint64_t> last_index_;
};

}  // namespace helper
