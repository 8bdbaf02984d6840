# RUN: %python %s
"""Objects outlast copying, pickling, Ctrl-C and fork."""

import copy
import faulthandler
import multiprocessing
import pickle
import signal
import time
from contextlib import suppress

import numpy as np
import vir
from checks import ROOT, raises

faulthandler.dump_traceback_later(120, exit=True)  # A failure here is often a deadlock.

device = vir.Device(threads=3)
saxpy = vir.Kernel(ROOT / "examples/saxpy.vir", device=device)
model = vir.Model(ROOT / "examples/waves.vir", "linear")
for handle in device, saxpy, device.zeros(1), vir.Sequence(), model, vir.Dataset(model, np.ones((1, 4))):
    for duplicate in copy.copy, copy.deepcopy, pickle.dumps:
        with raises(TypeError, "cannot be copied or pickled"):
            duplicate(handle)
for name in vir.Format.names():
    assert copy.copy(vir.Format.named(name)) == vir.Format.named(name)
weights = vir.Format.named("nf4").quantize(np.arange(128).reshape(2, 64))
assert (pickle.loads(pickle.dumps(weights)).dequantize() == weights.dequantize()).all()


def interrupt(work, seconds):
    """Repeats the work until a KeyboardInterrupt, which must not be lost."""
    with suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, seconds)
        while True:
            work()


signal.signal(signal.SIGALRM, signal.default_int_handler)
x, y = np.ones((2, 1 << 20), np.float32)
stays = device.zeros(1)
for seconds in np.random.default_rng(0).uniform(1e-5, 2e-4, 3000):
    interrupt(lambda: saxpy(1, x[:1], y[:1]), seconds)
    stays.write(1)


def fail_late():
    with suppress(vir.TrapError):
        late(grid=1)


# The interrupt comes while the library works, and so in its next callback.
late = vir.Kernel("""kernel @k(%n: out u32[1]) {
  while true { %count = atomic.add %n[0], 1  %goes_on = lt %count, 5000000  yield %goes_on }
  trap 0, "late" }""")
fail_late()  # The first call spends its time in Python.
interrupt(fail_late, 0.002)


def work_in_child():
    global device, saxpy, stays
    for turn in range(3):
        assert (saxpy(1, x, np.full_like(x, turn)) == turn + 1).all()
        time.sleep(0.01)
    del device, saxpy, stays


saxpy(1, x, y)
time.sleep(0.1)  # The device's threads fall asleep.
child = multiprocessing.get_context("fork").Process(target=work_in_child, daemon=True)
child.start()
child.join(60)
assert child.exitcode == 0
