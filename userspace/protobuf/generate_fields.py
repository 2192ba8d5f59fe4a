#!/usr/bin/python3
"""Writes a header with an enum of field numbers for each message, as protozero's pbf_builder takes them.

Usage: generate_fields.py DESCRIPTOR_SET HEADER
"""

import sys
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

descriptors, header = map(Path, sys.argv[1:])
lines = ["#pragma once", "#include <cstdint>", f"namespace heapsnoop::protobuf::{header.stem} {{"]
for file in FileDescriptorSet.FromString(descriptors.read_bytes()).file:
    for message in file.message_type:
        fields = (f"k{field.name.title().replace('_', '')} = {field.number}" for field in message.field)
        lines.append(f"enum class {message.name} : uint32_t {{ {', '.join(fields)} }};")
header.write_text("\n".join([*lines, "}", ""]))
