# SPDX-License-Identifier: MIT
"""The extensions, which link with the installed libraries."""

import shlex
import subprocess
import sys

from setuptools import Extension, setup


def extension(name: str, library: str, *others: str) -> Extension:
    """Raise CalledProcessError if pkg-config does not know the library."""

    def flags(option: str) -> list[str]:
        return shlex.split(subprocess.check_output(["pkg-config", option, library], text=True))

    return Extension(
        f"pmuuser._{name}",
        [f"src/{source}.c" for source in (name, *others)],
        depends=["src/common.h", "src/core.h"],
        extra_compile_args=[*flags("--cflags"), "-fno-plt"],
        extra_link_args=flags("--libs"),
        py_limited_api=True,
    )


try:
    extensions = [extension("core", "libpmuuser", "region"), extension("zones", "libpmuuser")]
except (OSError, subprocess.CalledProcessError):
    sys.exit("pmuuser needs pkg-config and libpmuuser: install libpmuuser-dev, or 'make install'")
try:
    extensions.append(extension("profile", "libpmuuser-profile"))
except subprocess.CalledProcessError:
    print("Leaving out pmuuser.profile, which needs libpmuuser-profile.", file=sys.stderr)

setup(ext_modules=extensions, options={"bdist_wheel": {"py_limited_api": "cp39"}})
