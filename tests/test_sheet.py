import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoalwatch import InputError
from shoalwatch.formats.deployment_sheet import SheetEntry, read_deployment_sheet
from shoalwatch.formats.times import clock, seconds
from shoalwatch.results.table_files import as_text

EXPECTED = [
    SheetEntry(
        "S01", ["a.mp4", "b.mp4"], {"start": 90, "duration": 3600}, {"date": "2025-06-21", "depth_m": "18.5"}
    ),
    SheetEntry("Île 2", ["c.mp4"], {"start": 0, "duration": 1800}, {"date": "2025-06-02"}),
]


def read(tmp_path, text):
    (tmp_path / "sheet.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_deployment_sheet(tmp_path / "sheet.csv").entries


@pytest.mark.parametrize(
    "text",
    [
        "deployment,file,start,duration,date,depth_m\n"
        "S01,a.mp4,90,3600,2025-06-21,18.5\nS01,b.mp4\nÎle 2,c.mp4,0,1800,2025-06-02,\n",
        "\ufeffsep=;\r\nJune drops;;;\r\n;;;\r\nOpCode;Files;Start;Soak (min);Date;Depth m;\r\n"
        'S01;"a.mp4;b.mp4";0:01:30;60;21.06.2025;18,5;\r\n;;;;;\r\nÎle 2;c.mp4;0;30,0;02.06.2025;;\r\n',
        "DEPLOYMENT\tFILE NAME\tSTART TIME\tSOAK TIME\tDATE\tDEPTH_M\n"
        " S01 \ta.mp4 | b.mp4\t1m 30s\t1h\t6/21/2025\t18.5\n\nÎle 2\tc.mp4\t0:00\t30 min\t6/2/2025\n",
        'Drops, 2025\n"sample", "video", "start_s", "duration_h", "date", "depth_m"\n'
        'S01, a.mp4;b.mp4, 90, 1, "June 21, 2025", "18,5"\nÎle 2, c.mp4, 0, 0.5, 2-Jun-25\n',
    ],
)
def test_sheets_read_alike_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "deployment,date\na,01/02/2025\n",
            "line 2: the date '01/02/2025' could have its day or its month first",
        ),
        ("deployment,soak\na,60\n", "line 2: '60' has no unit"),
        ("deployment,soak\na,1:00\n", "could be hours or minutes"),
        ("deployment,start\na,1\n\na,2\n", "line 4: start is 2"),
        ("deployment;duration\na;3.600\n", "could be thousands"),
        ("deployment,start\na,-5\n", "not a length of time"),
        ("deployment,start,end\na,5,4\n", "end is not after"),
        ("deployment,file\n,a.mp4\n", "names no deployment"),
        ("deployment,depth\na,18,5\n", "no title"),
        ("deployment,site,Site\na,b,c\n", "two columns"),
        ("site,depth\na,3\n", "found no header row"),
        ("deployment,file\n", "no rows"),
        (bytes(range(256)), "not a text file"),
    ],
)
def test_faults_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_a_start_with_a_date_is_the_time_of_day_and_not_an_offset(tmp_path):
    (entry,) = read(tmp_path, "file,start_time\na.mp4,2025-06-01 09:30+02:00\n")
    assert (entry.times, entry.metadata) == ({}, {"start_time": "2025-06-01T09:30:00+02:00"})


@settings(derandomize=True)
@given(st.integers(0, 10**6))
def test_printed_times_read_back(tenths):
    assert seconds(clock(tenths / 10)) == pytest.approx(tenths / 10)


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t1"])
def test_formulas_stay_text(text):
    assert as_text(text) == f"'{text}"


@pytest.mark.parametrize("cell", ["-19.25", "+3", "1e-3", "cod", "a=b", -1, None])
def test_other_cells_are_untouched(cell):
    assert as_text(cell) == cell
