#pragma once

#include <optional>

#include "capture/bpf/programs.h"
#include "capture/budget_control.h"
#include "capture/lease.h"
#include "capture/options.h"
#include "capture/rate_control.h"

namespace heapsnoop::capture {

class Translator;

/// Tells the programs and the helper what one session wants, and changes that as their records show the need.
class SamplingControl {
public:
    /// The arguments must outlive this.
    SamplingControl(BpfPrograms::Slot& slot, Lease& lease, Translator& translator)
        : slot_(slot), lease_(lease), translator_(translator) {}

    /// Returns the helper's answer. No sample passes before `enable`. With HS_STACKS_AUTO, the translator must have
    /// walker trials.
    hs_notice request(const Options& options, hs_stack_mode stacks, events::Liveness liveness, hs_request off_heap);
    void enable(const Options& options, const target::Helper& helper);
    void disable();

    /// After each drain of the ring.
    void adjust();

    /// Whether that is a change.
    bool set_max_watched(uint32_t count);

    void charge(Clock::duration cpu, size_t jvms) {
        if (budget_) budget_->charge(cpu, jvms);
    }

    /// Makes the programs send each stack and text anew.
    void renew_salt();

private:
    void ask_for_what_was_lost();
    bool is_on_trial() const;
    uint32_t stacks_per_wakeup() const;
    void choose_stack_modes();
    void steer_interval();

    BpfPrograms::Slot& slot_;
    Lease& lease_;
    Translator& translator_;
    hs_request request_{};
    std::optional<RateControl> rate_;
    std::optional<BudgetControl> budget_;
    Clock::time_point resend_due_;
};

}  // namespace heapsnoop::capture
