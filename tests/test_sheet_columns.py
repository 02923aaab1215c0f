"""What the columns of a deployment sheet are taken for, and what is asked."""

import sys
from datetime import date, time, timedelta

import openpyxl
import pytest
from support import DATA, needs_data

from shoalwatch import InputError, UsageError
from shoalwatch.formats.deployment_sheet import SheetEntry, read_deployment_sheet
from shoalwatch.formats.sheet_meanings import CHOICES, Meaning, SheetQuestionError


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "sheet.csv").write_bytes(text.encode(encoding))
        return read_deployment_sheet(tmp_path / "sheet.csv", **options)

    return read


def one_row(titles, cells):
    return f"deployment,file,{titles}\nS01,a.mp4,{cells}\n"


@pytest.mark.parametrize(
    ("titles", "cells", "times"),
    [
        ("Start (mm:ss),Duration (mm:ss)", "09:30,60:00", {"start": 570, "duration": 3600}),
        ("Start [hh:mm:ss],Soak period (min)", "00:02:30,60", {"start": 150, "duration": 3600}),
        ("Analysis start (s),Analysis end (s)", "30,90", {"start": 30, "end": 90}),
        ("StartTime (minutes),Stop time (mins)", "1.5,61.5", {"start": 90, "end": 3690}),
        ("Soak time (h:mm)", "1:30", {"duration": 5400}),
        ("Duration (hours)", "1.250", {"duration": 4500}),
        ("start,duration", "95,3600", {"start": 95, "duration": 3600}),
        ("start,duration", "2:30,20:00", {"start": 150, "duration": 1200}),
        ("start,duration", "37:10,60 min", {"start": 2230, "duration": 3600}),
        ("Start (mm:ss)", "37:10:00", {"start": 2230}),
        ("Start (mm:ss)", "0:02:30", {"start": 150}),
        ("start,Duration (s)", 'n/a,"3,600"', {"duration": 3600}),
        ("start,Duration (s)", "-,3 600", {"duration": 3600}),
        ("Interval (s)", "30", {"interval": 30}),
        ("Start time,End time", "9:30 AM,10:30 AM", {}),
        ("Start (UTC)", "09:30", {}),
        ("Start latitude,Bottom depth,Bottom type,Period,Temp min,Current (m/s)", "58,18,sand,1,12,1", {}),
        ("Time retrieved,High tide,Photo,Camera", "10:45,14:05,a.jpg,GoPro 9", {}),
    ],
)
def test_windows_that_are_understood(read, titles, cells, times):
    assert read(one_row(titles, cells)).entries[0].times == times


@pytest.mark.parametrize(
    ("title", "cell", "cause", "answer", "times"),
    [
        ("Duration", "60", "has no unit", "duration:min", {"duration": 3600}),
        ("Duration", "90", "has no unit", "duration:s", {"duration": 90}),
        ("Duration", "1:00", "hours or minutes", "duration:h:mm", {"duration": 3600}),
        ("Duration", "60:00:00", "hours or minutes", "duration:mm:ss", {"duration": 3600}),
        ("End", "60", "has no unit", "end:min", {"end": 3600}),
        ("Soak period", "1", "has no unit", "duration:h", {"duration": 3600}),
        ("TimeStart", "25.5", "has no unit", "start:min", {"start": 1530}),
        ("Start", "09:30", "time of day", "start:mm:ss", {"start": 570}),
        ("Start time", "14:05:12", "time of day", "time", {}),
        ("Start (hh:mm)", "09:30", "time of day", "time", {}),
        ("Start", "0930", "time of day", "time", {}),
        ("Start", "9h30", "time of day", "time", {}),
        ("Start (mm:ss)", "2:30:00", "spreadsheet", "start:mm:ss", {"start": 150}),
        ("Start", "0.0625000", "fraction of a day", "start:days", {"start": 5400}),
        ("Time on seabed", "02:30", "counting window", "start:mm:ss", {"start": 150}),
        ("Bottom time (min)", "60", "counting window", "duration:min", {"duration": 3600}),
        ("Settled at", "95", "counting window", "start:s", {"start": 95}),
        ("Minutes analysed", "60", "counting window", "duration:min", {"duration": 3600}),
        ("Début", "0:02:30", "counting window", "start:h:mm:ss", {"start": 150}),
        ("Video length", "75 min", "counting window", "metadata", {}),
        ("Rear cam", "c.mp4", "looks like a file", "metadata", {}),
    ],
)
def test_a_doubt_is_asked_and_each_choice_can_be_typed(read, title, cell, cause, answer, times):
    with pytest.raises(SheetQuestionError, match=f"line 2: '{cell}' .*{cause}") as raised:
        read(one_row(title, cell))
    (question,) = raised.value.questions
    assert f'--column "{title}={answer}"' in str(raised.value)
    assert [column.meaning for column in raised.value.columns] == ["deployment", "file", ""]
    assert read(one_row(title, cell), columns=[f"{title}={answer}"]).entries[0].times == times
    for choice in question.choices:
        assert read(one_row(title, cell), columns={title: choice.meaning}).columns[2].answered


def test_a_start_is_asked_with_a_duration_that_may_be_minutes(read):
    text = one_row("start,duration", "5,60")
    with pytest.raises(SheetQuestionError) as raised:
        read(text)
    assert [question.column for question in raised.value.questions] == ["start", "duration"]
    with pytest.raises(SheetQuestionError, match="'5' has no unit"):
        read(text, columns={"duration": "duration:min"})
    assert read(text, columns={"duration": "duration:s"}).entries[0].times == {"start": 5, "duration": 60}


def test_thousands_follow_the_sheets_other_numbers_or_are_asked(read):
    (entry,) = read("deployment;duration;depth;temp;lat\na;3.600;1.250;4,5;58,123\n").entries
    assert (entry.times, entry.metadata) == (
        {"duration": 3600},
        {"depth": "1250", "temp": "4.5", "lat": "58.123"},
    )
    with pytest.raises(SheetQuestionError, match=r"duration=duration\+decimal-comma"):
        read(text := "deployment;duration\na;3.600\n")
    assert read(text, columns=["duration=duration+decimal-comma"]).entries[0].times == {"duration": 3600}


@pytest.mark.parametrize(
    "text",
    [
        "OpCode,Left cam,Right cam\nS01,a.mp4;b.mp4,c.mp4\n",
        'Drop ID,FilenameLeft,FilenameRight\nS01,"a.mp4, b.mp4",c.mp4\n',
        "Sample ID,Video 1,Video 2,Video 3,Right video\nS01,a.mp4,b.mp4,n/a,c.mp4\n",
        "Deployment,Camera,File name(s)\nS01,L,a.mp4\nS01,R,c.mp4\nS01,L,b.mp4\n",
    ],
)
def test_files_of_a_stereo_pair(read, text):
    (entry,) = read(text).entries
    assert (entry.name, entry.files, entry.right_files) == ("S01", ["a.mp4", "b.mp4"], ["c.mp4"])


def test_a_sheet_in_another_language_is_read_through_answers(read):
    text = "Campagne de juin\nPose;Fichier;Durée\nS01;a.mp4;60\n"
    with pytest.raises(SheetQuestionError) as raised:
        read(text)
    assert [question.column for question in raised.value.questions] == ["Fichier", "Durée"]
    answers = {"Pose": "deployment", "fichier": "file", "Durée": "duration:min"}
    assert read(text, columns=answers).entries == [SheetEntry("S01", ["a.mp4"], {"duration": 3600})]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": ["site"]}, "TITLE=meaning"),
        ({"columns": ["place=file"]}, "no column 'place'. It has 'deployment', 'file', 'site'"),
        ({"columns": ["site=place"]}, "Choose from deployment, file"),
        ({"columns": ["site=start:weeks"]}, "start:min"),
        ({"timezone": "Perth/Australia"}, "such as Australia/Perth"),
    ],
)
def test_wrong_answers_are_named(read, options, cause):
    with pytest.raises(UsageError, match=cause):
        read(one_row("site", "reef"), **options)


def test_every_choice_reads_back():
    assert all(Meaning.parse(choice.meaning).description == choice.description for choice in CHOICES)


@pytest.mark.parametrize(
    ("titles", "cells", "zone", "expected"),
    [
        ("date_time", "2025-06-01 09:30 UTC+8", None, "2025-06-01T09:30:00+08:00"),
        ("date_time", "1 June 2025 9:30 pm GMT-3:30", "UTC", "2025-06-01T21:30:00-03:30"),
        ("date_time", "2025-06-01T09:30:00.000Z", None, "2025-06-01T09:30:00+00:00"),
        ("date_time", "2025-06-01 09:30 AWST", None, "2025-06-01T09:30:00+08:00"),
        ("date_time", "20250601_093000", "+0800", "2025-06-01T09:30:00+08:00"),
        ("date_time", "45809.395833333", None, "2025-06-01T09:30:00"),
        ("date_time", "2025-06-01 09:30 EST", "America/Panama", "2025-06-01T09:30:00-05:00"),
        ("Date,Time", "13/06/2025,9:30", "europe/oslo", "2025-06-13T09:30:00+02:00"),
        ("Date,Time", "13/01/25,0930", "Europe/Oslo", "2025-01-13T09:30:00+01:00"),
        ("Date,Time", "45809,0.395833333", "UTC+8", "2025-06-01T09:30:00+08:00"),
        ("Date,Time", "2025-06-01,00:14", None, "2025-06-01T00:14:00"),
        ("Date (dd/mm/yyyy),Time (UTC+10)", "01/06/2025,12:05 am", "UTC", "2025-06-01T00:05:00+10:00"),
        ("Survey date,Time deployed,Time zone", "Sun 1 Jun 2025,9h30,+2", None, "2025-06-01T09:30:00+02:00"),
        ("Date (yymmdd),Start time", "250601,9:30 AM", None, "2025-06-01T09:30:00"),
    ],
)
def test_dates_times_and_zones(read, titles, cells, zone, expected):
    assert read(one_row(titles, cells), timezone=zone).entries[0].metadata["date_time"] == expected


@pytest.mark.parametrize(
    ("cells", "answer", "first"),
    [
        (["01/06/2025", "13/06/2025"], None, "2025-06-01"),
        (["01/06/2025", "01/13/2025"], None, "2025-01-06"),
        (["01/06/2025", "n/a"], "date:dmy", "2025-06-01"),
        (["01/06/2025", "13/06/2025", "06/13/2025"], "", ""),
        (["250601"], "date:ymd", "2025-06-01"),
        (["25-06-01"], "date:ymd", "2025-06-01"),
        (["01062025"], "date:mdy", "2025-01-06"),
    ],
)
def test_one_date_settles_its_column_or_it_is_asked(read, cells, answer, first):
    text = "deployment,date\n" + "".join(f"S{row},{cell}\n" for row, cell in enumerate(cells))
    if answer is not None:
        with pytest.raises(SheetQuestionError, match=f"date={answer}"):
            read(text)
    if first:
        assert read(text, columns={"date": answer} if answer else {}).entries[0].metadata["date"] == first


@pytest.mark.parametrize(
    ("cell", "zone", "cause"),
    [
        ("2025-06-01 09:30 CST", None, "'CST' is unknown or has several meanings.*--timezone"),
        ("2025-10-26 02:30", "Europe/Oslo", "the clocks changed"),
        ("June 2025", None, "not a whole date"),
        ("2025-13-01", None, "not a date"),
    ],
)
def test_doubtful_dates_are_refused(read, cell, zone, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read(one_row("date_time", cell), timezone=zone)


def test_a_units_row_and_blanks(read):
    sheet = read(
        "Deployment,Start,Duration,Depth,Date,Bait\nname,(mm:ss),min,m,dd/mm/yyyy,text\n"
        "S01,09:30,60,18.5 m,01/06/2025,none\nS02,N/A,NA,NA,-,n/a\n"
    )
    metadata = {"depth_m": "18.5", "date": "2025-06-01", "bait": "none"}
    assert sheet.entries == [
        SheetEntry("S01", [], {"start": 570, "duration": 3600}, metadata),
        SheetEntry("S02"),
    ]
    assert "Column 'Duration (min)': the window's length, in minutes." in sheet.describe()


@pytest.mark.parametrize(
    ("encoding", "site"),
    [("cp1252", "Récif"), ("cp1252", "Bjørnøya"), ("utf-16", "Île"), ("cp932", "沖縄のサンゴ礁")],
)
def test_excels_encodings(read, encoding, site):
    assert read(one_row("site", site), encoding).entries[0].metadata == {"site": site}


def test_accents_and_digits_have_one_form(read):
    (entry,) = read(one_row("site,depth,lat", "Re\u0301cif,\uff11\uff18\uff0e\uff15,\u221234")).entries
    assert entry.metadata == {"site": "Récif", "depth": "18.5", "lat": "-34"}


def test_a_workbook_reads_as_its_keeper_sees_it(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["deployment", "The name of the drop"])
    for name, rows in {
        "June": [
            [7, "a.mp4", time(0, 2, 30), timedelta(hours=1), date(2025, 6, 1), time(9, 30), 1.125],
            [None, "b.mp4"],
        ],
        "July": [["S02", "c.mp4", "#N/A", "30 min", "13/07/2025"]],
        "Old": [["S02", "d.mp4"]],
    }.items():
        worksheet = workbook.create_sheet(name)
        for row in [["Drops"], [], ["OpCode", "File", "Start", "Soak time", "Date", "Time", "Depth"], *rows]:
            worksheet.append(row)
    workbook["June"].merge_cells("A4:A5")
    workbook["Old"].sheet_state = "hidden"
    workbook.save(tmp_path / "drops.xlsx")
    sheet = read_deployment_sheet(tmp_path / "drops.xlsx", "+08:00")
    metadata = {
        "date": "2025-06-01",
        "time": "09:30",
        "depth": "1.125",
        "date_time": "2025-06-01T09:30:00+08:00",
    }
    assert sheet.entries == [
        SheetEntry("7", ["a.mp4", "b.mp4"], {"start": 150, "duration": 3600}, metadata),
        SheetEntry("S02", ["c.mp4"], {"duration": 1800}, {"date": "2025-07-13"}),
    ]
    assert sheet.notes[:2] == ["Worksheet 'Sheet' was not read.", "Worksheet 'June' was read."]


def test_a_damaged_workbook_is_named(tmp_path):
    (tmp_path / "drops.xlsx").write_text("deployment,file\n")
    with pytest.raises(InputError, match=r"drops\.xlsx: this workbook cannot be opened"):
        read_deployment_sheet(tmp_path / "drops.xlsx")


@needs_data
def test_a_real_field_sheet():
    sheet = read_deployment_sheet(DATA / "stereo" / "2023-03_SwC_stereo-BRUVs_Metadata.csv", "UTC")
    first = sheet.entries[0]
    assert (len(sheet.entries), first.name, first.files, first.right_files, first.times) == (
        32,
        "35",
        [],
        [],
        {},
    )
    assert (first.metadata["date_time"], first.metadata["left_cam"]) == ("2023-03-14T23:36:00+00:00", "27")


@pytest.mark.parametrize("name", ["S{}", "all"])
def test_the_work_grows_in_step_with_the_rows(read, name):
    def calls(rows):
        text = "deployment,file,soak_min,date,note\n" + "".join(
            f"{name.format(row)},{row}.mp4,60,13/06/2025,n{row}\n" for row in range(rows)
        )
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            read(text)
        finally:
            sys.setprofile(None)
        return len(events)

    read(one_row("site", "reef"))  # the imports are not counted
    assert calls(800) < 4.2 * calls(200)
