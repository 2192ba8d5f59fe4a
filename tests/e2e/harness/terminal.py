import re
import shlex
import subprocess

from testbed.cache import HEAPSNOOP
from testbed.process import wait_until

PROMPT = "prompt>"


class Terminal:
    """A shell in a tmux server of its own, which ends with the lab. `heapsnoop` is on its path."""

    def __init__(self, lab, shell=("bash", "--norc"), columns=120, rows=24):
        self._socket = lab.dir / "tmux"
        tools = lab.dir / "bin"
        tools.mkdir()
        (tools / "heapsnoop").symlink_to(HEAPSNOOP)
        env = {"LC_ALL": "C.UTF-8", "HOME": str(lab.dir), "PATH": f"{tools}:/usr/bin:/bin", "NO_COLOR": ""}
        lab.start("tmux", "-S", self._socket, "-f", "/dev/null", "-D", env=env)
        wait_until(self._socket.exists, "tmux")
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, "-c", lab.dir, "env", f"PATH={env['PATH']}",
                  f"PS1={PROMPT} ", *shell)
        self.expect(PROMPT)

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", self._socket, *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def run(self, *words):
        self.type(shlex.join(map(str, words)) + "\n")

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def show(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def expect(self, pattern):
        """Waits for a match on the screen, in which ^ and $ match at each line, and returns it."""
        try:
            return wait_until(lambda: re.search(pattern, self.screen(), re.MULTILINE), repr(pattern))
        except TimeoutError as error:
            raise TimeoutError(f"{error}:\n{self.screen()}") from None
