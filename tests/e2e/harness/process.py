import os
import re
import shlex
import signal
import subprocess
import time

# Only a hang should reach this: tests do not measure speed.
TIMEOUT_S = 120


def wait_until(condition, what, timeout_s=TIMEOUT_S):
    """Polls until the condition returns something true, and returns that."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout_s} s for {what}"
        time.sleep(0.005)
    return result


class Process:
    """A child in a process group of its own. Its output goes to files, so it never blocks on a pipe."""

    def __init__(self, command, log_prefix, **popen_options):
        self.command = [str(word) for word in command]
        self._stdout = log_prefix.with_suffix(".out")
        self._stderr = log_prefix.with_suffix(".err")
        with open(self._stdout, "ab") as out, open(self._stderr, "ab") as err:
            self._child = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=out, stderr=err, bufsize=0,
                                           start_new_session=True, **popen_options)
        self.pid = self._child.pid

    def __str__(self):
        return shlex.join(self.command)

    @property
    def stdout(self):
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self):
        return self._stderr.read_text(errors="replace")

    @property
    def status(self):
        """None while it runs; minus the signal's number if one killed it."""
        return self._child.poll()

    def expect(self, pattern, stream="stdout", start=0):
        """Waits for a match of the regular expression, in which ^ and $ match at each line, and returns it."""
        def search():
            ended = self.status is not None
            match = re.search(pattern, getattr(self, stream)[start:], re.MULTILINE)
            assert match or not ended, f"{self} ended with status {self.status} before it printed {pattern!r}"
            return match

        return wait_until(search, f"{pattern!r} from {self}")

    def send(self, line):
        self._child.stdin.write(f"{line}\n".encode())

    def ask(self, line):
        """Sends a line, and returns the next line of stdout."""
        start = len(self.stdout)
        self.send(line)
        return self.expect(r"^(.*)\n", start=start)[1]

    def signal(self, number):
        self._child.send_signal(number)

    def wait(self, status=0, timeout_s=TIMEOUT_S):
        """Waits for the end, and checks the exit status unless it is None."""
        found = self._child.wait(timeout_s)
        assert status is None or found == status, f"{self} ended with status {found}, not {status}:\n{self.stderr}"
        return self

    def finish(self, status=0, timeout_s=TIMEOUT_S):
        """Closes stdin, which ends the test programs, and waits."""
        self._child.stdin.close()
        return self.wait(status, timeout_s)

    def kill(self):
        """Kills its whole process group."""
        if self._child.returncode is None:  # Once it is reaped, its id may be someone else's.
            os.killpg(self.pid, signal.SIGKILL)
        return self.finish(status=None)
