"""Stand-ins for the function that a worker runs. Each misbehaves on files named for the fault."""

import os
import signal
import time
from pathlib import Path

from colorstrip.runtime.worker import beat
from colorstrip.scan.jobs import make_film


def misbehave(job):
    path = Path(job.file.path)
    if path.stem == "hang":
        time.sleep(600)
    elif path.stem == "crash":
        os._exit(11)
    elif path.stem == "killed":
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    elif path.stem == "hungry":
        raise MemoryError
    elif path.stem == "vanish":
        path.unlink()
    elif path.stem == "grow":
        with path.open("ab") as file:
            file.write(bytes(100))
    elif path.stem == "slow":
        for _ in range(25):
            time.sleep(0.1)
            beat()
    return make_film(job)


def refuse(job):
    raise AssertionError(f"{job} was opened")
