"""Made-up hand motion, far more varied than any one data set, so that a network learns to tell kinds apart.

The ranges and chances here are not measurements. They are only meant to be wider than any real hand or device.
"""

import numpy as np
from numpy.random import Generator
from scipy import signal
from scipy.fft import irfft, next_fast_len, rfftfreq
from scipy.spatial.transform import Rotation

from predictors.base import Array
from predictors.compiling import compiled
from predictors.training.stream import Stream

_RATE_HZ = 500


def between(random: Generator, low: float, high: float) -> float:
    """Evenly on a logarithmic scale."""
    return float(low * (high / low) ** random.random())


def synthetic(random: Generator, duration_s: float, aimed: bool = False) -> Stream:
    """`aimed` asks for point-to-point motion."""
    count = round(duration_s * _RATE_HZ)
    kinds = (_aimed, _reaches, _wandering, _resonances, _rhythm, _machine)
    kind = _aimed if aimed else kinds[random.choice(len(kinds), p=(0.08, 0.44, 0.16, 0.18, 0.11, 0.03))]
    velocity = _unit(kind(random, count))
    if kind is not _machine:
        if random.random() < 0.4 and not aimed:
            velocity += between(random, 0.05, 0.7) * _unit(_reaches(random, count))
        if random.random() < 0.3 and not aimed:  # The axes take turns.
            velocity = _unit(velocity * _bouts(random, count, 3))
        if random.random() < 0.92:
            velocity = _unsteady(random, velocity)
        if random.random() < 0.7:
            velocity = _through_device(random, velocity)
    position = np.cumsum(velocity, axis=0) / _RATE_HZ * between(random, 0.01, 0.3)
    if random.random() < 0.08:  # A wall.
        position[:, 0] = np.minimum(position[:, 0], np.quantile(position[:, 0], random.uniform(0.5, 0.9)))
    if random.random() < 0.5:
        position = position @ Rotation.random(rng=random).as_matrix()
    return Stream(np.arange(count) / _RATE_HZ, position)


def _unit(values: Array) -> Array:
    return values / (np.sqrt((values**2).sum(axis=1).mean()) + 1e-12)


def _noise(random: Generator, count: int, corner_hz: float, order: float, centre_hz: float = 0.0) -> Array:
    size = next_fast_len(count, real=True)
    shape = (1 + ((rfftfreq(size, 1 / _RATE_HZ) - centre_hz) / corner_hz) ** 2) ** (-order / 2)
    spectrum = random.standard_normal((len(shape), 6)).view(complex) * shape[:, None]
    return _unit(irfft(spectrum, size, axis=0)[:count])


def _reaches(random: Generator, count: int) -> Array:
    """Overlapping submovements with bell-shaped speed, in bouts between pauses."""
    velocity = np.zeros((count + 3 * _RATE_HZ, 3))
    position = np.zeros(3)
    step = np.zeros(3)
    usual_s = between(random, 0.2, 1.3)
    overlap = between(random, 0.2, 1.1)
    pausing = random.uniform(0, 0.35)
    sizes = random.uniform(0.3, 1.3)
    persistence = random.uniform(-0.1, 0.8)
    homing = between(random, 0.02, 0.5)
    skew = random.uniform(0, 1.2)
    axes = np.exp(random.normal(0, 0.4, 3))
    at = int(random.integers(_RATE_HZ))
    while at < count + _RATE_HZ // 2:
        size = np.exp(random.normal(0, sizes))
        step = persistence * step + size * random.standard_normal(3) * axes - homing * position
        ticks = int(np.clip(usual_s * size**0.25 * np.exp(random.normal(0, 0.25)), 0.08, 2.4) * _RATE_HZ)
        velocity[at : at + ticks] += np.outer(_bell(random, ticks, skew), step)
        position += step
        at += 1 + int(ticks * overlap * np.exp(random.normal(0, 0.35)))
        if random.random() < pausing:
            at = at + ticks + int(random.exponential(0.6) * _RATE_HZ)
            step = np.zeros(3)
    return velocity[_RATE_HZ // 2 :][:count]


def _aimed(random: Generator, count: int) -> Array:
    """From target to target: a main reach that misses a little, corrections, and a dwell."""
    velocity = np.zeros((count + 12 * _RATE_HZ, 3))
    at = 0
    usual_s = between(random, 0.35, 1.8)
    varied = random.uniform(0.05, 0.4)
    scatter = between(random, 0.005, 0.25)
    skew = random.uniform(0, 1.2)
    dwell_s = between(random, 0.05, 1)
    while at < count:
        left = random.standard_normal(3)
        duration_s = min(usual_s * np.exp(random.normal(0, varied)), 4)
        for _ in range(random.integers(1, 4)):
            step = left + scatter * np.linalg.norm(left) * random.standard_normal(3)
            ticks = int(duration_s * _RATE_HZ)
            velocity[at : at + ticks] += np.outer(_bell(random, ticks, skew), step)
            left = left - step
            duration_s = 0.6 * duration_s
            at = at + int(ticks * random.uniform(0.6, 1))
        at += int(random.exponential(dwell_s) * _RATE_HZ)
    return velocity[:count]


def _bell(random: Generator, ticks: int, skew: float) -> Array:
    """Minimum jerk, with a longer tail. It adds up to one."""
    share = (np.arange(ticks) + 0.5) / ticks
    bell = share**2 * (1 - share) ** (2 + skew * random.uniform(0, 2))
    return bell / bell.sum()


def _bouts(random: Generator, count: int, axes: int = 1) -> Array:
    """A gain that comes and goes."""
    return np.exp(random.uniform(0, 2.5) * _noise(random, count, between(random, 0.1, 1.5), 2.5)[:, :axes])


def _kicks(random: Generator, count: int) -> Array:
    """White noise, from even to a few large kicks."""
    sizes = np.exp(random.normal(0, random.uniform(0, 1), (count, 1))) * _bouts(random, count)
    kicks = random.standard_normal((count, 3)) * sizes
    happens = random.random((count, 1)) < between(random, 0.003, 1)
    return np.where(happens, kicks, 0.0)


def _mode(random: Generator, values: Array, low_hz: float, high_hz: float, damping: float) -> Array:
    """Through a mass on a spring."""
    natural = 2 * np.pi * between(random, low_hz, high_hz)
    top, bottom = signal.bilinear([natural**2], [1, 2 * damping * natural, natural**2], _RATE_HZ)
    return signal.lfilter(top, bottom, values, axis=0)


def _resonances(random: Generator, count: int) -> Array:
    """Kicks, through a few random modes. Only watching it can tell a network which."""
    kicks = _kicks(random, count)
    velocity = _unit(_mode(random, kicks, 0.3, 3, between(random, 0.4, 4)))
    for _ in range(random.integers(3)):
        mode = _unit(_mode(random, kicks, 1, 12, between(random, 0.08, 0.8)))
        velocity += mode * between(random, 0.03, 0.7) * random.choice([-1, 1, 1])
    return velocity


def _wandering(random: Generator, count: int) -> Array:
    centre_hz = between(random, 0.1, 1.5)
    if random.random() >= 0.6:
        centre_hz = 0.0
    velocity = _noise(random, count, between(random, 0.15, 2.5), random.uniform(1.2, 4), centre_hz)
    return velocity * _bouts(random, count)


def _rhythm(random: Generator, count: int) -> Array:
    drift = _noise(random, count, 0.3, 3) * between(random, 0.02, 0.5)
    phase = 2 * np.pi * np.cumsum(between(random, 0.15, 2.5) * np.exp(drift[:, :1]), axis=0) / _RATE_HZ
    overtones = between(random, 0.02, 0.6)
    waves = (
        overtones ** (n / 2) * random.standard_normal(3) * np.sin((n + 1) * phase + random.uniform(0, 7, 3))
        for n in range(4)
    )
    return sum(waves) * np.exp(drift[:, 1:2])


def _machine(random: Generator, count: int) -> Array:
    """Test signals and scripted motion: sines, or stretches of constant velocity."""
    if random.random() < 0.5:
        t_s = np.arange(count)[:, None] / _RATE_HZ
        hz = 0.05 * 40 ** random.random((random.integers(1, 4), 3))
        return sum(np.sin(2 * np.pi * row * t_s + random.uniform(0, 7, 3)) for row in hz) + np.zeros((count, 3))
    stretch = np.cumsum(random.random(count) < 1 / (between(random, 0.5, 20) * _RATE_HZ))
    stretches = stretch[-1] + 1
    velocities = random.standard_normal((stretches, 3))
    moving = random.random((stretches, 1)) < 0.8
    return np.where(moving, velocities, 0.0)[stretch]


def _unsteady(random: Generator, velocity: Array) -> Array:
    """Motor noise that grows with speed, and tremor."""
    count = len(velocity)
    speed = np.linalg.norm(velocity, axis=1, keepdims=True)
    effort = between(random, 0.02, 0.6) + speed ** random.uniform(0.5, 1)
    if random.random() < 0.5:
        noise = _noise(random, count, between(random, 1.5, 8), random.uniform(1, 3.5), random.uniform(0, 3))
    else:
        noise = _unit(_mode(random, _kicks(random, count), 1.5, 12, between(random, 0.2, 3)))
    tremor = _noise(random, count, between(random, 0.5, 3), 3, random.uniform(4, 12))
    surge = _noise(random, count, between(random, 1.5, 6), 3)[:, :1] * between(random, 0.02, 0.6)
    motor_noise = between(random, 0.03, 0.7) * noise
    shaking = between(random, 0.003, 0.2) * tremor
    return velocity * np.exp(surge) + effort * (motor_noise + shaking)


def _through_device(random: Generator, velocity: Array) -> Array:
    """Friction that sticks, and a mass on a spring."""
    if random.random() < 0.35:
        friction = between(random, 0.05, 1)
        grip_hz = between(random, 1, 8)
        return _dragged(velocity, friction, 2 * np.pi * grip_hz, between(random, 0.2, 1.5), between(random, 0.05, 3))
    if random.random() < 0.4:
        stuck = between(random, 0.02, 0.4)
        size = np.abs(velocity) if random.random() < 0.6 else np.linalg.norm(velocity, axis=1, keepdims=True)
        velocity = velocity * np.maximum(1 - stuck / (size + 1e-12), random.choice([0, 0.05]))
    if random.random() < 0.7:
        velocity = _mode(random, velocity, 3, 30, between(random, 0.15, 1.2))
    return velocity


@compiled()
def _dragged(wanted: Array, friction: float, natural: float, damping: float, yield_s: float) -> Array:
    """A mass with dry friction, pulled by a hand that is a spring, and that slowly gives way."""
    velocity = np.zeros_like(wanted)
    step_s = 1 / _RATE_HZ
    for axis in range(3):
        stretch = 0.0
        speed = 0.0
        for i in range(len(wanted)):
            stretch += (wanted[i, axis] - speed - stretch / yield_s) * step_s
            speed += natural * (natural * stretch + 2 * damping * (wanted[i, axis] - speed)) * step_s
            speed = np.sign(speed) * max(abs(speed) - friction * natural * step_s, 0.0)
            velocity[i, axis] = speed
    return velocity
