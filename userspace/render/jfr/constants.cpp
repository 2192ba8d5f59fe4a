#include "render/jfr/constants.h"

#include <algorithm>

#include "events/markers.h"
#include "render/collapsed/frame_text.h"
#include "render/labels.h"

namespace heapsnoop::render::jfr {
namespace {

constexpr uint32_t kUnknownPosition = UINT32_MAX;     // -1, as a line or a bytecode index
constexpr uint64_t kFirstStandInTid = 1'000'000'000;  // Linux has none so high, and the converter reads no negative one
constexpr uint64_t kNoModifiers = 0;
constexpr std::string_view kUnknownDescriptor = "()L;";  // readers know it from async-profiler
constexpr std::string_view kOwnCodeLoader = "[own code]";

/// The ids 0 stand for something too, and the key 0 is null.
uint64_t key_for(uint32_t id) { return uint64_t{id} + 1; }

/// `jfr print` sends names to a terminal as they are, and a semicolon would end a descriptor.
std::string safe_name(std::string_view name) { return collapsed_frame(name); }

/// Readers take a class that begins with a bracket for an array, and fail on a marker such as "[too many names]".
std::string safe_class_name(std::string_view name) {
    std::string safe = safe_name(name);
    if (!safe.starts_with('[')) return safe;
    safe.front() = '(';
    if (safe.back() == ']') safe.back() = ')';
    return safe;
}

/// "B" for "byte", and "Ljava/lang/String;" for "java/lang/String".
std::string descriptor_of(const std::string& element) {
    constexpr std::pair<std::string_view, char> kPrimitives[] = {{"boolean", 'Z'}, {"byte", 'B'},  {"char", 'C'},
                                                                 {"short", 'S'},   {"int", 'I'},   {"long", 'J'},
                                                                 {"float", 'F'},   {"double", 'D'}};
    for (const auto& [name, code] : kPrimitives) {
        if (element == name) return {code};
    }
    return "L" + element + ";";
}

}  // namespace

void Constants::add(Type type, uint64_t key, const Bytes& fields) {
    Pool& pool = pools_[type];
    ++pool.count;
    pool.entries.add(key, fields);
}

uint64_t Constants::intern(Type type, const Bytes& fields, std::optional<uint64_t> key) {
    const Interned fresh{key.value_or(interned_.size() + 1)};
    Interned& constant = interned_.try_emplace(std::string(Bytes::of(type, fields).view()), fresh).first->second;
    if (std::exchange(constant.chunk, chunk_) != chunk_) add(type, constant.key, fields);
    return constant.key;
}

uint64_t Constants::java_class(std::string_view name) {
    size_t dimensions = 0;
    for (; name.ends_with("[]"); name.remove_suffix(2)) ++dimensions;
    std::string element = safe_class_name(name);
    std::ranges::replace(element, '.', '/');
    const size_t slash = element.rfind('/');
    const uint64_t package =
        slash == std::string::npos ? kNull : intern(kPackage, Bytes::of(symbol(element.substr(0, slash))));
    // Loaders are not recorded, but `jfr view` takes a frame for the application's only if its class has one.
    const uint64_t loader =
        grouper_.is_own(name) ? intern(kClassLoader, Bytes::of(kNull, symbol(kOwnCodeLoader))) : kNull;
    const std::string internal = dimensions == 0 ? element : std::string(dimensions, '[') + descriptor_of(element);
    return intern(kClass, Bytes::of(loader, symbol(internal), package, kNoModifiers));
}

uint64_t Constants::allocated_class(events::TextId type) {
    if (class_keys_[type] == kNull) class_keys_[type] = java_class(class_label(type, names_));
    return class_keys_[type];
}

/// A recording does not say whether a frame was interpreted, compiled or inlined. async-profiler's converter goes by
/// the key alone, and with these it shows Java frames as Java, and native ones without their library.
uint64_t Constants::frame_type(events::FrameKind kind) {
    if (kind == events::FrameKind::kNative) return intern(kFrameType, Bytes::of("Native"), 4);
    return intern(kFrameType, Bytes::of("Unknown"), 1);
}

const Constants::EncodedFrame& Constants::frame(events::FrameId id) {
    if (id >= frames_.size()) frames_.resize(names_.frames.size());
    EncodedFrame& encoded = frames_[id];
    if (encoded.bytes.size() != 0) return encoded;
    const events::Frame& frame = names_.frames[id];
    const std::string& type = names_.texts[frame.type];
    const uint64_t holder =
        type.empty()
            ? intern(kClass, Bytes::of(kNull, symbol(safe_class_name(names_.texts[frame.file])), kNull, kNoModifiers))
            : java_class(type);
    const uint64_t name = symbol(safe_name(type.empty() ? method_label(id, names_) : names_.texts[frame.method]));
    const uint64_t method = intern(kMethod, Bytes::of(holder, name, symbol(kUnknownDescriptor), kNoModifiers, false));
    encoded.marks_cut = is_marker(id, events::kTruncated) || is_marker(id, events::kIncomplete);
    encoded.bytes.add(method, frame.line == 0 ? kUnknownPosition : frame.line, kUnknownPosition,
                      frame_type(frame.kind));
    return encoded;
}

bool Constants::is_marker(events::FrameId id, std::string_view marker) const {
    return names_.frames[id].kind == events::FrameKind::kMarker && names_.texts[names_.frames[id].method] == marker;
}

/// The empty stack has the frame that stands for no code, since the converter drops a sample without a stack.
const Bytes& Constants::encode_stack(events::StackId id) {
    frames_of_stack_.clear();
    uint64_t depth = 0;
    events::StackId rest = id;
    bool is_cut = false;
    do {
        const EncodedFrame& encoded = frame(names_.stacks[rest].frame);
        frames_of_stack_.add(encoded.bytes);
        is_cut |= encoded.marks_cut;
        ++depth;
    } while ((rest = names_.stacks[rest].caller) != 0);
    stack_.clear();
    stack_.add(key_for(id), is_cut, depth, frames_of_stack_);
    return stack_;
}

uint64_t Constants::stack(events::StackId id) {
    if (std::exchange(has_stack_[id], 1) == 0) {
        stack_bytes_ += encode_stack(id).size();
        stacks_.push_back(id);
        ++pools_[kStackTrace].count;
    }
    return key_for(id);
}

uint64_t Constants::thread(events::ThreadId id, events::StackId stack) {
    if (std::exchange(has_thread_[id], 1) != 0) return key_for(id);
    const std::string name = safe_name(thread_label(id, names_));
    const uint64_t java_id = names_.threads[id].java_id;
    while (names_.stacks[stack].caller != 0) stack = names_.stacks[stack].caller;
    const bool is_virtual = is_marker(names_.stacks[stack].frame, events::kVirtualThread);
    // The JDK shows the OS's name where there is no Java id, and Mission Control tells threads apart by the OS's id.
    const Bytes os_name = java_id == 0 ? Bytes::of(name) : Bytes::of(NullString{});
    add(kThread, key_for(id), Bytes::of(os_name, kFirstStandInTid + id, name, java_id, is_virtual));
    return key_for(id);
}

uint64_t Constants::old_object(uint64_t serial_number, events::TextId type) {
    add(kOldObject, serial_number, Bytes::of(serial_number, allocated_class(type), NullString{}, kNull));
    return serial_number;
}

uint64_t Constants::after_gc() { return intern(kGcWhen, Bytes::of("After GC"), 1); }

uint64_t Constants::size_bytes() const {
    uint64_t bytes = stack_bytes_;
    for (const auto& [type, pool] : pools_) bytes += Bytes::of(type, pool.count).size() + pool.entries.size();
    return bytes;
}

void Constants::flush(const Output& out) {
    for (const auto& [type, pool] : pools_) {
        out(Bytes::of(type, pool.count).view());
        out(pool.entries.view());
        if (type != kStackTrace) continue;
        for (const events::StackId id : stacks_) out(encode_stack(id).view());
    }
    ++chunk_;
    pools_.clear();
    stacks_.clear();
    stack_bytes_ = 0;
    has_stack_ = has_thread_ = {};
    class_keys_ = {};
    frames_.clear();
}

}  // namespace heapsnoop::render::jfr
