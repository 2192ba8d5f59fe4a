package heapsnoop.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Runs the heapsnoop command on this JVM. */
final class Heapsnoop {
    private final String path;
    private final boolean sudo;

    Heapsnoop(String path, boolean sudo) {
        this.path = path;
        this.sudo = sudo;
    }

    /** Returns once sampling is on. */
    Recorder record(Path file, String interval) throws IOException {
        String pid = Long.toString(ProcessHandle.current().pid());
        return new Recorder(startAsRoot(path, "record", pid, "--gc", "-i", interval, "-o", file.toString()));
    }

    Verdict check(Path file, String[] rules) throws IOException {
        List<String> command = new ArrayList<>(List.of(path, "check", "--", file.toString()));
        command.addAll(List.of(rules));
        Process process = start(command);
        String text = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Verdict(status(process) == 0, text);
    }

    static final class Verdict {
        final boolean passed;
        final String text;

        Verdict(boolean passed, String text) {
            this.passed = passed;
            this.text = text;
        }
    }

    /** Closing it ends the recording. */
    final class Recorder implements AutoCloseable {
        private final Process process;
        private final BufferedReader output;

        private Recorder(Process process) throws IOException {
            this.process = process;
            output = new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8));
            StringBuilder said = new StringBuilder();
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                if (line.startsWith("recording ")) return;
                said.append('\n').append(line);
            }
            throw new IOException("heapsnoop did not start to record; it needs root, or -Dheapsnoop.sudo=true" + said);
        }

        @Override
        public void close() throws IOException {
            if (sudo) {
                // sudo passes on no signal from its own process group, so this one goes to heapsnoop itself.
                // With no session to close, sudo has no child and becomes heapsnoop.
                List<ProcessHandle> children = process.descendants().collect(Collectors.toList());
                for (ProcessHandle child : children.isEmpty() ? List.of(process.toHandle()) : children) {
                    status(startAsRoot("kill", "-TERM", Long.toString(child.pid())));
                }
            } else {
                process.toHandle().destroy(); // Process.destroy would also close the output.
            }
            String said = output.lines().collect(Collectors.joining("\n"));
            if (status(process) != 0) throw new IOException("heapsnoop could not finish the recording\n" + said);
        }
    }

    private Process startAsRoot(String... words) throws IOException {
        List<String> command = new ArrayList<>(sudo ? List.of("sudo", "-n", "--") : List.of());
        command.addAll(List.of(words));
        return start(command);
    }

    private static Process start(List<String> command) throws IOException {
        try {
            return new ProcessBuilder(command).redirectErrorStream(true).start();
        } catch (IOException cause) {
            throw new IOException(
                    "cannot run " + command.get(0) + "; put it on the PATH, or set -Dheapsnoop.path=FILE", cause);
        }
    }

    /** Waits even on a thread that the test has left interrupted. */
    private static int status(Process process) {
        return process.onExit().join().exitValue();
    }
}
