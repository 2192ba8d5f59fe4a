#pragma once

#include "util/error.h"

namespace heapsnoop::recording {

/// A fault in a recording's bytes. The message is a clause, to which `replay` adds the file, the place and the remedy.
class Damage : public Error {
public:
    using Error::Error;
};

}  // namespace heapsnoop::recording
