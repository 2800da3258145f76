import re

import pytest

from console.settings.scenario import load
from tests.reference import PAGE, page

PAGES = [*PAGE.parent.glob("*.md"), PAGE.parents[1] / "README.md"]


def test_the_reference_page_is_current():
    assert PAGE.read_text("utf-8") == page(), "run python -m tests.reference"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_example_scenarios_load(path, tmp_path):
    text = path.read_text("utf-8")
    assert [link for link in re.findall(r"\]\(([\w./-]+)[#)]", text) if not (path.parent / link).exists()] == []
    for example in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        (tmp_path / "s.toml").write_text(example, "utf-8")
        assert load(tmp_path / "s.toml") != load()
