// JVMs that save their state for later runs, in a CDS archive, an AOT cache or a CRaC checkpoint.
//
// HotSpot exits at its start if it has an -agentpath option and is to dump a CDS archive (JDK 11 to 28), before it has
// loaded the library. CRaC refuses a checkpoint while a descriptor is open that it does not know, as the helper's are.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "target/jvm.h"

namespace heapsnoop::target {

struct SnapshotOption {
    std::string name;   // without its value
    std::string place;  // where it was found
};

/// Looks for an option that rules out -agentpath in a command that has yet to run: in its words, in our environment,
/// and in the scripts and option files that they name. It errs towards finding one.
std::optional<SnapshotOption> find_snapshot_option(const std::vector<std::string>& argv);

/// Whether the JVM writes an archive of its own heap and classes, and runs no program.
bool only_dumps_archive(const Jvm& jvm);

bool takes_checkpoints(const Jvm& jvm);

/// Throws if loading the helper would spoil the JVM's archive or checkpoints.
void require_no_snapshot_at_stake(const Jvm& jvm);

}  // namespace heapsnoop::target
