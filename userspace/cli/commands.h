#pragma once

#include "cli/command.h"

namespace heapsnoop::cli {

void add_record(Command& root);
void add_perf_map(Command& root);
void add_report(Command& root);
void add_ps(Command& root);
void add_doctor(Command& root);
void add_helper(Command& root);

}  // namespace heapsnoop::cli
