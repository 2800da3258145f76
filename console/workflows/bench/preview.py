"""What the lines driver would make of a sketch's output, while its format is being set up."""

from typing import Any

from console.core.errors import InputError
from console.core.fields import checked
from console.settings.device import LinesSettings
from drivers.line_format import force_text, metres_per_unit, parse
from drivers.ports import printable
from drivers.streamed import whole_lines


def preview(heard: bytes, values: dict[str, Any]) -> str:
    try:
        settings = checked(LinesSettings, values)
    except InputError as error:
        return f"⚠ {error}"
    texts = whole_lines(heard)[1:]  # The first may lack its start.
    if not texts:
        return "No whole line has come. Connect, and check the baud rate if the traffic looks like noise."
    text = next((text for text in reversed(texts) if parse(text).pick(settings.fields)), texts[-1])
    line = parse(text)
    scale_mm = 1000 * metres_per_unit(settings.units, settings.radius_mm)
    fields = []
    for place, (label, number) in enumerate(zip(line.labels, line.numbers, strict=True), 1):
        names = f"{place} or {label}" if label else place
        fields.append(f"{names} = {number:g}")
    picked = line.pick(settings.fields)
    reads = (f"{name} = {value * scale_mm:z.3f} mm" for name, value in zip("xyz", picked or (), strict=False))
    command = force_text(settings.force_command, (1, 1, 1), settings.force_per_newton, settings.force_decimals)
    return "\n".join(
        (
            f"Line      {printable(text.expandtabs())}",
            f"Fields    {',  '.join(fields) or 'none'}",
            f"Position  {',  '.join(reads) if picked else '⚠ this line lacks the chosen fields, so it is skipped'}",
            f"For 1 N   {command.strip() or 'nothing is sent'}",
        )
    )
