import datetime
import hashlib
import json
import random

import pytest

HEADER = "series,index,value\n"
ROWS = [("a", i, 1200.5 if i < 20 else 1500.625) for i in range(40)]
CHANGE = {"series": "a", "index": 20, "change": 0.25, "before": 1200.5, "after": 1500.625}


def lines(form, rows=ROWS):
    return "".join(form.format(*row) + "\n" for row in rows)


def day(index):
    return datetime.date(2024, 12, 20) + datetime.timedelta(days=index)


CLEAN = HEADER + lines("{},{},{}")
GERMAN = str.maketrans(",.", ".,")


@pytest.fixture
def detect(passwatch, tmp_path):
    def run(text):
        (tmp_path / "history.csv").write_bytes(text.encode())
        return json.loads(passwatch("detect", "--json", "history.csv").stdout)

    return run


SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "declared separator": "sep=:\n" + CLEAN.replace(",", ":"),
    "titles and gaps": '"Nightly, results\n\n,,\n' + CLEAN.replace("\n", "\n,,\n\n") + "# end\n",
    "other header": " Value ,note,INDEX,Series\n" + lines("{2},x,{1},{0}"),
    "thousands": HEADER + lines('{},{},"{:,}"'),
    "german": "series;index;value\n" + lines("{};{};{:,}").translate(GERMAN),
    "french": "series;index;value\n" + lines("{};{};{:,}").replace(",", "\u202f").replace(".", ","),
    "joined files": CLEAN + CLEAN,
    "newest first": HEADER + lines("{},{},{}", ROWS[::-1]),
    "absent values": CLEAN + "".join(f"a,{i},{'#N/A' * (i % 2)}\n" for i in range(40, 80)),
    "wild repeat": CLEAN + lines("{},{},{}") + lines("{},{},9e9"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_saved_reads_like_a_clean_one(detect, name):
    assert detect(SAVED[name]) == [CHANGE]


@pytest.mark.parametrize(
    "label",
    [
        lambda i: f"r{90 + i}",
        lambda i: f"1.{i}",
        lambda i: i / 4,
        lambda i: day(i).isoformat(),
        lambda i: day(i).strftime("%d.%m.%Y"),
        lambda i: day(i).strftime("%m/%d/%y"),
    ],
)
def test_indexes_sort_by_their_value(detect, label):
    rows = [(series, label(i), value) for series, i, value in ROWS]
    random.Random(1).shuffle(rows)
    assert detect(HEADER + lines("{},{},{}", rows)) == [CHANGE | {"index": label(20)}]


def test_hashes_follow_the_rows_and_series_are_never_mixed(detect):
    hashes = [hashlib.sha1(bytes([i])).hexdigest() for i in range(40)]
    text = "revision,model,pass,metric,value\n" + "".join(
        f"{hashes[i]},m,,cycles,7\n{hashes[i]},m,gvn,cycles,{value}\n" for _, i, value in ROWS
    )
    assert detect(text) == [CHANGE | {"series": "m | gvn | cycles", "index": hashes[20]}]


def test_a_change_from_zero_has_no_fraction(detect):
    text = HEADER + "".join(f"a,{i},{0 if i < 20 else 4}\n" for i in range(40))
    assert detect(text) == [CHANGE | {"change": None, "before": 0, "after": 4}]


def test_the_table_has_the_worst_first(passwatch, tmp_path):
    levels = {"faster": 50, "flat": 100, "slower": 110, "slowest\x1b": 200}
    rows = [(name, i, 100 if i < 20 else to) for name, to in levels.items() for i in range(40)]
    (tmp_path / "history.csv").write_text(HEADER + lines("{},{},{}", rows))
    table = passwatch("detect", "history.csv").stdout
    assert [line.split() for line in table.splitlines()] == [
        ["change", "series", "index", "before", "after"],
        ["+100.0%", "slowest", "20", "100", "200"],
        ["+10.0%", "slower", "20", "100", "110"],
        ["-50.0%", "faster", "20", "100", "50"],
    ]


@pytest.mark.parametrize("noise", [0, 0.0003, 0.003])
@pytest.mark.parametrize("slope", [0.001, 0.005, -0.001])
def test_a_smooth_ramp_shows_as_steps(detect, noise, slope):
    dice = random.Random(1)
    rows = [("a", i, 1000 * (1 + slope) ** i * dice.gauss(1, noise)) for i in range(300)]
    changes = detect(HEADER + lines("{},{},{}", rows))
    assert all(change["change"] * slope > 0 for change in changes)
    # The end of the ramp is too short to count yet.
    assert sum(change["change"] for change in changes) / slope > 235


def test_no_change_is_an_answer(detect, passwatch):
    assert detect(HEADER + "a,1,5\n") == []
    assert passwatch("detect", "history.csv").stdout == "No change in 1 series.\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,when,time\na,1,2\n", "expected the columns series, index and value"),
        ("series,index,value,Value\n", "line 1: two columns are named value"),
        (HEADER, "no row holds a value"),
        (HEADER + "a,1,2\r\n\r\na,2,12 ms\n", 'line 4: the value "12 ms" is not a number'),
        (HEADER + '"a\nb",1,2\na,2,1e999\n', 'line 4: the value "1e999" is not a number'),
        (HEADER + 'a,1,"1,234"\n', "write 1.2340 or 1234"),
        ("series;index;value\na;1;1.234\n", 'line 2: the value "1.234" has a decimal mark or'),
        (HEADER + "a,1,2,5\n", "line 2: 4 cells under a header of 3"),
        (HEADER + "a;1;2\n", "line 2: one cell"),
        (HEADER + 'a,1,2\n"a,2,3\na,3,4\n', "line 3: a quote is never closed"),
        (HEADER + "total,,2\n", "line 2: a value has no index"),
        (HEADER + ",1,2\n", "line 2: a value has no series"),
        ("revision,model,value\n,a,1\n", "line 2: a value has no revision"),
        (HEADER + "a,01/02/2024,1\na,02/01/2024,1\n", "may start with the day or the month"),
        (HEADER + "a,fe,1\na,ab,1\nb,ab,1\nb,fe,1\n", "the series disagree"),
        (HEADER + "\xe9,1,2\n", "line 2: not UTF-8"),
    ],
)
def test_a_bad_file_names_the_cause(passwatch, tmp_path, text, message):
    (tmp_path / "history.csv").write_bytes(text.encode("latin-1"))
    done = passwatch("detect", "history.csv", status=2)
    assert done.stderr.startswith("passwatch: history.csv: ")
    assert message in done.stderr
    assert not done.stdout


def test_a_missing_or_huge_file_is_refused(passwatch, tmp_path):
    assert "No such file" in passwatch("detect", "huge.csv", status=2).stderr
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate((256 << 20) + 1)
    assert "limit of 256 MiB" in passwatch("detect", "huge.csv", status=2).stderr
