"""A helper process of signals.py. It ends a run that has had a signal, and then shows no sign of life."""

import os
import select
import signal
import sys
import time


def main(silent_seconds: float) -> None:
    run, patience = os.getppid(), None
    while select.select([0], [], [], patience)[0]:
        if not (told := os.read(0, 256)):
            return
        if numbers := bytes(each for each in told if each in (signal.SIGINT, signal.SIGTERM)):
            patience = silent_seconds
            os.write(1, numbers)
    os.write(2, b"Error: native code keeps the run from stopping, so it ends without saving. It is at:\n")
    for number in (signal.SIGUSR2, signal.SIGKILL):  # The first prints the stack.
        if os.getppid() == run:
            os.kill(run, number)
            time.sleep(1)


if __name__ == "__main__":
    main(float(sys.argv[1]))
