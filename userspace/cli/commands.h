#pragma once

#include "cli/command.h"

namespace heapsnoop::cli {

void add_record(Command& root);
void add_perf_map(Command& root);
void add_daemon(Command& root);
void add_report(Command& root);
void add_compare(Command& root);
void add_why(Command& root);
void add_check(Command& root);
void add_top(Command& root);
void add_stream(Command& root);
void add_recordings(Command& root);
void add_ps(Command& root);
void add_doctor(Command& root);
void add_helper(Command& root);
void add_manual(Command& root);
void add_completion(Command& root);

}  // namespace heapsnoop::cli
