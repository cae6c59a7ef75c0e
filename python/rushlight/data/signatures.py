"""The format of a picture file, from its first bytes."""

import re

HEAD_BYTES = 32

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",  # the sizes that its header may have
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "Netpbm": rb"P[1-6]\s+(#|\d+\s+\d+\s)",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "JPEG XL": rb"\0\0\0\x0cJXL |\xff\x0a",
    "AVIF": rb"....ftyp(....)*avi[fs]",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
}


def format_of(head: bytes) -> str | None:
    """None unless those `HEAD_BYTES` start a picture in one of the usual formats."""
    matches = (name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    return next(matches, None)
