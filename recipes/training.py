"""`qg train` on two ranks, which on two cores is faster than one rank with two threads."""

import subprocess
import sys


def train(*arguments: object) -> None:
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc_per_node=2"]
    subprocess.run([*torchrun, "-m", "qg", "train", "--validate-every=1000", *map(str, arguments)], check=True)
