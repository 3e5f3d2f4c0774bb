"""Run a command, and end it with all its descendants as soon as stdin yields a byte or closes.

The pipe closes however the caller dies, so a killed kernel leaves no search behind. The search
cannot watch for that itself: Julia and Operon hold Python's lock while they work.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import psutil


def end_descendants_on_request() -> None:
    """Wait for the caller's signal, then kill everything below this process."""
    os.read(0, 1)
    with ending:
        # Julia starts compilers as it goes, so freeze the family until no new member appears.
        frozen: set[psutil.Process] = set()
        while new := set(psutil.Process().children(recursive=True)) - frozen:
            frozen |= new
            for process in new:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.suspend()
        for process in frozen:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


if __name__ == "__main__":
    ending = threading.Lock()
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what Ctrl-C means is the caller's decision
    threading.Thread(target=end_descendants_on_request, daemon=True).start()
    status = child.wait()
    with ending:
        sys.exit(status)
