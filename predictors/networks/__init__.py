"""The networks, a file each, in torch. They share one trainer and, but for `hybrid`, one runtime."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from predictors.networks.network import Network

NETWORKS = {
    "rnn": "recurrent:Rnn",
    "lstm": "recurrent:Lstm",
    "gru": "recurrent:Gru",
    "seq2seq": "seq2seq:Seq2Seq",
    "tcn": "tcn:Tcn",
    "lstm-vae": "lstm_vae:LstmVae",
    "gan": "gan:Gan",
    "informer": "informer:Informer",
    "hybrid": "prior:Prior",
    "delay-rnn": "delay:DelayRnn",
}


def build(name: str) -> "Network":
    """Untrained. This is what imports torch."""
    return resolve_name(f"{__name__}.{NETWORKS[name]}")()
