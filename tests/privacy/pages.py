"""What someone who has the files, and perhaps the key, can read. No SQLite is involved."""

import tempfile
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from support import KEY, copy_home

PAGE, RESERVED, IV, SALT = 4096, 80, 16, 16
LOG_HEADER, FRAME_HEADER = 32, 24


def files(folder):
    """By relative path."""
    with tempfile.TemporaryDirectory() as copy:
        copy_home(folder, copy)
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
