"""The minikafka command."""

import os
import signal
import subprocess
import sys

from minikafka._process import binary


def main() -> None:
    command = [binary(), *sys.argv[1:]]
    if sys.platform == "win32":  # It has no exec. The console sends Ctrl-C to the broker too.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the broker would inherit that.
    os.execv(command[0], command)


if __name__ == "__main__":
    main()
