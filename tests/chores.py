"""Tasks for a pool's workers. As a program, this sends large ones through MPI."""

import os
import random
import time

from cgp_hpc.parallel.mpi import World

TAKEN = []


def remember(payload, _should_stop):
    TAKEN.append(payload)


def act(task):
    what, value = task
    if what == "exit":
        os._exit(value)
    elif what == "signal":
        os.kill(os.getpid(), value)
    elif what == "sleep":
        time.sleep(value)
    elif what == "wait for a copy":
        with value.open("a") as file:
            file.write("x")
        while value.read_text() != "xx":
            time.sleep(0.01)
    return TAKEN[0], value


def main():
    world = World()
    if world.rank:
        world.serve()
    else:
        from mpi4py import MPI

        from cgp_hpc.parallel.wire import PIECE_BYTES

        payload, replies = random.randbytes(2 * PIECE_BYTES + 1), []
        with world.pool(remember, payload) as pool:
            while len(pool._free[0]) < 3:  # so that every rank gets a task
                pool.collect(0.05)
            for number in range(3):
                pool.submit(act, ("echo", number), 1)
            while pool.busy:
                replies += pool.collect(0.05)
        if sorted(reply.answer for reply in replies) == [(payload, n) for n in range(3)]:
            print("whole")
        print("funneled" if MPI.Query_thread() <= MPI.THREAD_FUNNELED else "more", flush=True)
    assert world.leave(0)


if __name__ == "__main__":
    import chores  # so that workers can find the functions by name

    chores.main()
