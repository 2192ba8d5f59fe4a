// From the JVM's spelling of names to the one that people read.
#pragma once

#include <string>
#include <string_view>

namespace heapsnoop::hotspot {

/// Valid UTF-8 from the JVM's modified UTF-8, or from any other bytes.
std::string from_modified_utf8(std::string_view text);

std::string from_utf16(std::u16string_view text);

/// "java.util.Map$Entry" from "java/util/Map$Entry". Lambdas and other hidden classes lose the address and number that
/// differ from run to run.
std::string class_name(std::string_view internal_name);

/// "byte[]" from "[B", and "java.lang.String" from "Ljava/lang/String;".
std::string type_name(std::string_view signature);

}  // namespace heapsnoop::hotspot
