"""Named links, the same in both directions. The figures are typical of their kind, not measurements."""

from typing import NamedTuple


class Preset(NamedTuple):
    about: str
    netem: str


PRESETS = {
    "lan": Preset("Wired LAN, 1 ms round trip", "delay 0.5ms 0.1ms"),
    "wifi": Preset("Busy Wi-Fi, 10 ms round trip", "delay 5ms 4ms distribution pareto loss gemodel 0.1% 20%"),
    "5g": Preset("5G, 24 ms round trip", "delay 12ms 3ms distribution paretonormal loss 0.1%"),
    "4g": Preset("4G, 60 ms round trip", "delay 30ms 8ms distribution paretonormal loss gemodel 0.1% 10%"),
    "leo-satellite": Preset(
        "Low-orbit satellite, 50 ms round trip, brief outages",
        "delay 25ms 6ms distribution paretonormal loss 0.5% outages 15s 0.1s",
    ),
    "intercontinental": Preset("Long fibre, 160 ms round trip", "delay 80ms 2ms distribution normal loss 0.1%"),
    "geo-satellite": Preset(
        "Geostationary satellite, 600 ms round trip", "delay 300ms 10ms distribution normal loss gemodel 0.05% 5%"
    ),
    "moon": Preset("Earth to Moon, 2.56 s round trip (light time)", "delay 1282ms loss gemodel 0.02% 2%"),
}
