#include "native/step.h"

namespace heapsnoop::native {

const DwarfRegisters kDwarfRegisters{.fp = 29, .sp = 31, .return_address = 30};

}  // namespace heapsnoop::native
