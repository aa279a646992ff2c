"""Build folders as make-pairs does, from kinds of case that were not used to design the proof.

They are scored with score-pairs. Needs an ffmpeg with libflite.
"""

from scripts.accuracy import make_pairs
from scripts.accuracy.make_pairs import (
    KINDS,
    TAGS,
    Case,
    X,
    derived,
    kind,
    richer,
    text,
    versions,
    waste,
)

KINDS.clear()

versions("one-frame", "null", text("BUY NOW", 30, when="eq(n,97)"))
versions("fade-in", "null", "fade=in:d=0.6")
versions("vignette", "null", "vignette=PI/6")
derived("denoised", "hqdn3d=6:4:9:6", 12, may_go=True)
derived("interpolated", "framerate=50", 14, may_go=True)
derived("upscaled-sharpened", "scale=960:-2:flags=lanczos,unsharp=7:7:0.8", 16, may_go=True)
derived("generous", "null", 8, may_go=True)
derived("faint-watermark", "drawtext=text=PREVIEW:fontsize=60:fontcolor=gray@0.35:x=90:y=100", 12)
derived("squeezed", "scale=360:270,setsar=1", 12)
derived("frozen", "split[a][b];[a][b]freezeframes=first=90:last=110:replace=90", 12)
derived("sound-late", "null", 12, "-af adelay=600:all=1,atrim=0:8")
derived("sound-dropout", "null", 12, "-af \"volume=0:enable='between(t,2,3)'\"", may_go=True)
derived(
    "bleeped", "null", 24, "-af \"aeval='if(between(t,2,2.3),0.2*sin(6283*t),val(ch))':c=same\""
)
richer("3d-flag", "-c:a copy -metadata:s:v stereo_mode=left_right", "-c:a copy")
richer(
    "surround",
    "-af 'pan=5.1|FC=c0|BL=0.5*c0|BR=-0.5*c0' -c:a ac3",
    "-af 'pan=stereo|c0=c0|c1=c0' -c:a aac",
)
waste(
    "ten-bit",
    "-c:v libx265 -preset veryfast -crf 26 -pix_fmt yuv420p10le -x265-params log-level=none -c:a copy",
    ".mkv",
)
waste(
    "full-range",
    f"-vf scale=out_range=pc -color_range pc {X.replace('yuv420p', 'yuvj420p')} -crf 25 -c:a copy",
)
waste("transport-stream", f"{X} -crf 25 -c:a mp2 -b:a 128k", ".ts")


@kind
def waste_untagged(c: Case) -> None:
    """Nothing but the pictures says which is the source."""
    c.original()
    c.encode("b.mp4", crf=25, source="a.mp4")
    c.go = ["b.mp4"]


@kind
def waste_turned_upright(c: Case) -> None:
    """A phone stores its picture sideways with a tag, and an export turns the pixels."""
    c.encode("../sideways.mp4", crf=17)
    c.ff(f"-i ../sideways.mp4 -c copy {TAGS} -metadata:s:v rotate=90 a.mp4")
    c.encode("b.mp4", crf=25, more="-map_metadata -1", source="a.mp4")
    c.best, c.go = "a.mp4", ["b.mp4"]


@kind
def tags_on_the_worse_copy(c: Case) -> None:
    c.encode("a.mp4", crf=17)
    c.encode("b.mp4", crf=24, more=TAGS, source="a.mp4")


@kind
def cut_short_keeper(c: Case) -> None:
    """The better file lacks its end, as a download that stopped does."""
    c.encode("a.mp4", crf=16, more="-movflags +faststart")
    c.encode("b.mp4", crf=26, source="a.mp4")
    with c.path("a.mp4").open("r+b") as file:
        file.truncate(c.path("a.mp4").stat().st_size * 97 // 100)
    c.best, c.go = "b.mp4", ["?a.mp4"]


if __name__ == "__main__":
    make_pairs.main(__doc__)
