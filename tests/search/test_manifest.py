import csv

import numpy as np
import pytest

from colorstrip import ColorstripError
from colorstrip.files.manifest import read_manifest

CLEAN = 'path,id\ncafé.mp4,007\n"ads/a, b.mp4",1E5\n'
SAVED = {
    "clean": CLEAN.encode(),
    "marked": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").replace("/", "\\").encode("cp1252"),
    "old mac lines": CLEAN.replace("\n", "\r").encode(),
    "unicode text": "path\tid\r\ncafé.mp4\t007\r\nads/a, b.mp4\t1E5".encode("utf-16"),
    "semicolons": "sep=;\npath;id\ncafé.mp4;007\nads/a, b.mp4;1E5\n".encode(),
    "untidy": (
        'Films, 2026,,,\n\n,Title, ID ,Path,\n,"two\nlines",007 , ./café.mp4,\n,,,,\n'
        ',x,1E5,"ads/a, b.mp4"\n,again,007,café.mp4\n,no id yet,,new.mp4\nTotal: 2\n'
    ).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "ads").mkdir()
    (tmp_path / "ads" / "a, b.mp4").touch()
    (tmp_path / "films.csv").write_bytes(SAVED[form])
    assert read_manifest(tmp_path / "films.csv") == {
        str(tmp_path / "café.mp4"): "007",
        str(tmp_path / "ads" / "a, b.mp4"): "1E5",
    }


@pytest.mark.parametrize(
    ("encoding", "letters"),
    [("utf-8", "éü©ñ€ß—映画한글фильм🎬½"), ("utf-16", "é映ф🎬"), ("cp1252", "éüñ€ßø")],
)
def test_random_names_and_ids_come_back_whole(tmp_path, encoding, letters):
    rng = np.random.default_rng(0)
    alphabet = list(letters + "abcdefXYZ0123_-()[]&,;'")
    for _ in range(40):
        rows = {
            "a".join(rng.choice(alphabet, rng.integers(1, 7))) + ".mp4": "".join(
                rng.choice(alphabet, 1)
            )
            for _ in range(rng.integers(1, 4))
        }
        (tmp_path / next(iter(rows))).touch()
        with (tmp_path / "m.csv").open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=rng.choice(list(",;\t"))).writerows(
                [("path", "id"), *rows.items()]
            )
        assert read_manifest(tmp_path / "m.csv") == {str(tmp_path / k): v for k, v in rows.items()}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no 'path' and 'id' columns"),
        (b"file,number\na.mp4,1\n", "no 'path' and 'id' columns"),
        (b"PK\x03\x04\x14\x00\x81\x8d\x00", "save it as CSV"),
        (b"path,id\nZ:\\a.mp4,1\n", "none of its paths is there"),
        (b"path,id,id\na.mp4,1,2\n", "more than one"),
        (b"path,id\na.mp4,1\n./a.mp4,2\n", "line 3 gives ./a.mp4 the id '2'"),
        (b"path,id\na, b.mp4,1\n", "line 2 has more cells"),
        (b'path,id\n"a.mp4,1\nb.mp4,2\n', "line 2 opens a quote"),
    ],
)
def test_a_doubtful_manifest_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "films.csv").write_bytes(content)
    with pytest.raises(ColorstripError, match=cause):
        read_manifest(tmp_path / "films.csv")
