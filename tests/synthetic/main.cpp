#include <algorithm>

#include "recording/writer.h"
#include "tests/unit/recording/synthetic_service.h"
#include "util/units.h"

int main(int argc, char** argv) {
    using namespace heapsnoop;
    try {
        if (argc != 4) throw UsageError("usage: synthetic_recording FILE SAMPLES STACKS");
        const auto stacks = static_cast<uint32_t>(std::clamp<uint64_t>(parse_count(argv[3]), 1, 1 << 26));
        OutputFile file(argv[1], Overwrite::kYes);
        recording::Writer writer(file);
        synthetic::run_service({parse_count(argv[2]), stacks}, writer, [&] { writer.flush(); });
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
