"""Prints the tasks that the prototype's train.py learns from in a CPU second.

Usage: prototype_train.py FOLDER STEPS
"""

import importlib
import os
import sys
import time

from torch.optim.optimizer import register_optimizer_step_post_hook

WARM_UP = 20


def main(folder: str, steps: int) -> None:
    sys.path.insert(0, folder)
    train = importlib.import_module("train")
    # Timing from step to step leaves out the reading of the data.
    stamps: list[float] = []
    register_optimizer_step_post_hook(lambda *_: stamps.append(time.process_time()))
    train.main(os.devnull, WARM_UP + steps + 1)
    timed = stamps[WARM_UP:]
    print(train.BATCH * (len(timed) - 1) / (timed[-1] - timed[0]))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
