#include <algorithm>

#include "recording/writer.h"
#include "tests/unit/recording/synthetic_service.h"
#include "util/units.h"

namespace heapsnoop {
namespace {

/// Each trait takes one dimension of the service far beyond the usual.
void add_trait(std::string_view trait, synthetic::Shape& shape) {
    if (trait == "deep") {
        shape.shared_frames = 100;
    } else if (trait == "threads") {
        shape.threads = std::max<uint64_t>(1, shape.samples / 50);
    } else if (trait == "classes") {
        shape.stacks_per_class = 2;
    } else if (trait == "collections") {
        shape.samples_per_collection = 100;
    } else if (trait == "cache") {
        shape.cached_samples = shape.samples / 50;
    } else {
        throw UsageError("{} is no trait; choose from deep, threads, classes, collections and cache", trait);
    }
}

}  // namespace
}  // namespace heapsnoop

int main(int argc, char** argv) {
    using namespace heapsnoop;
    try {
        if (argc < 4) throw UsageError("usage: synthetic_recording FILE SAMPLES STACKS [TRAIT...]");
        synthetic::Shape shape{parse_count(argv[2]),
                               static_cast<uint32_t>(std::clamp<uint64_t>(parse_count(argv[3]), 1, 1 << 26))};
        for (int index = 4; index < argc; ++index) add_trait(argv[index], shape);
        OutputFile file(argv[1], Overwrite::kYes);
        recording::Writer writer(file);
        synthetic::run_service(shape, writer, [&] { writer.flush(); });
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
