import os
import zipfile
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose

from console.core.errors import InputError
from console.files.motion_settings import MotionSettings
from console.trials.hand_motion import read_motion

CLEAN = "t_s,x_m,y_m,z_m\n0,0.1,0.2,0.3\n0.5,0.15,0.25,-0.35\n"


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "hand.csv").write_bytes(text.encode(encoding))
    return read_motion(MotionSettings(file=tmp_path / "hand.csv", **options))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        (CLEAN, {"encoding": "utf-8-sig"}),
        (CLEAN.replace("\n", "\r\n"), {"encoding": "utf-16"}),
        (CLEAN.replace(",", ";").replace(".", ","), {}),
        (CLEAN.replace(",", "\t").upper(), {}),
        (CLEAN.replace(",", "   "), {}),
        ("Trial 3, left hand\n\n" + CLEAN.replace("\n", "\n,,,\n") + "End of data\n", {}),
        ("# " + CLEAN + "1,0.1", {}),
        ('"Z (mm)","Y (mm)","X (mm)","Time (ms)",note\n"300,0",200,100,7000,a\n-350,250,150,7500,b\n', {}),
        ("time,x,y,z\nms,cm,cm,cm\n0,10,20,30\n500,15,25,-35\n", {}),
        ("100 200 300\n150 250 -350\n", {"units": "mm", "rate_hz": 2}),
        ("9,0.3,0.2,0.1,0\n9,-0.35,0.25,0.15,0.5\n", {"columns": "4,3,2", "time_column": 5}),
        (CLEAN.replace("\n", "\r"), {}),
        ("t,x (mm),y,z\n0,100,200,300\n0.5,150,250,-350\n", {}),
        ("Take,4,Length Units,Centimeters\n\nt,x,y,z\n0,10,20,30\n0.5,15,25,-35\n", {}),
        ("t,x,y,z\n0 s,100mm,0.2 m,30cm\n500 ms,0.15m,250 mm,-35cm\n", {}),
        ("time,x,y,z\n23:59:59.75,0.1,0.2,0.3\n00:00:00.25,0.15,0.25,-0.35\n", {}),
        (CLEAN.replace("t_s", "t (µs)").replace("0.5,", "5e5,"), {"encoding": "cp1252"}),
        (CLEAN.replace(",", " ").replace(".", ","), {}),
        ("Subject,3,Trial,4\nRate,2\n" + CLEAN + "Total,0.25,0.45,-0.05\n", {}),
        ('"t" "x" "y" "z"\n"1" 0 0.1 0.2 0.3\n"2" 0.5 0.15 0.25 -0.35\n', {}),  # R's write.table.
        ("0,1,2\n0.1,0.2,0.3\n0.15,0.25,-0.35\n", {"rate_hz": 2}),  # pandas, with no names.
        ("a,b,c,d,e\nms,mm,mm,mm,-\n0,100,200,300,1\n500,150,250,-350,1\n", {"columns": "2,3,4", "time_column": 1}),
        (
            "t,x,y,z,a,b,c,d,e,f\ns,mm,mm,mm,N,N,N,Nm,Nm,Nm\n0,100,200,300,0,0,0,0,0,0\n.5,150,250,-350,0,0,0,0,0,0\n",
            {},
        ),
        ("millis,x [centimetres],y (μm),z_meters\n0,10,2e5,0.3\n500,15,2.5e5,-0.35\n", {}),
        ('t,note,x,y,z\n0,"two\nlines",0.1,0.2,0.3\n0.5,ok,0.15,0.25,-0.35\n', {}),
        ("time,who,x,y,z\n09:59:59.75,a,0.1,0.2,0.3\n10:00:00.25,a,0.15,0.25,-0.35\n", {}),
        (
            "%time,field.position.x,field.position.y,field.position.z,field.orientation.x\n"
            "1700000000000000000,0.1,0.2,0.3,0\n1700000000500000000,0.15,0.25,-0.35,0\n",
            {},
        ),
    ],
)
def test_files_as_people_save_them(tmp_path, text, options):
    motion = read(tmp_path, text, **options)
    assert_allclose(motion.t_s, [0, 0.5])
    assert_allclose(motion.position_m, [[0.1, 0.2, 0.3], [0.15, 0.25, -0.35]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        (CLEAN + "1,0.1,oops,0.3\n", "line 4, column 3: 'oops' is not a number"),
        (CLEAN + "#REF!,0.1,0.2,0.3\n", "line 4, column 1"),
        (CLEAN + ",0.1,0.2,0.3\n", "line 4, column 1: a value is missing"),
        (CLEAN + "None,0.1,0.2,0.3\n2,,,\n", "line 4, column 1: a time is missing"),
        ("t,x,y,z\n0,1,nan,1\n0.1,1,nan,1\n", "column 3 holds no numbers"),
        ("t,x,y,z\n0,1 mm,0,0\n0.1,2,0,0\n", "line 3, column 2: 2 has no unit"),
        (CLEAN + "0.2,0,0,0\n", "line 4, column 1: time goes backwards"),
        ("t,x,y,z\n0,0,0,0\n0.1,120,0,0\n", "master.units"),
        ("t,x,y,z\n0,0,0,0\n1,0,0,0\n2,0,0,0\n", "master.time_units"),
        ("0,1,2,3\n1,1,2,3\n", "master.columns"),
        ("x,y,z\n0,0,0\n1,1,1\n", "master.rate_hz"),
        ("t_ms;x_mm;y_mm;z_mm\n0;0;0;0\n1,500;1;1;1\n", "could mean thousands"),
        ("t_ms;x_m;y_m;z_m\n900;0,1;0;0\n1.250;0,2;0;0\n", "line 3, column 1: the point in '1.250' could mean"),
        ("t_ms;x_mm;y_mm;z_mm\n0;980;0;0\n5;990;0;0\n9;1.005;0;0\n", "line 4, column 2: the point in '1.005'"),
        (CLEAN.replace("\n0,", "\n0.0,").replace(".", ","), "4 headings stand over 8 columns"),
        ("t pos x pos y pos z\n0 1 2 3\n0.1 1 2 3\n", "7 headings stand over 4 columns"),
        (CLEAN + "1,0.1,0.21.5,0.1,0.2,0.3\n2,0,0,0\n", "line 4, column 5: more numbers"),
        ("t,x,y,z,x,y,z\n0,0,0,0,1,1,1\n0.1,0,0,0,1,1,1\n", r"columns 2 \(x\) and 5 \(x\) could both be meant"),
        ("t,x,y,z\n46085.41,0,0,0\n46085.42,0,0,0\n", "a spreadsheet's date"),
        ("t,x,y,z\n04/03/2026 10:00,0,0,0\n04/03/2026 10:01,0,0,0\n", "like 2026-01-31"),
        ("t_s,x,y,z\n" + "0,0,0,0\n" * 9 + "1,0,0,0\n" * 9, "too coarse"),
        (CLEAN + "1e9,0,0,0\n", "line 4, column 1: over the limit of a year"),
        (CLEAN + "1e308,0,0,0\n", "line 4, column 1: 1e308 is past the limit"),
        pytest.param("1," * 1001, "1,001 columns are over the limit", id="wide"),
        pytest.param("1" * 100_001, "a line is longer than the limit", id="long"),
    ],
)
def test_errors_name_the_place_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"hand.csv: .*{cause}"):
        read(tmp_path, text)


@pytest.mark.parametrize("limit", ["text.LARGEST_BYTES", "tables.MOST_ROWS"])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"console.files.{limit}", 2)
    with pytest.raises(InputError, match="the limit of"):
        read(tmp_path, CLEAN)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_pipe_is_refused_and_never_waited_on(tmp_path):
    os.mkfifo(tmp_path / "hand.csv")
    with pytest.raises(InputError, match="not a file"):
        read_motion(MotionSettings(file=tmp_path / "hand.csv"))


@pytest.mark.filterwarnings("error")
def test_any_damage_is_read_or_refused(tmp_path):
    random, scraps = Random(1), [*'0.,;\t\n "#e-_\0', "", "1e308", "10:00:00", "0001-01-01", "nan"]
    for _ in range(200):
        text = list(CLEAN * random.randint(0, 1) + CLEAN[16:])
        for _ in range(random.randint(1, 6)):
            text[random.randrange(len(text))] = random.choice(scraps)
        with suppress(InputError):
            motion = read(tmp_path, "".join(text))
            assert np.isfinite(motion.position_m).all()
            assert (np.diff(motion.t_s) > 0).all()


def test_a_workbooks_first_sheet_with_anything_in_it(tmp_path, monkeypatch):
    def cell(text):
        return f'<c t="str"><v>{text}</v></c>' if text[0].isalpha() else f"<c><v>{text}</v></c>"

    rows = "".join(f"<row>{''.join(map(cell, line.split(',')))}</row>" for line in CLEAN.split())
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationship Id="{}" Type="' + kind + '/{}" Target="{}"/>'
    with zipfile.ZipFile(path := tmp_path / "hand.xlsx", "w") as book:
        book.writestr(
            "_rels/.rels", f"<Relationships>{link.format(0, 'officeDocument', 'xl/workbook.xml')}</Relationships>"
        )
        sheets = "".join(f'<sheet name="{n}" r:id="{n}"/>' for n in "ab")
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{sheets}</sheets></workbook>')
        links = "".join(link.format(n, "worksheet", f"worksheets/{n}.xml") for n in "ab")
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, data in (("a", ""), ("b", rows)):
            book.writestr(f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>")
    assert_allclose(read_motion(MotionSettings(file=path)).position_m, [[0.1, 0.2, 0.3], [0.15, 0.25, -0.35]])
    monkeypatch.setattr("console.files.archives.MOST_CELLS", 11)
    with pytest.raises(InputError, match="a sheet of 3 by 4 is over the limit"):
        read_motion(MotionSettings(file=path))


def test_a_number_cut_short_at_the_end_is_dropped(tmp_path):
    text = "t_s,x_m,y_m,z_m\n" + "\n".join(f"{i / 10},0,0,0.31{i}" for i in range(10))
    assert len(read(tmp_path, text).t_s) == 10
    assert len(read(tmp_path, text[:-4]).t_s) == 9


def test_pandas_heading_over_two_columns(tmp_path):
    def first_m(text):
        return read(tmp_path, text, columns="1,2", rate_hz=10).position_m[0, :2].tolist()

    assert first_m("0,1\n0.0,0.05\n0.01,0.06\n") == [0, 0.05]
    assert first_m("0,1\n" + "".join(f"0.1{i},0.2{i}\n" for i in range(1, 9))) == [0.11, 0.21]
    assert first_m("0,1\n0.5,1\n1,1.1\n") == [0, 1]  # pandas would have written 1.0.
    with pytest.raises(InputError, match="could be values or pandas's heading"):
        first_m("0,1\n0.1,1.1\n0.2,1.2\n")


def test_another_column_shows_that_a_point_is_decimal(tmp_path):
    motion = read(tmp_path, "t_s\tx_mm\ty_mm\tz_mm\n0\t0\t0\t0\n0.5\t0\t0\t0\n1\t1.150\t0\t0\n")
    assert_allclose(motion.position_m[:, 0], [0, 0, 0.00115])
