// perf's jitdump format. Unlike a perf map it has times and the code itself, so reused addresses stay apart.
#pragma once

#include <cstdint>

#include "jvmti-map/symbol_file.h"

namespace helper::jitdump {

void create(SymbolFile& file);
void add_code(SymbolFile& file, const void* code, uint32_t size_bytes, char* name);

}  // namespace helper::jitdump
