#include "http/loop.h"

#include <nss.h>

#include <csignal>

#include "http/asio.h"

namespace heapsnoop::http {

Loop::Loop(std::function<void(const char*)> report) : state_(std::make_unique<State>()) {
    // These two are built into glibc. Any other source in nsswitch.conf would load the host's libraries.
    __nss_configure_lookup("hosts", "files dns");
    sigset_t all{}, before{};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    state_->thread = std::thread([&io = state_->io, report = std::move(report)] {
        const auto work = asio::make_work_guard(io);
        while (!io.stopped()) {
            try {
                io.run();
            } catch (const std::exception& error) {
                report(error.what());
            }
        }
    });
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Loop::~Loop() { stop(); }

void Loop::stop() {
    state_->io.stop();
    if (state_->thread.joinable()) state_->thread.join();
}

void Loop::post(std::function<void()> task) { asio::post(state_->io, std::move(task)); }

void Loop::post_after(std::chrono::nanoseconds delay, std::function<void()> task) {
    const auto timer = std::make_shared<asio::steady_timer>(state_->io, delay);
    timer->async_wait([timer, task = std::move(task)](const error_code&) { task(); });
}

}  // namespace heapsnoop::http
