#include "recording/reader.h"

#include <fcntl.h>

#include "recording/blocks.h"
#include "recording/damage.h"
#include "recording/decoder.h"
#include "util/fd.h"

namespace heapsnoop::recording {

void replay(const std::string& path, events::Sink& sink) {
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (!file) throw Error("cannot open {}: {}; give the path of a recording that you may read", path, errno_text());
    replay(file.get(), path, sink);
}

void replay(int fd, const std::string& name, events::Sink& sink, const std::function<bool()>& has_enough) {
    BlockReader blocks(fd, name);
    Decoder decoder(sink);
    try {
        while (const auto records = blocks.next()) {
            decoder.decode(*records);
            if (has_enough && has_enough()) break;
        }
    } catch (const Damage& damage) {
        if (blocks.is_at_first_block()) {
            throw Error("{} is damaged from its start: {}; copy it again, or record anew", name, damage.what());
        }
        throw Error("{0} is damaged after byte {1}: {2}; copy it again, or open the part that 'head -c {1}' keeps",
                    name, blocks.block_offset(), damage.what());
    }
    if (!decoder.has_started()) {
        throw Error("{} was cut short before its first block and holds nothing; copy it again, or record anew", name);
    }
}

}  // namespace heapsnoop::recording
