#pragma once

#include "cli/command.h"

namespace heapsnoop::cli {

void add_report(Command& root);

}  // namespace heapsnoop::cli
