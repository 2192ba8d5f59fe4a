#include "jvmti-map/sampling/reseeding.h"

#include <algorithm>
#include <bit>

#include "jvmti-map/sampling/chance.h"

namespace helper {
namespace {

/// One step of lrand48's generator, and its logarithm, which HotSpot takes at the middle of the leading 11 bits.
double draw_seeded_at(const JavaThread& thread, int place) {
    const uint64_t seed = static_cast<uint32_t>(thread.address() + place * sizeof(uintptr_t));
    const uint64_t state = (seed * 0x5deece66d + 11) % (uint64_t{1} << 48);
    const double uniform = static_cast<double>((state >> 22) + 1) * 0x1p-26;
    constexpr uint64_t kHalfStep = uint64_t{1} << 41;
    const uint64_t middle = (std::bit_cast<uint64_t>(uniform) & -(2 * kHalfStep)) | kHalfStep;
    return exponential(std::min(1.0, std::bit_cast<double>(middle)));
}

}  // namespace

/// Keeps those of the places that explain the thread's draw, unless none does. `more` is tried beside the known ones.
bool Reseeding::narrow_places(const JavaThread& thread, uint32_t interval_bytes, uint64_t more) {
    uint64_t matches[kSets]{}, any = 0;
    for (size_t set = 0; set < kSets; set++) {
        for (uint64_t left = seed_places_[set] | more; left != 0; left &= left - 1) {
            const int bit = std::countr_zero(left);
            const double draw = draw_seeded_at(thread, static_cast<int>(set) * kPlacesPerSet + bit);
            if (scales_to(draw, interval_bytes, thread.drawn_bytes())) matches[set] |= uint64_t{1} << bit;
        }
        any |= matches[set];
    }
    if (any == 0) return false;
    for (size_t set = 0; set < kSets; set++) seed_places_[set] = matches[set];
    return true;
}

int Reseeding::seed_place() const {
    for (size_t set = 0; set < kSets; set++) {
        const uint64_t places = seed_places_[set].load(std::memory_order_relaxed);
        if (places != 0) return static_cast<int>(set) * kPlacesPerSet + std::countr_zero(places);
    }
    return 0;
}

void Reseeding::reset() {
    has_ended_ = false;
    run_draws_ = longest_run_draws_ = 0;
}

void Reseeding::count_draw() {
    if (!has_ended_.load(std::memory_order_relaxed)) return;
    run_draws_.store(run_draws_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

void Reseeding::thread_started() {
    if (has_ended_) longest_run_draws_ = std::max<uint64_t>(longest_run_draws_, run_draws_.exchange(0) + 1);
}

// With a margin, so that the answer stays the same while threads start at a steady pace.
bool Reseeding::draws_repeat() const {
    return run_draws_.load(std::memory_order_relaxed) < 2 * longest_run_draws_.load(std::memory_order_relaxed);
}

// The interval may have changed since the thread drew, and one search in ten then finds a place by chance. So a place
// counts only once a second thread has agreed with it.
void Reseeding::check_seed(const JavaThread& thread, uint32_t interval_bytes) {
    if (narrow_places(thread, interval_bytes, 0)) {
        is_confirmed_ = true;
    } else if (!is_confirmed_) {
        failed_checks_++;
        narrow_places(thread, interval_bytes, UINT64_MAX);
    }
}

double Reseeding::first_draw(const JavaThread& thread) const { return draw_seeded_at(thread, seed_place()); }

bool Reseeding::scales_to(double draw, uint32_t interval_bytes, uint64_t drawn_bytes) {
    return drawn_bytes == static_cast<uint64_t>(draw * interval_bytes + 1);
}

}  // namespace helper
