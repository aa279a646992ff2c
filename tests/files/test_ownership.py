import pytest

from colorstrip.files.ownership import Ownership


def lay_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return str(folder / names[0])


@pytest.mark.parametrize(
    ("names", "owner"),
    [
        (["Photos Library.photoslibrary/originals/4/4A01.mov"], "library or project"),
        (["Trip.FCPBUNDLE/Day 1/Original Media/clip.mov"], "library or project"),
        (["Reel.someday_library/clip.mov"], "library or project"),
        (["job/Footage/clip.mov", "job/Cut 3.prproj"], "editing project"),
        (["Disc/bdmv/stream/00001.m2ts"], "disc"),
        (["Card/PRIVATE/M4ROOT/CLIP/C0001.MP4"], "camera card"),
        (["Card/DCIM/100CANON/MVI_0001.MOV"], "camera card"),
        (["Film/VTS_01_1.VOB", "Film/VTS_01_0.IFO"], "disc"),
        (["IMG_0412.MOV", "img_0412.heic"], "live photo"),
        (["IMG_0412.MOV", "IMG_0412.JPG"], "live photo"),
    ],
)
def test_what_a_file_belongs_to(tmp_path, names, owner):
    assert owner in Ownership({}).owner(lay_out(tmp_path, *names), 3.0)


@pytest.mark.parametrize(
    "names",
    [["My library/project/film.mp4"], ["film.mp4", "film.jpg"], ["DCIM/Camera/VID_1.mp4"]],
)
def test_a_loose_file_has_no_owner(tmp_path, names):
    assert Ownership({}).owner(lay_out(tmp_path, *names), 600.0) == ""


def test_a_link_owns_its_target_while_it_leads_there(tmp_path):
    film, link = lay_out(tmp_path, "film.mp4"), tmp_path / "shelf.mp4"
    link.symlink_to(film)
    ownership = Ownership({film: [str(link)]})
    assert ownership.owner(film, 60.0) == f"the target of the link {link}"
    link.unlink()
    assert ownership.owner(film, 60.0) == ""


@pytest.mark.parametrize(
    ("first", "second", "stranger"),
    [
        ("GX010042.MP4", "GX020042.MP4", "GX010043.MP4"),
        ("GOPR0042.MP4", "GP010042.MP4", "GOPR0043.MP4"),
        ("Film CD1.avi", "Film cd2.avi", "Other CD2.avi"),
        ("talk.1of2.mkv", "talk.2of2.mkv", "talk.mkv"),
        ("DJI_0007_001.MP4", "DJI_0007_002.MP4", "DJI_0008.MP4"),
        ("VTS_01_1.VOB", "VTS_01_2.VOB", "VTS_02_1.VOB"),
    ],
)
def test_the_parts_of_a_set(tmp_path, first, second, stranger):
    path = lay_out(tmp_path, first, second, stranger)
    assert Ownership({}).other_parts(path) == [str(tmp_path / second)]
    assert Ownership({}).other_parts(str(tmp_path / stranger)) == []
