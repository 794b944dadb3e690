"""What someone who has the files, and perhaps the key, can read. No SQLite is involved."""

import subprocess
import sys
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from support import KEY

PAGE, RESERVED, IV, SALT = 4096, 80, 16, 16
LOG_HEADER, FRAME_HEADER = 32, 24
_COPY = "import shutil, sys; shutil.copytree(*sys.argv[1:], dirs_exist_ok=True)"


def files(folder):
    """By relative path. Another process copies them, since closing a store's file here would drop its locks."""
    with tempfile.TemporaryDirectory() as copy:
        subprocess.run([sys.executable, "-S", "-c", _COPY, folder, copy], check=True)
        return {str(path.relative_to(copy)): path.read_bytes() for path in Path(copy).rglob("*") if path.is_file()}


def decrypted(folder):
    """Every page of every database and every frame of every log, in use or not, and the other files as they are."""
    return b"\n".join(_plain(name, data) for name, data in files(folder).items())


def _plain(name, data):
    if name.endswith(".sqlite"):
        pages = [(start // PAGE + 1, data[start : start + PAGE]) for start in range(0, len(data), PAGE)]
    elif name.endswith(".sqlite-wal"):
        size = FRAME_HEADER + PAGE
        frames = [data[start : start + size] for start in range(LOG_HEADER, len(data), size)]
        pages = [(int.from_bytes(frame[:4]), frame[FRAME_HEADER:]) for frame in frames]
        # The log has zeros after its end, and they stop in the middle of a frame.
        pages = [(number, page.ljust(PAGE, b"\0")) for number, page in pages]
    else:
        return data
    plain = b"".join(_decrypt(number, page) for number, page in pages)
    # SQLite's header follows the salt, and gives both sizes.
    assert name.endswith("-wal") or (int.from_bytes(plain[:2]), plain[4]) == (PAGE, RESERVED), (
        f"{name} was not decrypted"
    )
    return plain


def _decrypt(number, page):
    end = PAGE - RESERVED
    decryptor = Cipher(algorithms.AES(KEY), modes.CBC(page[end : end + IV])).decryptor()
    return decryptor.update(page[SALT if number == 1 else 0 : end]) + decryptor.finalize()
