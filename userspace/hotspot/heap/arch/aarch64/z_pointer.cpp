// The low 16 bits are RRRRMMmmFFrr0000, and the address follows them. One R is clear.
#include <bit>

#include "hotspot/heap/z_heap.h"

namespace heapsnoop::hotspot {
namespace {

constexpr unsigned kRemappedShift = 12, kAddressShift = 16;
constexpr uint64_t kRememberedBits = 0x30;

}  // namespace

ZPointer ZPointer::decode(uint64_t coloured) {
    const unsigned remapping = std::countr_one(coloured >> kRemappedShift);
    if (remapping > 3) return {};
    return {coloured >> kAddressShift, remapping, (coloured & kRememberedBits) == kRememberedBits};
}

uint64_t ZPointer::encode(Address address, uint64_t colour) { return address << kAddressShift | (colour & 0xffff); }

}  // namespace heapsnoop::hotspot
