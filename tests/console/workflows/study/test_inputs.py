import pytest

from console.core.errors import InputError
from console.workflows.study import inputs


def swap(folder):
    left, right = ((folder / name).read_text() for name in ("l.stl", "r.stl"))
    (folder / "l.stl").write_text(right)
    (folder / "r.stl").write_text(left)


def test_swapped_meshes_are_another_arm(tmp_path):
    study = tmp_path / "study"
    for name, text in {"arm.xml": '<mesh file="l.stl"/><mesh file="r.stl"/>', "l.stl": "l", "r.stl": "r"}.items():
        (tmp_path / name).write_text(text)
    frozen = study / inputs.copied(study, str(tmp_path / "arm.xml"))
    swap(tmp_path)
    assert study / inputs.copied(study, str(tmp_path / "arm.xml")) != frozen
    assert frozen.with_name("l.stl").read_text() == "l"
    inputs.check(study, frozen)
    swap(frozen.parent)
    with pytest.raises(InputError, match="has changed"):
        inputs.check(study, frozen)
