#include "capture/session.h"

#include <sys/wait.h>

#include "capture/array_fills.h"
#include "capture/translator.h"
#include "hotspot/java_names.h"
#include "target/jdk_bugs.h"

namespace heapsnoop::capture {
namespace {

using namespace std::chrono_literals;

constexpr auto kGaugePeriod = 1s;
constexpr auto kCollectionLimit = 5min;
constexpr auto kExitLimit = 10s;
/// How long a preempted program may take to send what it made with the previous salt.
constexpr auto kSaltLinger = 2s;

events::Liveness choose_liveness(LiveTracking asked, const target::Layouts& layouts) {
    if (asked == LiveTracking::kOff) return events::Liveness::kOffByRequest;
    const bool harmful = layouts.needs_z_handles && asked != LiveTracking::kOn;
    return harmful ? events::Liveness::kOffForCollector : events::Liveness::kTracked;
}

target::Helper helper_for(const target::Jvm& jvm, const Options& options, std::optional<target::Helper> loaded) {
    if (const auto refusal = target::perf_map_refusal(jvm); refusal && options.perf_map) throw Error(*refusal);
    return loaded ? std::move(*loaded) : target::Helper::load(jvm);
}

FrameReaders readers_for(const target::Helper& helper, const target::Layouts& layouts) {
    const hs_state state = helper.state();
    const hotspot::ClassEpoch epoch{state.class_epoch_address, state.class_epoch_slack};
    FrameReaders readers;
    if (layouts.code) readers.decoder.emplace(helper.process(), *layouts.code, epoch);
    if (layouts.source_maps) readers.kotlin_lines.emplace(helper.process(), *layouts.source_maps);
    return readers;
}

}  // namespace

Session::Session(BpfPrograms& programs, const target::Jvm& jvm, const Options& options, events::Sink& sink,
                 std::optional<target::Helper> loaded)
    : programs_(programs),
      jvm_(jvm),
      sink_(sink),
      collect_at_end_(options.collect_at_end),
      drain_limit_(std::min(options.timeout, 3s)),
      helper_(helper_for(jvm, options, std::move(loaded))),
      layouts_(jvm, helper_.state().unconfirmed),
      translator_(std::make_unique<Translator>(sink_, readers_for(helper_, layouts_), options.on_difference)),
      slot_(programs, helper_,
            [this](hs_record_kind kind, auto record) {
                if (!ended_) translator_->read(kind, record);
            }),
      lease_(helper_),
      gauge_sampler_(jvm, helper_, layouts_, options.on_budget),
      control_(slot_, lease_, *translator_) {
    if (!options.has_segments) translator_->liveness().forget_the_dead();
    if (options.native_frames) translator_->unwind_native_frames(helper_, layouts_.code->walker);
    if (options.off_heap) translator_->follow_off_heap(helper_, layouts_.code->walker);
    start_ = jvm.describe();
    for (const auto& off : layouts_.features_off) start_.turn_off(off.feature);
    start(options);
}

Session::~Session() = default;

void Session::start(const Options& options) {
    events::Start& start = start_;
    start.helper_address = helper_.state_address();
    start.interval_bytes = options.interval_bytes;
    start.off_heap_interval_bytes = options.off_heap ? options.interval_bytes : 0;
    start.by_daemon = options.on_budget;
    start.liveness = choose_liveness(options.live, layouts_);
    const hs_stack_mode stacks = layouts_.code ? options.stacks : HS_STACKS_JVMTI;
    if (stacks == HS_STACKS_AUTO) translator_->begin_walker_trials(jvm_.flags().boolean("UseCompiler").value_or(true));
    const JoinedRecording* joined = options.joined.get();
    has_joined_ = start.liveness == events::Liveness::kTracked && joined != nullptr &&
                  joined->start.helper_address == start.helper_address &&
                  (!options.off_heap || joined->start.off_heap_interval_bytes != 0);

    if (layouts_.code) slot_.set_layout(layouts_.code->walker);
    slot_.settings().wants_all_changes = has_joined_ ? 1 : 0;
    const hs_notice answer = control_.request(options, stacks, start.liveness, off_heap_request(options, jvm_));
    if (helper_.state().misses_out_of_memory != 0) start.turn_off(events::Feature::kOutOfMemory);
    start.jvm_clock_ns = has_joined_ ? joined->start.jvm_clock_ns : answer.time_ns;
    translator_->clock().start_at(start.jvm_clock_ns, answer.time_ns);
    start.segment_ns = translator_->clock().at(answer.time_ns);
    translator_->liveness().start_at(answer.sequence);
    control_.enable(options, helper_);

    const std::chrono::nanoseconds earlier(start.segment_ns);
    started_ = Clock::now() - earlier;
    start.unix_time_ns =
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch() - earlier).count();
    sink_.accept(start);
    if (has_joined_) translator_->join(*joined);
    take_gauges();
    slot_.watch_exit(jvm_.process());
}

void Session::begin_segment(events::Sink& next) {
    if (ended_) return;
    gauge_sampler_.count_next_time();
    if (!let_go_at_) take_gauges();
    sink_.accept(events::End{gauge_sampler_.last_time_ns(), events::Ending::kRotated});

    sink_.sink = &next;
    start_.segment_ns = gauge_sampler_.last_time_ns();
    sink_.accept(start_);
    control_.renew_salt();
    translator_->begin_segment();
    gauge_sampler_.begin_segment(sink_);
}

void Session::renew_names() {
    control_.renew_salt();
    translator_->renew_names();
}

void Session::set_max_watched(uint32_t count) {
    if (!let_go_at_ && control_.set_max_watched(count)) translator_->liveness().state().limit_departed(count / 4);
}

size_t Session::watched() const { return translator_->liveness().state().size(); }

uint64_t Session::elapsed_ns() const {
    return RecordingClock::rounded(std::chrono::nanoseconds(Clock::now() - started_).count());
}

void Session::take_gauges() {
    gauges_due_ = Clock::now() + kGaugePeriod;
    translator_->liveness().thinner().refine(elapsed_ns());
    events::Quality quality = translator_->quality();
    quality.thinned_samples = slot_.settings().thinned_samples;
    quality.lost_samples = slot_.settings().lost_samples;
    quality.lost_bytes = slot_.settings().lost_bytes;
    gauge_sampler_.take(elapsed_ns(), quality, sink_);
}

void Session::take_array_fills() {
    if (collect_at_end_) read_array_fills(helper_, translator_->liveness().state(), elapsed_ns(), sink_);
}

std::optional<hs_status> Session::read_notices(std::optional<hs_action> awaited) {
    // A bound, since a hostile JVM could send them for ever.
    for (int left = 64; left > 0; left--) {
        const auto notice = lease_.receive();
        if (!notice) break;
        if (notice->kind == HS_NOTICE_DONE && notice->action == HS_ACTION_FORCE_GC && unawaited_) {
            const Unawaited done = *unawaited_;
            unawaited_.reset();
            // Answers come in order, so a repeat would be taken for the one that is awaited.
            if (!awaited) follow_up_collection(done);
        } else if (notice->kind == HS_NOTICE_DONE && notice->action == awaited) {
            return notice->status == HS_OK ? HS_OK : HS_GC_REFUSED;
        }
        exiting_ |= notice->kind == HS_NOTICE_EXITING;
        if (notice->kind == HS_NOTICE_OUT_OF_MEMORY && Clock::now() >= out_of_memory_due_) {
            out_of_memory_due_ = Clock::now() + kGaugePeriod;
            const events::TextId reason = translator_->dictionary().text(hotspot::from_modified_utf8(text_of(*notice)));
            sink_.accept(events::OutOfMemory{translator_->clock().at(notice->time_ns), reason});
        }
    }
    return std::nullopt;
}

std::optional<hs_status> Session::ask(hs_action action, Clock::duration limit) {
    lease_.send({.action = action});
    return await(action, Clock::now() + limit);
}

std::optional<hs_status> Session::await(hs_action action, Clock::time_point deadline) {
    std::optional<hs_status> answer = read_notices(action);
    while (!answer && lease_.is_open() && Clock::now() < deadline) {
        wait_readable({lease_.fd(), programs_.wakeup_fd()}, Clock::now() + programs_.poll_period());
        answer = read_notices(action);
        programs_.drain();
    }
    is_answering_ = answer.has_value();
    return answer;
}

void Session::let_go() {
    constexpr int kResyncTries = 3;
    const auto drain_all = [&] {
        for (const auto deadline = Clock::now() + drain_limit_; !programs_.drain() && Clock::now() < deadline;) {
        }
    };
    control_.disable();
    drain_all();
    for (int i = 0; i < kResyncTries && is_answering_ && translator_->liveness().needs_resync(); i++) {
        ask(HS_ACTION_RESYNC, drain_limit_);
        drain_all();
    }
    take_array_fills();
    gauge_sampler_.count_next_time();
    take_gauges();
    if (!is_held_) lease_.close();
    let_go_at_ = Clock::now();
}

std::vector<int> Session::fds() const {
    if (let_go_at_ && is_held_) return {};
    return {lease_.fd(), jvm_.process().pidfd()};
}

void Session::set_held(bool is_held) {
    is_held_ = is_held;
    if (let_go_at_ && !is_held_) lease_.close();
}

void Session::add(const events::Retention& search) {
    if (!ended_) sink_.accept(search);
}

void Session::service() {
    if (ended_) return;
    if (!let_go_at_) {
        read_notices(std::nullopt);
        translator_->forget_segments(programs_.drained_until() - kSaltLinger);
        control_.adjust();
        if (exiting_ || !lease_.is_open() || jvm_.process().ended()) {
            let_go();
        } else if (Clock::now() >= gauges_due_) {
            take_gauges();
        }
    }
    if (!let_go_at_ || is_held_) return;
    if (jvm_.process().ended() || Clock::now() - *let_go_at_ > kExitLimit) end_with_jvm();
}

bool Session::collect() { return ask(HS_ACTION_FORCE_GC, kCollectionLimit) == HS_OK; }

void Session::request_collection() {
    if (let_go_at_ || unawaited_) return;
    lease_.send({.action = HS_ACTION_FORCE_GC});
    unawaited_ = {helper_.state().heap_used_bytes, 0};
}

/// One cycle of Shenandoah has too little room to compact a heap that is mostly garbage, and it hardly pauses.
void Session::follow_up_collection(Unawaited done) {
    const uint64_t used_bytes = helper_.state().heap_used_bytes;
    if (start_.collector != events::Collector::kShenandoah || done.repeats == HS_MAX_RELEASE_ROUNDS ||
        HS_HAS_RELEASED_ALL(done.before_bytes, used_bytes))
        return take_array_fills();
    lease_.send({.action = HS_ACTION_FORCE_GC});
    unawaited_ = {used_bytes, done.repeats + 1};
}

bool Session::collect_until_released() {
    if (!collect()) return false;
    for (int round = 0; round < HS_MAX_RELEASE_ROUNDS; round++) {
        const uint64_t before_bytes = helper_.state().heap_used_bytes;
        for (const auto until = Clock::now() + std::chrono::milliseconds(HS_RELEASE_WAIT_MS << round);
             Clock::now() < until;) {
            wait_readable({programs_.wakeup_fd()}, until);
            programs_.drain();
        }
        if (!collect()) break;
        const uint64_t after_bytes = helper_.state().heap_used_bytes;
        if (HS_HAS_RELEASED_ALL(before_bytes, after_bytes)) break;
    }
    return true;
}

void Session::prepare_stop() {
    lease_.send({.action = HS_ACTION_DRAIN});
    stop_deadline_ = Clock::now() + drain_limit_;
}

void Session::stop_sampling() {
    if (let_go_at_) return;
    has_refused_collection_ = collect_at_end_ && !collect_until_released();
    if (!stop_deadline_) prepare_stop();
    await(HS_ACTION_DRAIN, stop_deadline_.value_or(Clock::now()));
    let_go();
}

bool Session::stop(events::Ending ending) {
    if (ended_) return true;
    stop_sampling();
    set_held(false);
    if (jvm_.process().ended()) {
        end_with_jvm();
    } else {
        end(ending, 0);
    }
    return !has_refused_collection_ || exiting_;
}

void Session::end_with_jvm() {
    constexpr int kOutOfMemoryExitStatus = 3;
    const std::optional<hs_exit> exit = slot_.exit();
    if (!exit) return end(events::Ending::kGone, 0);
    if (exit->oom_killed != 0) return end(events::Ending::kKilledForMemory, SIGKILL);
    if (WIFSIGNALED(exit->status)) return end(events::Ending::kSignalled, WTERMSIG(exit->status));
    // HotSpot leaves that way without telling its agents.
    const bool out_of_memory = WEXITSTATUS(exit->status) == kOutOfMemoryExitStatus && !exiting_ &&
                               jvm_.flags().boolean("ExitOnOutOfMemoryError").value_or(false);
    end(out_of_memory ? events::Ending::kOutOfMemoryExit : events::Ending::kExited, WEXITSTATUS(exit->status));
}

void Session::end(events::Ending ending, uint32_t code) {
    ended_ = true;
    translator_->liveness().finish();
    sink_.accept(events::End{gauge_sampler_.last_time_ns(), ending, code});
}

}  // namespace heapsnoop::capture
