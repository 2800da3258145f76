"""One predictor on one stream, as the slave would meet it: only what has arrived, and in order."""

from collections.abc import Callable
from time import thread_time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from console.core.vec import NO_ROTATION
from console.link.channel import Channel
from console.link.receiver import Receiver
from console.link.route import Route
from console.link.sender import Sender
from console.protocol.packets import OPEN_GRIPPER_M, BufferSetting, Command, CommandPacket, Goal
from predictors import Context, Predictor
from predictors.base import Array
from predictors.training.stream import Stream

# As large as a moving hand's, for a link with a rate limit.
_MOVING = Command(Goal((1, 1, 1), (1, 1, 1)), NO_ROTATION, gripper_m=OPEN_GRIPPER_M)
NEVER = np.iinfo(np.int64).max
WARM_UP_S = 1.0
_ORIGIN_EVERY_S = 0.02
_PROGRESS_EVERY = 64  # Origins.
_SIGMAS = 1.96  # A normal distribution's 95% interval.
_AR_ORDER = 8
_AR_HZ = 30.0
Indices = NDArray[np.int64]


class Backtest(NamedTuple):
    """When to forecast, and from which samples. It is the same for every predictor. A moment is a sample's index."""

    stream: Stream
    usable: Indices  # For each sample, the first sample's moment by which it had arrived, or NEVER.
    origins: Indices  # The moments from which each horizon is forecast.
    horizons_s: Array
    lost: Indices  # Samples that were sent, but were not there at their moment...
    burst_s: Array  # ...and how long the run of them that each is in lasted.


class ForecastErrors(NamedTuple):
    """One predictor's errors in a backtest, in the stream's unit."""

    errors: NDArray[np.float32]  # (origins, horizons, axes)
    covered: NDArray[np.bool_]  # Whether each is inside the predictor's own 95% interval.
    lost_errors: NDArray[np.float32]  # (lost, axes)
    observing_s: float = 0.0  # Processor time.
    forecasting_s: float = 0.0  # For one forecast from each origin.


def send_through_link(t_s: Array, route: Route, seed: str) -> tuple[Indices, NDArray[np.bool_]]:
    """When each sample is usable, and whether it was sent. Playing runs the link's usual delay behind."""
    channel = Channel(route, seed)
    outgoing = CommandPacket(epoch=1)
    outgoing.arms[0] = _MOVING
    incoming = CommandPacket()
    sender = Sender(outgoing, 1, route.impairment.packet_rate_hz)
    usable = np.full(len(t_s), NEVER)
    sent = np.zeros(len(t_s), bool)
    times_s = (t_s - t_s[0]).tolist()
    delay_s = route.typical_s
    playing = 0

    def note_arrival() -> None:
        sample = incoming.sequence - 1
        usable[sample] = max(playing, sample)

    receiver = Receiver(incoming, 1)
    receiver.on_delivery = note_arrival
    outgoing.buffer = BufferSetting(route.buffered_s > 0, route.buffered_s)
    receiver.hold(outgoing.buffer.hold_s, outgoing.buffer.timed)
    for i, now_s in enumerate([*times_s, np.inf]):
        while playing < i and times_s[playing] + delay_s < now_s:
            playing_s = times_s[playing] + delay_s
            receiver.step(playing_s, channel.receive(playing_s))
            playing += 1
        outgoing.sequence = i + 1
        outgoing.sent_s = now_s
        if i < len(times_s) and (data := sender.due(now_s)):
            channel.send(now_s, data)
            sent[i] = True
    return usable, sent


def make_backtest(
    stream: Stream, usable: Indices, sent: NDArray[np.bool_], horizons_s: Array, from_s: float
) -> Backtest:
    """Forecasts start at `from_s`. `usable` and `sent` are as `send_through_link` gives them."""
    t_s = stream.t_s
    moments = np.arange(len(t_s))
    scored = (t_s >= from_s) & (t_s + horizons_s.max() <= t_s[-1]) & (moments >= usable.min())
    _, first_in_each_period = np.unique(t_s[scored] // _ORIGIN_EVERY_S, return_index=True)
    origins = moments[scored][first_in_each_period]

    packets = moments[sent]
    missing = usable[packets] > packets
    starts, ends = np.flatnonzero(np.diff(missing, prepend=False, append=False)).reshape(-1, 2).T
    lengths_s = t_s[packets[ends - 1]] - t_s[packets[np.maximum(starts - 1, 0)]]
    lost = packets[missing]
    burst_s = np.repeat(lengths_s, ends - starts)
    return Backtest(stream, usable, origins, horizons_s, lost[scored[lost]], burst_s[scored[lost]])


def run_backtest(
    predictor: Predictor, test: Backtest, progress: Callable[[float], None] = lambda share: None
) -> ForecastErrors:
    """Feeds the predictor and scores it. If it has run on an earlier part of the stream, it goes on from there."""
    t_s, position, path, exogenous = test.stream
    horizons_s = test.horizons_s.tolist()
    arrived = np.flatnonzero((test.usable < NEVER) & (t_s > predictor.newest_s))
    moments = np.union1d(test.origins, test.lost)
    counts = test.usable[arrived].searchsorted(moments, "right")
    forecasts = np.zeros((len(test.origins), len(horizons_s), 2, predictor.channels))
    bridged = np.zeros((len(test.lost), predictor.channels))
    context = None if path is None else Context(path=np.column_stack([t_s, path]))
    observing_s = 0.0
    forecasting_s = 0.0
    fed = 0
    origin = 0
    lost = 0
    for moment, count in zip(moments.tolist(), counts.tolist(), strict=True):
        if origin % _PROGRESS_EVERY == 0:
            progress(moment / len(t_s))
        began_s = thread_time()
        for i in arrived[fed:count].tolist():
            told = context if exogenous is None else (context or Context())._replace(exogenous=exogenous[i])
            predictor.observe(t_s.item(i), position[i], told)
        fed = count
        now_s = t_s.item(moment)
        observed_s = thread_time()
        observing_s += observed_s - began_s
        if origin < len(forecasts) and test.origins[origin] == moment:
            first = predictor.predict(now_s + horizons_s[0])
            forecasting_s += thread_time() - observed_s
            forecasts[origin] = [first, *(predictor.predict(now_s + horizon_s) for horizon_s in horizons_s[1:])]
            origin += 1
        if lost < len(bridged) and test.lost[lost] == moment:
            bridged[lost] = predictor.predict(now_s).mean
            lost += 1
    means = forecasts[:, :, 0]
    deviations = forecasts[:, :, 1]
    errors = means - truth(test)
    covered = np.abs(errors) <= _SIGMAS * deviations
    lost_errors = bridged - position[test.lost]
    return ForecastErrors(
        errors.astype(np.float32), covered, lost_errors.astype(np.float32), observing_s, forecasting_s
    )


def truth(test: Backtest) -> Array:
    """The positions that are to be forecast: (origins, horizons, axes)."""
    stream = test.stream
    targets_s = stream.t_s[test.origins, None] + test.horizons_s
    return np.stack([np.interp(targets_s, stream.t_s, axis) for axis in stream.position.T], axis=2)


def hindsight_ar_errors(test: Backtest) -> NDArray[np.float32]:
    """The errors of an AR(8) on each axis's steps at about 30 Hz, fitted with hindsight, and with nothing lost."""
    t_s = test.stream.t_s
    position = test.stream.position
    period_s = float(np.median(np.diff(t_s)))
    step_s = period_s * max(round(1 / (_AR_HZ * period_s)), 1)
    whole, share = np.divmod(test.horizons_s / step_s, 1)
    lags_s = t_s[test.origins, None] - step_s * np.arange(_AR_ORDER, -1, -1)
    errors = -truth(test)
    for axis, values in enumerate(position.T):
        steps = np.diff(np.interp(np.arange(t_s[0], t_s[-1], step_s), t_s, values))
        windows = np.lib.stride_tricks.sliding_window_view(steps, _AR_ORDER + 1)
        coefficients = np.linalg.lstsq(windows[:, :-1], windows[:, -1])[0]
        recent = np.diff(np.interp(lags_s, t_s, values))
        places = [values[test.origins]]
        for _ in range(int(whole.max()) + 1):
            recent = np.column_stack([recent[:, 1:], recent @ coefficients])
            places.append(places[-1] + recent[:, -1])
        ahead = np.column_stack(places)
        errors[:, :, axis] += ahead[:, whole.astype(int)] * (1 - share) + ahead[:, whole.astype(int) + 1] * share
    return errors.astype(np.float32)
