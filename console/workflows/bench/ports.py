"""The computer's ports, with what is known of each."""

from console.settings.device_profile import profile_of_port
from console.trials.summary import SummaryTable
from drivers.ports import listed


def port_table() -> SummaryTable:
    rows = []
    for each in listed():
        profile = profile_of_port(each.unique_number)
        driver = profile.driver if profile else each.likely_driver
        rows.append([*each, driver, profile.saved[:10] if profile else "", each.advice])
    return SummaryTable(["Port", "USB ID", "Serial number", "Product", "Driver", "Calibrated", "Advice"], rows)
