#include "native/step.h"

namespace heapsnoop::native {

const DwarfRegisters kDwarfRegisters{.fp = 6, .sp = 7, .return_address = 16};

}  // namespace heapsnoop::native
