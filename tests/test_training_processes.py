"""Training as real processes: ranks, machines, kills, signals and failures."""

import contextlib
import functools
import os
import random
import resource
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from qg import defaults
from tests.conftest import finish, process, read_lines, write_lines


def steps_done(folder):
    with contextlib.suppress(FileNotFoundError):
        return (folder / "log.jsonl").read_text().count("\n")
    return 0


def wait_for(condition, started):
    while not condition():
        assert started.poll() is None, started.communicate()
        time.sleep(0.0005)


@pytest.fixture(scope="module")
def exact(tiny, tmp_path_factory):
    """Steps of 12 uneven examples, whose updates show their gradients: a huge epsilon makes Adam linear in them."""
    command = [
        "train",
        defaults.SAMPLE,
        "--model",
        tiny("slovak"),
        "--task=post-train",
        "--max-steps=2",
        "--dropout=0",
        "--precision=fp32",
    ]
    command += ["--epsilon=1000", "--learning-rate=1000", "--weight-decay=0", "--clip=0"]
    folder = tmp_path_factory.mktemp("one-batch")
    finish(process(*command, "--batch-size=12", "--output", folder))
    return command, folder


def assert_same_updates(folder, expected, tiny):
    ours, theirs, before = (load_file(path / "model.safetensors") for path in (folder, expected, tiny("slovak")))
    for name in (name for name in before if before[name].shape == ours[name].shape):
        assert (ours[name] - theirs[name]).abs().max() <= 1e-3 * (theirs[name] - before[name]).abs().max() + 3e-7, name
    assert torch.allclose(ours["shared.weight"], theirs["shared.weight"], atol=1e-5)
    for a, b in zip(read_lines(folder / "log.jsonl"), read_lines(expected / "log.jsonl"), strict=True):
        assert a == pytest.approx(b, rel=1e-4)


@pytest.mark.parametrize(("ranks", "batch", "accumulate"), [(1, 2, 6), (2, 3, 2), (4, 3, 1)])
def test_any_division_of_a_step_gives_the_same_gradients(ranks, batch, accumulate, exact, tiny, tmp_path):
    finish(process(*exact[0], f"--batch-size={batch}", f"--accumulate={accumulate}", "--output", tmp_path, ranks=ranks))
    assert_same_updates(tmp_path, exact[1], tiny)


def test_two_nodes_train_together_without_a_shared_folder(exact, tiny, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launchers = [
        ["--nnodes=2", f"--node_rank={node}", "--master_addr=127.0.0.1", f"--master_port={port}"] for node in range(2)
    ]
    for node in [
        process(*exact[0], "--batch-size=6", "--output", tmp_path / str(n), launcher=launchers[n]) for n in range(2)
    ]:
        finish(node)
    assert_same_updates(tmp_path / "0", exact[1], tiny)
    assert not (tmp_path / "1").exists()


def test_fewer_examples_than_ranks(tiny, tmp_path):
    data = write_lines(
        tmp_path / "a.jsonl", [{"context": f"{n} is it.", "question": "What?", "answer": str(n)} for n in range(2)]
    )
    finish(process("train", data, "--task=span-qa", "--model", tiny("bert"), "--output", tmp_path / "run", ranks=3))
    assert steps_done(tmp_path / "run") == 3


@pytest.fixture(scope="module")
def long_run(tiny, tmp_path_factory):
    command = [
        "train",
        defaults.SAMPLE,
        "--model",
        tiny("slovak"),
        "--max-steps=60",
        "--batch-size=4",
        "--save-every=2",
        "--validate-every=7",
        "--output",
    ]
    folder = tmp_path_factory.mktemp("unbroken")
    finish(process(*command, folder))
    return command, folder


def assert_same_bits(folder, expected):
    assert all(
        (folder / name).read_bytes() == (expected / name).read_bytes() for name in ("model.safetensors", "log.jsonl")
    )
    assert sorted(path.name for path in folder.iterdir()) == sorted(path.name for path in expected.iterdir())


def test_a_run_that_is_killed_again_and_again_ends_with_the_same_bits(long_run, tmp_path):
    def is_time(step, during):
        """While the file is being written, unless that is too brief to be seen."""
        done = steps_done(tmp_path)
        return done >= step and (not during or (tmp_path / during).exists() or done >= step + 10)

    generator = random.Random(0)
    for during, step in [(None, 1), (".state.safetensors.partial", 9), (".model.safetensors.partial", 20), (None, 37)]:
        started = process(*long_run[0], tmp_path)
        wait_for(functools.partial(is_time, step, during), started)
        time.sleep(0 if during else generator.random() / 20)
        started.kill()
        finish(started, -9)
    finish(process(*long_run[0], tmp_path))
    assert_same_bits(tmp_path, long_run[1])


def test_signals_save_first(long_run, tmp_path):
    for number, step in [(signal.SIGINT, 3), (signal.SIGTERM, 20)]:
        started = process(*long_run[0], tmp_path, "--save-every=1000")
        wait_for(lambda: steps_done(tmp_path) >= step, started)  # noqa: B023
        started.send_signal(number)
        message = finish(started, 128 + number)[1]
        assert f"saved after step {steps_done(tmp_path)}:" in message
    finish(process(*long_run[0], tmp_path))
    assert_same_bits(tmp_path, long_run[1])


def test_ranks_save_on_a_signal_stop_on_a_full_disk_and_resume_to_the_same_bits(long_run, tmp_path):
    command, folder = [*long_run[0][:-1], "--max-steps=24", "--output"], tmp_path / "broken"
    finish(process(*command, tmp_path / "whole", ranks=2))
    started = process(*command, folder, ranks=2)
    wait_for(lambda: steps_done(folder) >= 3, started)
    os.kill(started.pid, signal.SIGTERM)
    assert "stopped and saved" in started.communicate()[1]
    state = (folder / "state.safetensors").read_bytes()

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(state) // 2, len(state) // 2))

    errors = finish(process(*command, folder, ranks=2, preexec_fn=no_room), 1)[1]  # torchrun's own status
    assert errors.count("error: cannot write") == 1 and (folder / "state.safetensors").read_bytes() == state
    finish(process(*command, folder, ranks=2))
    assert_same_bits(folder, tmp_path / "whole")


def test_a_loss_that_is_not_finite_stops_all_ranks_and_keeps_the_last_good_state(tiny, tmp_path):
    command = ["train", "--model", tiny("slovak"), "--learning-rate=1e30", "--save-every=1", "--output", tmp_path]
    assert finish(process(*command, ranks=2), 1)[1].count("error: the loss is not finite") == 1
    assert all(tensor.isfinite().all() for tensor in load_file(tmp_path / "state.safetensors").values())


THREADS_AFTER_A_RUN = """
import pathlib, torch
from qg.hardware import ranks
def gloo_threads():
    return [name for name in pathlib.Path("/proc/self/task").glob("*/comm") if "pt_gloo" in name.read_text()]
with ranks.join("cpu") as together:
    torch.optim.AdamW([torch.nn.Parameter(together.sum(torch.ones(1)))])
    assert gloo_threads()
assert not gloo_threads()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="threads are read from /proc")
def test_no_thread_of_the_ranks_is_left_to_abort_the_exit():
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc_per_node=2", "--no-python"]
    done = subprocess.run([*torchrun, sys.executable, "-c", THREADS_AFTER_A_RUN], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
