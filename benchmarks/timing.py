"""Timing rivals fairly, and printing the results."""

import os
import time

# `make bench` stops malloc from giving memory back, which steadies timings but hides its use.
USUAL_MALLOC = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}


def best_times(*rivals, rounds=7, seconds=0.04):
    """The best time a call for each. Rivals take turns, so that drift hits them alike."""
    counts = []
    for rival in rivals:
        rival()
        counts.append(max(1, int(seconds / _mean_time(rival, 1))))
    pairs = list(zip(rivals, counts, strict=True))
    samples = [[_mean_time(rival, count) for rival, count in pairs] for _ in range(rounds)]
    return [min(column) for column in zip(*samples, strict=True)]


def _mean_time(function, count):
    start = time.perf_counter()
    for _ in range(count):
        function()
    return (time.perf_counter() - start) / count


def duration(seconds):
    return f"{seconds * 1e6:.3g} µs" if seconds < 1e-3 else f"{seconds * 1e3:.3g} ms"


def ratio(value):
    return f"{value:.2f}x" if value < 3 else f"{value:.1f}x"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")
