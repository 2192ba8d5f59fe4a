// The low 16 bits are RRRRMMmmFFrr0000. One R is set, and the address starts just above it.
#include <bit>

#include "hotspot/heap/z_heap.h"

namespace heapsnoop::hotspot {
namespace {

constexpr unsigned kRemappedShift = 12;
constexpr uint64_t kRememberedBits = 0x30;

}  // namespace

ZPointer ZPointer::decode(uint64_t coloured) {
    const unsigned remapping = std::countr_zero(coloured >> kRemappedShift);
    if (remapping > 3) return {};
    return {coloured >> (kRemappedShift + 1 + remapping), remapping, (coloured & kRememberedBits) == kRememberedBits};
}

uint64_t ZPointer::encode(Address address, uint64_t colour) {
    return address << (kRemappedShift + 1 + decode(colour).remapping) | (colour & 0xffff);
}

}  // namespace heapsnoop::hotspot
