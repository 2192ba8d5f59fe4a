#include "jvmti-map/off_heap/redirection.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>

namespace helper::off_heap {
namespace {

constexpr uint64_t kFirstPauseNs = 10'000'000, kLongestPauseNs = 1'000'000'000;

/// Goes on while `visit(info)` is true.
void for_each_object(auto visit) {
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* call) { return (*static_cast<decltype(visit)*>(call))(*info) ? 0 : 1; },
        &visit);
}

uint64_t count_loads() {
    uint64_t loads = 0;
    for_each_object([&](const dl_phdr_info& info) {
        loads = info.dlpi_adds + 1;
        return false;
    });
    return loads;
}

const void* object_of(const void* address) {
    Dl_info found{};
    return dladdr(address, &found) != 0 ? found.dli_fbase : nullptr;
}

/// The libraries that replace malloc leave this one alone.
const void* in_libc() { return reinterpret_cast<const void*>(&getpagesize); }

uint8_t hash_beginning(const char* name) {
    uint8_t hash = 0;
    for (int at = 0; at < 3 && name[at] != '\0'; at++) hash = hash * 29 + name[at];
    return hash;
}

void* value_of(const LoadedObject::Slot& slot) { return std::atomic_ref(*slot.place).load(std::memory_order_relaxed); }

/// Until its first call, the slot of a lazily bound function leads back into the object's own PLT.
bool is_unbound(const LoadedObject& object, const LoadedObject::Slot& slot, const void* value) {
    return slot.type == cpu::kJumpSlot && value != slot.own_definition && object.holds(value, PF_X);
}

}  // namespace

int count_definitions(const char* name) {
    int count = 0;
    for_each_object([&](const dl_phdr_info& info) {
        const LoadedObject object(info);
        count += object.defines(name) && (object.holds(in_libc()) || !object.defines("_r_debug")) ? 1 : 0;
        return true;
    });
    return count;
}

bool Redirection::is_allocators(const void* function) const {
    return function != nullptr && object_of(function) == object_of(in_allocator_);
}

bool Redirection::resolve(std::span<const Redirect> redirects, const void* in_libjvm) {
    in_libjvm_ = in_libjvm;
    in_allocator_ = dlsym(RTLD_DEFAULT, "malloc");
    // Its own calls are redirected too, so that strdup and the like are seen. A derived function would count twice.
    const bool is_musl = is_allocators(in_libc()) && dlsym(RTLD_DEFAULT, "gnu_get_libc_version") == nullptr;
    for (const Redirect& redirect : redirects) {
        void* real = dlsym(RTLD_DEFAULT, redirect.name);
        const bool fits = redirect.kind == Redirect::kOther || is_allocators(real);
        if (!fits && redirect.kind == Redirect::kBasic) return false;
        *redirect.real = fits && !(is_musl && redirect.kind == Redirect::kDerived) ? real : nullptr;
        beginnings_[hash_beginning(redirect.name)] = true;
    }
    redirects_ = redirects;
    return true;
}

const Redirect* Redirection::find(const LoadedObject::Slot& slot) const {
    if (!beginnings_[hash_beginning(slot.name)]) return nullptr;
    const auto found = std::ranges::find_if(redirects_, [name = slot.name](const Redirect& redirect) {
        return *redirect.real != nullptr && strcmp(redirect.name, name) == 0;
    });
    return found != redirects_.end() ? &*found : nullptr;
}

void* Redirection::hook_in(const LoadedObject& object, const Redirect& redirect) const {
    if (redirect.jvm_hook != nullptr && object.holds(in_libjvm_)) return redirect.jvm_hook;
    // Whatever defines it may call it in its own implementation.
    return redirect.kind == Redirect::kOther && object.holds(*redirect.real) ? nullptr : redirect.hook;
}

/// An allocator's own mappings are the blocks that it hands out.
bool Redirection::is_left_alone(const LoadedObject& object) const {
    return !object.holds(in_libc()) &&
           (object.holds(in_allocator_) || object.holds(&heapsnoop_state) || object.defines("_r_debug"));
}

Redirection::Survey Redirection::survey_allocator_slots(const LoadedObject& object) const {
    Survey survey;
    object.for_each_slot([&](const LoadedObject::Slot& slot) {
        const Redirect* redirect = slot.type != cpu::kAbsolute ? find(slot) : nullptr;
        if (redirect == nullptr || !redirect->is_of_allocator()) return;
        const void* value = value_of(slot);
        const bool is_real = value == *redirect->real || value == redirect->hook;
        survey.has_real |= is_real;
        survey.has_foreign |= !is_real && value != nullptr && !is_unbound(object, slot, value);
    });
    return survey;
}

/// An object may have been bound to another allocator, by RTLD_DEEPBIND or by another profiler. So where there is
/// another, a slot that is not yet bound waits until one beside it shows where it would lead.
void Redirection::redirect(const LoadedObject& object, bool has_one_allocator) {
    const Survey survey = survey_allocator_slots(object);
    int basic_slots = 0;
    object.for_each_slot([&](const LoadedObject::Slot& slot) {
        const Redirect* redirect = find(slot);
        void* hook = redirect != nullptr ? hook_in(object, *redirect) : nullptr;
        if (hook == nullptr) return;
        if (redirect->is_of_allocator() && survey.has_foreign) return;
        void* value = value_of(slot);
        const bool is_lazy = is_unbound(object, slot, value) && value != *redirect->real;
        // A thread that is binding it just now will write over the hook. A wrapper's calls are seen without one.
        is_unsettled_ |= is_lazy && redirect->kind != Redirect::kWrapper;
        const bool may_bind = is_lazy && (redirect->is_of_allocator() ? has_one_allocator || survey.has_real
                                                                      : redirect->kind == Redirect::kOther);
        if (value == *redirect->real || may_bind) object.replace(slot, value, hook);
        basic_slots += redirect->kind == Redirect::kBasic && value_of(slot) == hook ? 1 : 0;
    });
    if (object.holds(in_libjvm_)) has_jvm_ = basic_slots != 0 || (is_unsettled_ && !survey.has_foreign);
}

void Redirection::redirect_all() {
    const uint64_t loads = count_loads(), now = now_ns();
    if (loads == loads_ && (!is_unsettled_ || now < again_ns_)) return;
    pause_ns_ = loads == loads_ ? std::min(2 * pause_ns_, kLongestPauseNs) : kFirstPauseNs;
    again_ns_ = now + pause_ns_;
    // An object is listed before it is relocated. This waits for the lock that dlopen holds until then.
    object_of(in_libc());
    const int allocators = count_definitions("malloc");
    is_unsettled_ = false;
    loads_ = loads;
    for_each_object([&](const dl_phdr_info& info) {
        if (info.dlpi_adds + 1 != loads) return false;
        if (const LoadedObject object(info); !is_left_alone(object)) redirect(object, allocators == 1);
        return true;
    });
}

bool Redirection::try_to_become_busy() {
    if (is_busy_.exchange(true)) return false;
    if (forks_ == 0) return true;
    is_busy_ = false;
    return false;
}

/// The wait has a limit, since the busy thread may be waiting for a dlopen whose constructor forks.
void Redirection::before_fork() {
    constexpr int kMostWaits = 1000;
    forks_++;
    for (int waits = 0; waits < kMostWaits && is_busy_; waits++) usleep(50);
}

void Redirection::update() {
    if (!try_to_become_busy()) return;
    if (is_on_) redirect_all();
    is_busy_ = false;
}

bool Redirection::begin() {
    constexpr int kTries = 100;  // each fails only if a library is loaded meanwhile
    while (!try_to_become_busy()) usleep(20);
    loads_ = 0;
    has_jvm_ = false;
    for (int tries = 0; tries < kTries && loads_ != count_loads(); tries++) redirect_all();
    const bool has_jvm = has_jvm_;
    is_on_ = true;
    is_busy_ = false;
    return has_jvm;
}

void Redirection::end() {
    is_on_ = false;
    while (!try_to_become_busy()) usleep(20);
    for_each_object([&](const dl_phdr_info& info) {
        const LoadedObject object(info);
        if (is_left_alone(object)) return true;
        object.for_each_slot([&](const LoadedObject::Slot& slot) {
            const Redirect* redirect = find(slot);
            void* hook = redirect != nullptr ? hook_in(object, *redirect) : nullptr;
            if (hook != nullptr && value_of(slot) == hook) object.replace(slot, hook, *redirect->real);
        });
        return true;
    });
    is_busy_ = false;
}

}  // namespace helper::off_heap
