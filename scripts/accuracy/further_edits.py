"""Build a yardstick library from edits that the usual one lacks.

It is scored like any other. Needs ffmpeg and ffprobe on PATH.
"""

import random
from functools import partial

from scripts.accuracy.make_library import (
    FIT,
    X264,
    Edit,
    Film,
    Job,
    build,
    excerpt,
    grade,
    main,
    overlay,
    whole,
)

CARD = "color={colour}:s=640x360:r=25:d=3,drawtext=text='{text}':fontsize=40:x=90:y=150,setsar=1"


def filtered(name: str, *graphs: str, codec: str = X264, suffix: str = ".mp4") -> Edit:
    return lambda film, r: whole(name, film, r.choice(graphs), codec, suffix)


def fast(film: Film, r: random.Random) -> Job:
    rate = r.choice([0.5, 1.5, 2.0])
    span = (film.name, 0.0, film.seconds, 0.0, film.seconds / rate)
    return Job("fast", [film.path], f"setpts=PTS/{rate},fps=30", [span])


def fades(film: Film, _: random.Random) -> Job:
    return whole("fades", film, f"fade=in:d=1,fade=out:st={film.seconds - 1.5}:d=1.5")


def end_card(film: Film, r: random.Random) -> Job:
    card = CARD.format(colour=r.choice(["white", "teal", "gold"]), text=f"Call {r.random():.6f}")
    return whole("end-card", film, f"{card}[c];[0:v]{FIT}[f];[f][c]concat")


def paused(film: Film, r: random.Random) -> Job:
    """One frame is held for two seconds."""
    at = round(film.seconds * r.uniform(0.3, 0.7) * 25) / 25
    graph = f"fps=25,loop=loop=50:size=1:start={round(at * 25)},setpts=N/25/TB"
    spans = [(film.name, 0.0, at, 0.0, at), (film.name, at, film.seconds, at + 2, film.seconds + 2)]
    return Job("paused", [film.path], graph, spans)


def mirrored_repost(film: Film, r: random.Random) -> Job:
    then = f"hflip,crop=iw*0.9:ih*0.9,{grade(r)},{overlay(r)}"
    return excerpt("mirrored-repost", film, film.seconds * 0.1, film.seconds, then)


EDITS: dict[str, Edit] = {
    "grain": filtered("grain", "noise=alls=25:allf=t"),
    "blur": filtered("blur", "gblur=sigma=3"),
    "sharpen": filtered("sharpen", "unsharp=7:7:2.5"),
    "vignette": filtered("vignette", "vignette=PI/4"),
    "sepia": filtered(
        "sepia", "colorchannelmixer=.39:.77:.19:0:.35:.69:.17:0:.27:.53:.13", "curves=vintage"
    ),
    "levels": filtered("levels", "eq=brightness=0.2:contrast=1.4", "eq=gamma=0.55", "histeq"),
    "stretch": filtered("stretch", "scale=iw*0.7:ih,setsar=1", "scale=iw:ih*0.7,setsar=1"),
    "border": filtered("border", "pad=iw*1.15:ih*1.2:-1:-1:white", "pad=iw+40:ih+40:-1:-1:red"),
    "caption": filtered(
        "caption",
        "pad=iw:ih*1.3:0:oh-ih:white,drawtext=text='When it is Monday':fontsize=h/10:x=20:y=20",
    ),
    "watermark": filtered(
        "watermark",
        "drawtext=text='PREVIEW':fontsize=w/6:fontcolor=white@0.45:x=(w-tw)/2:y=(h-th)/2",
    ),
    "ticker": filtered(
        "ticker",
        "drawbox=y=ih*0.84:h=ih*0.16:c=navy:t=fill,drawtext=text='Markets close higher after a "
        "long day':fontsize=h/10:fontcolor=white:x=w-mod(t*120\\,w+tw):y=h*0.87",
    ),
    "timecode": filtered(
        "timecode",
        "drawtext=text='%{pts\\:hms}':fontsize=h/10:fontcolor=white:box=1:boxcolor=black"
        ":x=(w-tw)/2:y=h*0.08",
    ),
    "thumbnail": filtered("thumbnail", "scale=160:-2,fps=12", codec="-c:v libx264 -crf 32"),
    "slow-frames": filtered("slow-frames", "fps=5", "fps=8", "framerate=fps=50"),
    "broadcast": filtered(
        "broadcast",
        "scale=720:576,fps=50,interlace",
        codec="-c:v mpeg2video -b:v 1500k -flags +ilme+ildct",
        suffix=".ts",
    ),
    "upside-down": filtered("upside-down", "vflip", "hflip,vflip"),
    "fast": fast,
    "fades": fades,
    "end-card": end_card,
    "paused": paused,
    "mirrored-repost": mirrored_repost,
    "hard-portrait": filtered("hard-portrait", "crop='min(iw,ih*9/16)':ih"),
    "hard-filmed": filtered(
        "hard-filmed",
        "perspective=W*0.05:H*0.03:W*0.97:H*0.08:W*0.02:H*0.95:W*0.94:H*0.9,"
        "eq=contrast=1.2,gblur=sigma=1,noise=alls=10:allf=t",
    ),
    "hard-shake": filtered("hard-shake", "crop=iw*0.9:ih*0.9:(iw-ow)*(0.5+0.2*sin(t*3)):(ih-oh)/2"),
    "hard-corner": filtered("hard-corner", "scale=iw/2:-2,pad=iw*2:ih*2:iw*0.9:ih*0.1:gray"),
}


if __name__ == "__main__":
    main(partial(build, edits=EDITS), __doc__)
