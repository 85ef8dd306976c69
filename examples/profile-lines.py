# SPDX-License-Identifier: MIT
"""Sample this process, and print each stack with its functions, files and lines."""

from pmuuser.profile import Profile

with Profile() as profile:
    sorted(range(100_000), key=str)
    profile.disable()
    for sample in profile:
        for frame in sample.stack:
            file, line = profile.source(frame) or ("?", 0)
            place = f"{frame.function or '?'}+{frame.offset:#x} in {frame.object}"
            print(f"{frame.address:8x}  {place}, at {file}:{line}")
        print()
