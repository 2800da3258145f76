"""Variations on a stream: another pose and pace, another sensor, another link, and a goal or path."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline, make_interp_spline
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, find_peaks, lfilter, sosfilt, sosfiltfilt
from scipy.spatial.transform import Rotation

from predictors.base import Array
from predictors.training.stream import Stream
from predictors.training.synthetic import between


def excerpt(random: Generator, stream: Stream, duration_s: float) -> Stream:
    """A stretch of this length from anywhere in the stream, or all of a shorter one."""
    start_s = stream.t_s[0] + random.random() * max(stream.t_s[-1] - stream.t_s[0] - duration_s, 0.0)
    return stream.part(slice(*np.searchsorted(stream.t_s, [start_s, start_s + duration_s])))


def turned(random: Generator, stream: Stream, most_rad: float, most_stretch: float) -> Stream:
    """Rotated, and played faster or slower."""
    channels = stream.position.shape[1]
    rotation = np.eye(channels)
    if channels == 3:
        rotation = Rotation.from_rotvec(random.normal(0, most_rad / 2, 3)).as_matrix()
    path = None if stream.path is None else stream.path @ rotation
    stretch = between(random, 1 / most_stretch, most_stretch)
    return Stream(stream.t_s * stretch, stream.position @ rotation, path)


def blended(random: Generator, stream: Stream, other: Stream) -> Stream:
    """With some of another's motion added, for as long as both last."""
    t_s = stream.t_s - stream.t_s[0]
    other_s = other.t_s - other.t_s[0]
    added = CubicSpline(other_s, other.position - other.position[0])(np.minimum(t_s, other_s[-1]))
    sizes = [np.diff(part, axis=0).std() + 1e-12 for part in (stream.position, added)]
    return Stream(stream.t_s, stream.position + added * sizes[0] / sizes[1] * between(random, 0.15, 1))


def resensed(random: Generator, stream: Stream) -> Stream:
    """As another device would report it: its own rate, clock faults, noise and resolution."""
    rate_hz = random.choice([30, 30, 30, 50, 60, 100, 1000, 1000, between(random, 30, 100), between(random, 30, 1000)])
    start_s, end_s = stream.t_s[[0, -1]]
    t_s = np.arange(start_s, end_s, 1 / rate_hz)
    if random.random() < 0.15:
        t_s = np.sort(t_s + random.uniform(-0.49, 0.49, len(t_s)) * random.random() / rate_hz)
    fault = random.random()  # One draw, so that a device has at most one of the faults of timing.
    true_s = _measured_times(random, t_s, rate_hz, fault)
    curve = CubicSpline(stream.t_s, stream.position)
    fast = rate_hz > 200
    if fault > (0.88 if fast else 0.96):  # A slower recording, joined by straight lines.
        slower_hz = between(random, 25, 125) if fast else between(random, 10, 30)
        knots_s = np.arange(start_s, end_s + 0.1, 1 / slower_hz)
        curve = make_interp_spline(knots_s, curve(np.minimum(knots_s, end_s)), k=1)
    position = _with_sensor_errors(random, curve(np.clip(true_s, start_s, end_s)), rate_hz)
    path = None if stream.path is None else make_interp_spline(stream.t_s, stream.path, k=1)(t_s)
    return Stream(t_s, position, path)


def _measured_times(random: Generator, t_s: Array, rate_hz: float, fault: float) -> Array:
    """When the samples that are stamped `t_s` were really measured. `fault`, from 0 to 1, picks how they differ."""
    if fault < 0.25:  # The stamps are not quite when it was measured. The error may add up, or not.
        errors_s = random.standard_t(between(random, 2, 20), len(t_s)) * between(random, 0.005, 0.2) / rate_hz
        persistence = random.choice([0, 0, 0.5, 0.99])
        return t_s + lfilter([1], [1, -persistence], errors_s.clip(-1 / rate_hz, 1 / rate_hz))
    if fault < 0.42:  # It reports the newest of readings taken at another rate.
        source_hz = between(random, max(0.9 * rate_hz, 30), 8 * rate_hz) if rate_hz < 200 else between(random, 60, 900)
        jitter = random.normal(0, random.choice([0, 0.1]), len(t_s))
        return np.floor(t_s * source_hz + jitter) / source_hz
    if fault < 0.5:  # Readings are dropped or repeated, and the stamps do not show it.
        slipped = random.random(len(t_s)) < between(random, 0.01, 0.2)
        slips_s = np.where(slipped, 1 / rate_hz, 0.0)
        return t_s - slips_s if random.random() < 0.5 else t_s + np.cumsum(slips_s - slips_s.mean())
    return t_s


def _with_sensor_errors(random: Generator, position: Array, rate_hz: float) -> Array:
    """Noise, glitches, a coarse resolution and smoothing, each now and then."""
    travel = np.sqrt((np.diff(position[:: round(rate_hz / 10)], axis=0) ** 2).mean()) + 1e-12  # In 100 ms.
    if random.random() < 0.5:
        position += random.normal(0, travel * between(random, 0.0003, 0.15), position.shape)
    if random.random() < 0.1:  # Glitches: one wild reading, or a jump that stays.
        glitched = random.random((len(position), 1)) < between(random, 0.03, 0.5) / rate_hz
        glitches = np.where(glitched, random.normal(0, travel * between(random, 0.1, 2), position.shape), 0.0)
        position += glitches if random.random() < 0.5 else np.cumsum(glitches, axis=0)
    if random.random() < 0.3:
        resolution = travel * between(random, 0.002, 0.3)
        position = np.round(position / resolution) * resolution
    if random.random() < 0.15 and len(position) > 30:  # The device, or whoever published the data, smoothed it.
        smoothing = butter(random.integers(1, 5), between(random, 4, 14), fs=rate_hz, output="sos")
        position = random.choice([sosfilt, sosfiltfilt])(smoothing, position - position[0], axis=0) + position[0]
    return position


def received(random: Generator, t_s: Array) -> NDArray[np.bool_]:
    """Which samples get through a link with bursts of loss, and some loss between them."""
    arrived = random.random(len(t_s)) > between(random, 0.003, 0.3)
    burst_s = between(random, 0.03, 0.5)
    gap_s = between(random, 0.5, 6)
    density = random.uniform(0.4, 1.3)
    start_s = t_s[0] + random.exponential(gap_s)
    while start_s < t_s[-1]:
        end_s = start_s + random.exponential(burst_s)
        burst = arrived[slice(*np.searchsorted(t_s, [start_s, end_s]))]
        burst &= random.random(len(burst)) > density
        start_s = end_s + random.exponential(gap_s)
    return arrived


def goals(random: Generator, stream: Stream) -> Array:
    """For each sample, roughly where the hand next slows down. Some of the goals are wrong."""
    t_s = stream.t_s
    position = stream.position
    smooth = gaussian_filter1d(position, 0.08 * len(t_s) / (t_s[-1] - t_s[0]), axis=0, mode="nearest")
    speed = np.linalg.norm(np.gradient(smooth, axis=0), axis=1)
    stops = np.append(find_peaks(-speed, prominence=between(random, 0.5, 2) * speed.mean())[0], len(t_s) - 1)
    reach = np.linalg.norm(np.diff(position[np.append(0, stops)], axis=0), axis=1, keepdims=True)
    wrong = random.random(reach.shape) < random.choice([0, 0, 0.1, 0.7])
    miss = np.where(wrong, 1.5, between(random, 0.003, 0.15)) * reach
    stop_goals = position[stops] + miss * random.standard_normal(position[stops].shape)
    next_stop = stops.searchsorted(range(len(t_s)))
    return stop_goals[next_stop]


def made_up_path(random: Generator, stream: Stream) -> Array:
    """A path that the hand follows loosely, early or late. One in three has nothing to do with it."""
    t_s = stream.t_s
    rate_hz = len(stream.t_s) / (stream.t_s[-1] - stream.t_s[0])
    step = max(round(rate_hz / 30), 1)
    path = gaussian_filter1d(stream.position[::step], between(random, 0.2, 0.7) * rate_hz / step, axis=0)
    wander = gaussian_filter1d(random.standard_normal(path.shape), 0.7 * rate_hz / step, axis=0)
    path += wander / wander.std() * (stream.position[::step] - path).std() * between(random, 0.5, 4)
    if random.random() < 1 / 3:
        path = (path[::-1] - path.mean(axis=0)) * random.choice([-1, 1], path.shape[1]) + path.mean(axis=0)
    return np.column_stack([np.interp(t_s + random.normal(0.05, 0.1), t_s[::step], axis) for axis in path.T])
