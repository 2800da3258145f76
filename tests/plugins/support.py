"""Installs a manual page's worked example outside the checkout, and runs Farhand where it is installed.

Plug-ins shape the settings model when it is first imported, so each run needs a new process.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def example(page):
    """The first block of code in each language on a page of the manual."""
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    return dict(reversed(blocks))


class Site:
    """A folder that stands for site-packages."""

    def __init__(self, folder):
        self.folder = folder

    def install(self, name, code, entry_points):
        """As pip leaves a package of one module. `entry_points` has a table of names for each group."""
        module = name.replace("-", "_")
        (self.folder / f"{module}.py").write_text(code, "utf-8")
        metadata = self.folder / f"{module}-1.0.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        lines = []
        for group, points in entry_points.items():
            lines += [f"[{group}]", *(f"{key} = {target}" for key, target in points.items())]
        (metadata / "entry_points.txt").write_text("\n".join(lines) + "\n")
        return self

    def install_example(self, page):
        blocks = example(page)
        project = tomllib.loads(blocks["ini"])["project"]
        return self.install(project["name"], blocks["python"], project["entry-points"])

    def python(self, *arguments, check=True):
        environment = dict(os.environ)
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, (str(self.folder), os.environ.get("PYTHONPATH"))))
        if shutil.which("Xvfb"):  # Then a window gets a display of its own, and takes no other test's keys.
            environment.pop("DISPLAY", None)
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, encoding="utf-8")
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def farhand(self, *arguments, check=True):
        return self.python("-m", "console", *arguments, check=check)

    def pytest(self, path):
        """Runs a file of tests that need the plug-in. Its name must not start with test_."""
        return self.python("-m", "pytest", "-q", "-p", "no:cacheprovider", path)
