// The types of a JFR file. types.cpp lists their fields, in the order in which they must be written.
#pragma once

#include "render/jfr/bytes.h"

namespace heapsnoop::render::jfr {

/// The JDK finds an annotation by the id that its own JVM gives that class before it tries the name, so these stay
/// below any such id.
enum Type : uint8_t {
    kMetadata,
    kCheckpoint,

    kBoolean,
    kInt,
    kLong,
    kString,

    kContentType,
    kLabel,
    kDescription,
    kCategory,
    kTimestamp,
    kTimespan,
    kDataAmount,
    kMemoryAddress,

    kSymbol,
    kPackage,
    kClassLoader,
    kClass,
    kMethod,
    kFrameType,
    kStackFrame,
    kStackTrace,
    kThread,
    kOldObject,
    kReference,
    kGcRoot,
    kGcWhen,
    kVirtualSpace,

    kJvmInformation,
    kAllocationSample,
    kOldObjectSample,
    kLiveObject,
    kGarbageCollection,
    kYoungCollection,
    kOldCollection,
    kPhasePause,
    kHeapSummary,
    kHeapMemoryUsage,
};

/// The event that declares them. `jfr print` shows times at that offset from UTC.
Bytes metadata_event(int64_t utc_offset_ms);

}  // namespace heapsnoop::render::jfr
