"""Which files are footage that can be read, which are footage that cannot, and which are something else."""

from pathlib import Path
from typing import BinaryIO

import av
from PIL import Image


def _endings(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


VIDEO_ENDINGS = _endings(
    "264 265 360 3g2 3gp apng asf avi dav dv flv gif h264 h265 hevc insv m2t m2ts m2v m4v mjpeg mjpg mkv mod "
    "mov mp4 mpeg mpg mts mxf ogg ogv tod ts vob webm wmv y4m"
)
HEIF_ENDINGS = _endings("heic heif hif")
IMAGE_ENDINGS = HEIF_ENDINGS | _endings("avif bmp insp jfif jp2 jpe jpeg jpg mpo pgm png ppm tif tiff webp")
RAW_ENDINGS = _endings("3fr arw cr2 cr3 crw dng gpr iiq nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f")

_UNSUPPORTED = {
    RAW_ENDINGS: "camera raw pictures cannot be read. Export it as JPEG or TIFF",
    _endings("exr hdr jxl jxr"): "pictures of this kind cannot be read. Export it as JPEG or TIFF",
    _endings("ari braw cine crm mlv nev r3d seq"): "raw video cannot be read. Export it as MP4",
    _endings("aris ddf"): "sonar recordings cannot be read. Export it as MP4",
}
_COPY_ENDINGS = _endings("bak crdownload download part partial tmp")
_SIDE_ENDINGS = _endings(
    "lrf lrv thm "  # the small copies that cameras save beside a recording
    "aac aae bdm cpi flac gpx m3u m3u8 m4a mp3 mpl srt vtt wav xmp "
    "cfg csv db htm html ini json log md py r sqlite toml tsv txt xml yaml yml "
    "doc docx eps ico odp ods odt pdf ppt pptx psd rtf svg xls xlsm xlsx "
    "ckpt npy npz onnx pt pth safetensors"
)
_VIDEO_FORMATS = (
    "asf,avi,dhav,dv,flv,h264,hevc,ifv,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mpjpeg,mxf,nut,ogg,rm"
)
"""FFmpeg would also take text for a video, and follow a playlist to other files."""
LARGE_BYTES = 50_000_000
"""An unknown file of this size among footage is probably footage too."""


def is_side_file(path: Path) -> bool:
    """Whether its ending is that of a camera's side file, a sound recording, a sheet or a document."""
    return path.suffix.lower() in _SIDE_ENDINGS


def holds_video(path: Path) -> bool:
    """Whether a file whose ending is unknown is a video by its content."""
    return not any(
        path.suffix.lower() in endings for endings in (*_UNSUPPORTED, _COPY_ENDINGS)
    ) and _probe_video(path)


def unsupported_cause(path: Path) -> str | None:
    """Why a file that is not read as footage should be reported, if it looks like footage all the same."""
    ending = path.suffix.lower()
    for endings, cause in _UNSUPPORTED.items():
        if ending in endings:
            return cause
    if ending in _COPY_ENDINGS and (
        path.with_suffix("").suffix.lower() in VIDEO_ENDINGS or _probe_video(path)
    ):
        return "its ending marks a backup or an unfinished copy. Rename it to have it read"
    try:
        with path.open("rb") as file:
            if kind := _probe_image(file):
                return f"it is a {kind} picture with an ending that is not read. Save it as .jpg or .png"
        large = path.stat().st_size >= LARGE_BYTES
    except OSError as error:
        return f"it cannot be opened ({error.strerror})"
    return "it is large enough to be footage, but is no video or picture that can be read" if large else None


def _probe_video(path: Path) -> bool:
    options = {"protocol_whitelist": "file", "format_whitelist": _VIDEO_FORMATS}
    try:
        with av.open(f"file:{path}", options=options) as container:
            return any(stream.cctx and stream.cctx.width for stream in video_tracks(container))
    except (OSError, av.FFmpegError):
        return False


def _probe_image(file: BinaryIO) -> str | None:
    try:
        return Image.open(file, formats=("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP")).format
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def video_tracks(container: av.container.InputContainer) -> list[av.VideoStream]:
    """Its video streams, apart from cover pictures."""
    cover = av.stream.Disposition.attached_pic
    return [stream for stream in container.streams.video if not stream.disposition & cover]
