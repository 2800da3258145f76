"""The computer's ports, with what is known of each."""

from console.settings.device_profile import profile_of_port
from console.trials.summary import Table
from drivers.ports import listed


def port_table() -> Table:
    rows = []
    for each in listed():
        profile = profile_of_port(each.unique_number)
        driver = profile.driver if profile else each.likely_driver
        rows.append([*each, driver, profile.saved[:10] if profile else "", each.advice])
    return Table(["Port", "USB ID", "Serial number", "Product", "Driver", "Calibrated", "Advice"], rows)
