#pragma once

#include "events/names.h"

namespace heapsnoop::analysis {

using events::Names;

}  // namespace heapsnoop::analysis
