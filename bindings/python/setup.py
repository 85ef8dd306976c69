# SPDX-License-Identifier: MIT
"""The extensions. They link with the installed libraries, or with copies that are built here."""

import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
VERSION = re.findall(r'^version = "(.*)"', (HERE / "pyproject.toml").read_text(), re.MULTILINE)[0]
CORE, PROFILE = "libpmuuser", "libpmuuser-profile"


def pkg_config(*words: str) -> "list[str] | None":
    """Give None if pkg-config is missing, or does not know a library."""
    try:
        command = [os.environ.get("PKG_CONFIG", "pkg-config"), "--silence-errors", *words]
        return shlex.split(subprocess.check_output(command, text=True))
    except (OSError, subprocess.CalledProcessError):
        return None


def is_installed(library: str) -> bool:
    return pkg_config(f"--atleast-version={VERSION}", library) is not None


def read_settings() -> dict[str, list[str]]:
    try:
        text = (TOP / "lib/sources.mk").read_text()
    except FileNotFoundError:
        sys.exit(
            f"pmuuser needs libpmuuser {VERSION} and pkg-config, or else its whole repository, "
            "from which to build that library"
        )
    return {name: words.split() for name, words in re.findall(r"(?m)^(\w+) = (.*)", text)}


def sources_under(setting: str) -> set[Path]:
    return set((TOP / SETTINGS[setting][0]).rglob("[!.]*.[cS]"))


class Library(Extension):
    """A copy of a library, in the package. It is shared, since it has state for all extensions."""

    def __init__(self, library: str) -> None:
        super().__init__(f"pmuuser.{library}", [])
        self.library = library


class Binding(Extension):
    def __init__(self, name: str, library: str, *others: str) -> None:
        sources = [f"src/{source}.c" for source in (name, *others)]
        super().__init__(f"pmuuser._{name}", sources, py_limited_api=True)
        self.library = library


class Build(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        # An earlier build here may have been of the other kind, and the libraries come first.
        self.force, self.parallel = True, None

    def get_ext_filename(self, fullname: str) -> str:
        if fullname.endswith((CORE, PROFILE)):
            return os.path.join(*fullname.split(".")) + ".so.0"
        return super().get_ext_filename(fullname)

    def copy_of(self, library: str) -> str:
        return self.get_ext_fullpath(f"pmuuser.{library}")

    def build_extensions(self) -> None:
        for library in CORE, PROFILE:
            Path(self.copy_of(library)).unlink(missing_ok=True)
        super().build_extensions()

    def build_extension(self, extension: "Library | Binding") -> None:
        if isinstance(extension, Library):
            Path(self.build_temp).mkdir(parents=True, exist_ok=True)
            return self.build_core() if extension.library == CORE else self.build_profile()
        if SETTINGS:
            compile_flags = [f"-I{TOP / folder}" for folder in SETTINGS["LIB_INCLUDES"]]
            link_flags = [self.copy_of(extension.library), "-Wl,-rpath,$ORIGIN"]
        else:
            compile_flags = pkg_config("--cflags", extension.library)
            link_flags = pkg_config("--libs", extension.library)
        extension.extra_compile_args = [*compile_flags, "-fno-plt"]
        extension.extra_link_args = link_flags
        return super().build_extension(extension)

    def build_core(self) -> None:
        imports = Path(self.build_temp, "imports.map")
        template = (TOP / "lib/profile/imports.map").read_text()
        imports.write_text(template.replace("@VERSION@", VERSION))
        maps = [f"-Wl,--version-script,{path}" for path in (TOP / "lib/libpmuuser.map", imports)]
        sources = sources_under("LIB_FOLDER") - sources_under("PROFILE_FOLDER")
        self.build_library(CORE, sources, [], [*maps, "-Wl,-z,nodelete"])

    def build_profile(self) -> None:
        compiler = self.compiler.compiler_so
        script = TOP / SETTINGS["PROFILE_HEADER_SCRIPT"][0]
        header = Path(self.build_temp, SETTINGS["PROFILE_HEADER"][0])
        header.write_bytes(subprocess.check_output(["sh", script, *compiler]))

        compile_flags = [
            f"-I{header.parent}",
            *pkg_config("--cflags", *SETTINGS["PROFILE_LIBRARIES"]),
        ]
        link_flags = [self.copy_of(CORE), "-Wl,-rpath,$ORIGIN", *SETTINGS["PROFILE_LINK_FLAGS"]]
        link_flags += [f"-Wl,--version-script,{TOP / 'lib/profile' / PROFILE}.map"]
        link_flags += pkg_config("--libs", *SETTINGS["PROFILE_LIBRARIES"])
        question = f"-print-file-name={SETTINGS['PROFILE_OPTIONAL_ARCHIVE'][0]}"
        archive = subprocess.check_output([*compiler, question], text=True).strip()
        if os.path.isabs(archive):
            link_flags += ["-u", *SETTINGS["PROFILE_OPTIONAL_SYMBOL"], archive]
        self.build_library(PROFILE, sources_under("PROFILE_FOLDER"), compile_flags, link_flags)

    def build_library(
        self, library: str, sources: set[Path], compile_flags: list[str], link_flags: list[str]
    ) -> None:
        flags = [*SETTINGS["LIB_FLAGS"], *compile_flags]
        flags += [f"-I{TOP / folder}" for folder in SETTINGS["LIB_INCLUDES"]]
        flags += [f"-iquote{TOP / folder}" for folder in SETTINGS["LIB_QUOTE_INCLUDES"]]
        flags += [f"-D{name}" for name in SETTINGS["LIB_DEFINES"]]

        # setuptools' own compile() takes no assembly, and one file at a time.
        def compile_one(source: Path) -> str:
            output = Path(self.build_temp, source.relative_to(TOP)).with_suffix(".o")
            output.parent.mkdir(parents=True, exist_ok=True)
            command = [*self.compiler.compiler_so, *flags, "-c", source, "-o", output]
            subprocess.run(command, check=True)
            return str(output)

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            objects = list(pool.map(compile_one, sorted(sources)))
        link_flags = [*link_flags, *SETTINGS["LIB_LINK_FLAGS"]]
        link_flags += [f"-Wl,-soname,{library}.so.0,-z,defs,-z,now"]
        self.compiler.link_shared_object(objects, self.copy_of(library), extra_postargs=link_flags)


# Those of lib/sources.mk, or none if the installed libraries serve.
SETTINGS = {}
if os.environ.get("PMUUSER_BUILD_LIBRARY") == "1" or not is_installed(CORE):
    SETTINGS = read_settings()

extensions = [Library(CORE)] if SETTINGS else []
extensions += [Binding("core", CORE, "region", "harness"), Binding("zones", CORE)]
if SETTINGS and pkg_config("--exists", *SETTINGS["PROFILE_LIBRARIES"]) is not None:
    extensions += [Library(PROFILE), Binding("profile", PROFILE, "sample")]
elif not SETTINGS and is_installed(PROFILE):
    extensions += [Binding("profile", PROFILE, "sample")]

setup(
    ext_modules=extensions,
    cmdclass={"build_ext": Build},
    options={"bdist_wheel": {"py_limited_api": "cp39"}},
)
