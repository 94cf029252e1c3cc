"""The PyTorch program that gpu-check runs.

It reads a step from each line of its input and answers "STEP: ANSWER", as the stand-in's cuda-probe does.
Sizes are in MiB. PYTORCH_CUDA_ALLOC_CONF chooses the allocator, so alloc, async and mapped are all one here.
"""

import sys
import time

import torch

MIB = 1 << 20
kept = []


def init():
    torch.ones(1, device="cuda")
    torch.cuda.synchronize()


def info():
    available, total = torch.cuda.mem_get_info()
    return f"free {available // MIB} total {total // MIB}"


def filled(size):
    return torch.ones(int(size) * MIB, dtype=torch.uint8, device="cuda")


def alloc(size):
    kept.append(filled(size))
    torch.cuda.synchronize()


def free():
    kept.clear()
    torch.cuda.synchronize()
    torch.cuda.empty_cache()


def captured(work):
    recording = torch.cuda.CUDAGraph()
    with torch.cuda.graph(recording):
        work()
    return recording


def graph(size):
    filled(1)  # Loads the kernel before the capture.
    recording = captured(lambda: filled(size))
    recording.replay()
    torch.cuda.synchronize()
    kept.append(recording)


def spin(kind, microseconds, warm, measure):
    """Answers with the kernels finished in each second, over `measure` milliseconds that follow `warm`."""
    microseconds, warm, measure = int(microseconds), int(warm) / 1000, int(measure) / 1000
    # The work is fixed, so that all processes do the same. It takes the time named on a card of 20 TFLOPS.
    side = 64 * round((microseconds * 1e7) ** (1 / 3) / 64)
    factor = torch.rand(side, side, device="cuda")
    product = torch.mm(factor, factor)

    def multiply():
        torch.mm(factor, factor, out=product)

    launch = captured(multiply).replay if kind == "graph" else multiply
    launches, finished = max(100000 // microseconds, 2), 0
    began = first = last = now = time.monotonic()
    # The extra tenth keeps a neighbour that is still measuring from being left alone.
    while now - first < 1.1 * measure or not finished:
        for _ in range(launches):
            launch()
        torch.cuda.synchronize()
        now = time.monotonic()
        if first - began < warm:
            first = last = now
        elif last - first < measure:
            last = now
            finished += launches
    return f"{finished / (last - first):.3f}"


STEPS = {
    "init": init,
    "info": info,
    "alloc": alloc,
    "async": alloc,
    "mapped": alloc,
    "free": free,
    "graph": graph,
    "spin": spin,
}


def main():
    for line in sys.stdin:
        name, *arguments = line.split()
        try:
            answer = STEPS[name](*arguments) or "ok"
        except RuntimeError as error:
            # Ending a failed capture can raise an error of its own on top.
            if "out of memory" not in f"{error} {error.__context__}":
                raise
            answer = "out of memory"
        print(f"{line.strip()}: {answer}", flush=True)


if __name__ == "__main__":
    main()
