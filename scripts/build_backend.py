"""maturin's build backend, except that a Linux wheel gets the manylinux tag that it has earned."""

import platform
from collections.abc import Mapping
from typing import Any

import maturin
from maturin import *  # noqa: F403


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    arguments = maturin.get_maturin_pep517_args(config_settings)
    # Under pip, maturin skips its audit of the library's symbols. The bare option restores it, and the audit then picks
    # the tag. With musl it would also want patchelf, which few have.
    if not arguments and platform.libc_ver()[0] == "glibc":
        arguments = ["--compatibility"]
    return maturin.build_wheel(wheel_directory, {"maturin.build-args": arguments}, metadata_directory)
