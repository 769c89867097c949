"""The videos that the file benchmarks run on, made once with FFmpeg from the data sets' real footage."""

import shlex
import shutil
import subprocess
from pathlib import Path

from streamer.files import cache_folder, replacing
from tools.data import DATA

FOLDER = cache_folder("bench")
H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none"
HLG = "-vf zscale=tin=bt709:pin=bt709:min=bt709:t=arib-std-b67:p=bt2020:m=bt2020nc:npl=203,format=yuv420p10le"
# Name: seconds, and how the edited video is encoded again.
CODECS = {
    "hevc-720p.mp4": (60, f"{X265} -b:v 1500k -g 60 -c:a copy"),
    "hevc-long-gop.mp4": (60, f"{X265}:keyint=300:scenecut=0 -b:v 1500k -c:a copy"),
    "vp9-720p.webm": (60, "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -b:v 1500k -g 120 -c:a libopus"),
    "mjpeg-720p.avi": (60, "-c:v mjpeg -q:v 5 -c:a pcm_s16le"),
    "h264-4k.mp4": (20, "-vf scale=3840:2160 -c:v libx264 -preset superfast -b:v 16M -g 60 -c:a copy"),
    "h264-60fps.mp4": (60, f"-vf framerate=60 {H264} -b:v 4M -g 120 -c:a copy"),
    "h264-320x240.mp4": (60, f"-vf scale=320:240 {H264} -c:a copy"),
    "hevc-hlg-720p.mov": (60, f"{HLG} {X265} -b:v 2M -c:a copy"),
    "sound-only.m4a": (60, "-vn -c:a copy"),
}


def make(name: str, options: str) -> Path:
    path = FOLDER / name
    if not path.exists():
        with replacing(path) as partial:
            subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *shlex.split(options), partial], check=True)
    return path


def quoted(path: Path) -> str:
    return shlex.quote(str(path))


def edited() -> Path:
    """A minute of 720p: six everyday clips, one after another."""
    clips = sorted(DATA.glob("everyday/*/*.mp4"))[4::15][:7]
    fitted = "".join(f"[{n}:v]scale=1280:720,setsar=1,fps=30[v{n}];" for n in range(len(clips)))
    joined = "".join(f"[v{n}][{n}:a]" for n in range(len(clips))) + f"concat={len(clips)}:1:1"
    inputs = " ".join(f"-i {quoted(clip)}" for clip in clips)
    return make("edited.mp4", f"{inputs} -filter_complex {fitted}{joined} -t 60 {H264} -b:v 2500k -g 60 -ar 48000")


def lasting(minutes: int) -> Path:
    return make(f"edited-{minutes}min.mp4", f"-stream_loop {minutes - 1} -i {quoted(edited())} -c copy")


def encoded(name: str) -> Path:
    seconds, options = CODECS[name]
    return make(name, f"-i {quoted(edited())} -t {seconds} {options}")


def short_clip(seconds: int = 5) -> Path:
    return make(f"edited-{seconds}s.mp4", f"-i {quoted(edited())} -t {seconds} -c copy")


def traffic() -> Path:
    """Half a minute of a motorway, as a 1080p camera would record it."""
    looped = f"-stream_loop 1 -i {quoted(DATA / 'clips/traffic-720p.mp4')}"
    return make("traffic.mp4", f"{looped} -t 30 -an -vf scale=1920:1080 {H264} -b:v 4M -g 50 -bf 0")


def quiet_camera(noise: int) -> Path:
    """Twenty minutes of an empty room at 1080p, with sensor noise and hum. People come in twice, for 30 s each."""
    room = quoted(DATA / "clips/people-one-by-one.mp4")
    hum = "-f lavfi -i aevalsrc=0.002*sin(314*t)+0.002*(random(0)-0.5):s=16000"
    camera = f"scale=1920:1080,fps=25,noise=alls={noise}:allf=t -t 30 {H264} -crf 26 -g 50 -bf 0 -c:a aac"
    empty = make(f"room-empty-{noise}.mp4", f"-t 0.1 -i {room} {hum} -vf loop=-1:1,setpts=N/10/TB,{camera}")
    busy = make(f"room-busy-{noise}.mp4", f"-t 30 -i {room} {hum} -vf {camera}")
    playlist = FOLDER / "room.txt"
    playlist.write_text("".join(f"file {busy.name if n in (12, 30) else empty.name}\n" for n in range(40)))
    return make(f"room-{noise}.mp4", f"-f concat -i {quoted(playlist)} -c copy")


def copies(name: str, pattern: str, count: int) -> Path:
    """A folder of the first `count` files in the data sets that match `pattern`."""
    folder = FOLDER / name
    if not folder.exists():
        folder.mkdir(parents=True)
        for number, path in enumerate(sorted(DATA.glob(pattern))[:count]):
            shutil.copy(path, folder / f"{number:04}{path.suffix}")
    return folder
