#pragma once

#include <memory>
#include <string>

#include "analysis/profile.h"
#include "capture/session.h"
#include "recording/writer.h"
#include "target/jvm.h"
#include "util/output_file.h"

namespace heapsnoop::cli {

/// Records one JVM into a file, and prints the summary when that ends.
class Recorder : private events::Sink {
public:
    /// Sampling is on when this returns.
    Recorder(capture::Programs& programs, std::unique_ptr<target::Jvm> jvm, OutputFile file, capture::Options options);

    void announce() const;
    std::vector<int> fds() const { return session_.fds(); }
    void service();
    void stop(events::Ending ending);
    bool ended() const { return session_.ended(); }

private:
    void accept(const events::Event& event) override;
    capture::Options with_difference_log(capture::Options options);
    void print_stack(std::string_view title, events::StackId stack) const;
    void conclude();

    std::unique_ptr<target::Jvm> jvm_;
    OutputFile file_;
    recording::Writer writer_;
    analysis::Profile profile_;
    int differences_shown_ = 0;
    capture::Session session_;
};

}  // namespace heapsnoop::cli
