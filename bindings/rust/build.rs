// SPDX-License-Identifier: MIT
//! Link the installed libpmuuser, or else build it from the tree that this crate is in.
//!
//! Everything is linked statically, since a crate cannot give its dependents a run path.
//! The profiler is installed only as a shared library, so its feature always builds both.

use std::collections::HashMap;
use std::error::Error;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs, thread};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn variable(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

fn target() -> String {
    env::var("TARGET").unwrap_or_default()
}

fn is_cross() -> bool {
    target() != env::var("HOST").unwrap_or_default()
}

/// A setting such as CC, under each of the names that the crate `cc` has taught people.
fn setting(name: &str) -> Option<String> {
    variable(&format!("{name}_{}", target().replace('-', "_")))
        .or_else(|| variable(&format!("TARGET_{name}")))
        .or_else(|| variable(name))
}

/// The command's output, or an error with what it said.
fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program} failed:\n{said}").into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// In a cross build, pkg-config would describe the host unless it has been told where to look.
fn pkg_config(arguments: &[&str]) -> Option<String> {
    let told = ["PATH", "LIBDIR", "SYSROOT_DIR"].map(|end| variable(&format!("PKG_CONFIG_{end}")));
    if is_cross() && told.iter().all(Option::is_none) {
        return None;
    }
    run(Command::new("pkg-config").args(arguments)).ok()
}

/// The directory of a static library that is at least as new as this crate.
fn installed() -> Option<PathBuf> {
    let wanted = concat!("libpmuuser >= ", env!("CARGO_PKG_VERSION"));
    let folder = PathBuf::from(pkg_config(&["--variable=libdir", wanted])?.replace('\\', ""));
    folder.join("libpmuuser.a").exists().then_some(folder)
}

fn compiler() -> Vec<String> {
    let compiler = setting("CC").unwrap_or_else(|| match env::var("RUSTC_LINKER") {
        _ if !is_cross() => "cc".into(),
        Ok(linker) => linker,
        Err(_) => target().replace("-unknown", "") + "-gcc",
    });
    let flags = setting("CFLAGS").unwrap_or_default();
    words(&format!("{compiler} -O2 {flags}"))
}

/// The C libraries' source, as `lib/sources.mk` describes it.
struct Tree {
    top: PathBuf,
    lists: HashMap<String, Vec<String>>,
    compiler: Vec<String>,
    out: PathBuf,
}

impl Tree {
    fn open() -> Result<Self> {
        let top = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
        let text = fs::read_to_string(top.join("lib/sources.mk")).map_err(|error| {
            format!(
                "this copy of the crate lacks the library's source ({error}); take the crate \
                 from its git repository, or install libpmuuser-dev and pkg-config"
            )
        })?;
        let lists = text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once('='))
            .map(|(name, list)| (name.trim().to_owned(), words(list)));
        Ok(Self {
            top,
            lists: lists.collect(),
            compiler: compiler(),
            out: env::var("OUT_DIR")?.into(),
        })
    }

    fn prefixed(&self, prefix: &'static str, list: &str) -> impl Iterator<Item = String> + '_ {
        let words = self.lists[list].iter();
        words.map(move |word| format!("{prefix}{word}"))
    }

    fn path(&self, list: &str) -> PathBuf {
        self.top.join(&self.lists[list][0])
    }

    fn cc(&self) -> Command {
        let mut command = Command::new(&self.compiler[0]);
        command.args(&self.compiler[1..]).current_dir(&self.top);
        command
    }

    /// One of the binutils that go with the compiler.
    fn tool(&self, name: &str) -> Result<Command> {
        let path = match setting(&name.to_uppercase()) {
            Some(path) => path,
            None => run(self.cc().arg(format!("-print-prog-name={name}")))?,
        };
        Ok(Command::new(path))
    }

    fn compile_one(&self, source: &Path, flags: &[String]) -> Result<PathBuf> {
        let source = source.strip_prefix(&self.top)?;
        let name = source.to_string_lossy().replace('/', "-");
        let object = self.out.join(name + ".o");
        run(self
            .cc()
            .args(&self.lists["LIB_FLAGS"])
            .args(self.prefixed("-D", "LIB_DEFINES"))
            .args(self.prefixed("-I", "LIB_INCLUDES"))
            .args(self.prefixed("-iquote", "LIB_QUOTE_INCLUDES"))
            .args(flags)
            .args([Path::new("-c"), source, Path::new("-o"), &object]))?;
        Ok(object)
    }

    fn compile(&self, sources: &[PathBuf], flags: &[String]) -> Result<Vec<PathBuf>> {
        let jobs: usize = env::var("NUM_JOBS")?.parse()?;
        let compile_some = |some: &[PathBuf]| -> Result<Vec<PathBuf>> {
            let objects = some.iter().map(|source| self.compile_one(source, flags));
            objects.collect()
        };
        thread::scope(|scope| {
            let workers: Vec<_> = sources
                .chunks(sources.len() / jobs + 1)
                .map(|some| scope.spawn(move || compile_some(some)))
                .collect();
            let mut objects = Vec::new();
            for worker in workers {
                objects.extend(worker.join().expect("a worker panicked")?);
            }
            Ok(objects)
        })
    }

    /// The profiler as one object. Its inner names have no prefix, so they are made local.
    fn profiler(&self, sources: &[PathBuf]) -> Result<PathBuf> {
        let names = self.lists["PROFILE_LIBRARIES"].join(" ");
        let guess = || format!(" {names}").replace(" lib", " -l");
        let libraries = pkg_config(&["--libs", &names]).unwrap_or_else(guess);
        let mut flags = words(&pkg_config(&["--cflags", &names]).unwrap_or_default());
        flags.push(format!("-I{}", self.out.display()));

        let header = run(Command::new("sh")
            .arg(self.path("PROFILE_HEADER_SCRIPT"))
            .args(&self.compiler))?;
        fs::write(self.out.join(&self.lists["PROFILE_HEADER"][0]), header)?;
        let objects = self.compile(sources, &flags).map_err(|error| {
            let packages = self.lists["PROFILE_PACKAGES"].join(" ");
            format!(
                "{error}\nThe feature 'profile' needs {names}. \
                 On Debian or Ubuntu: sudo apt install {packages}"
            )
        })?;

        let whole = self.out.join("profiler.o");
        let mut link = self.cc();
        link.args(["-r", "-nostdlib", "-o"])
            .arg(&whole)
            .args(objects);
        let query = self.prefixed("-print-file-name=", "PROFILE_OPTIONAL_ARCHIVE");
        let demangler = run(self.cc().args(query))?;
        if Path::new(&demangler).is_absolute() {
            link.args(self.prefixed("-u", "PROFILE_OPTIONAL_SYMBOL"))
                .arg(demangler);
        } else {
            println!(
                "cargo:warning=profiles will show Rust's names mangled: install libiberty-dev"
            );
        }
        run(&mut link)?;
        run(self
            .tool("objcopy")?
            .args(["--wildcard", "--keep-global-symbol=pmuuser_profile_*"])
            .arg(&whole))?;

        for flag in words(&libraries)
            .iter()
            .chain(&self.lists["PROFILE_LINK_FLAGS"])
        {
            self.link_with(flag)?;
        }
        Ok(whole)
    }

    fn link_with(&self, flag: &str) -> Result<()> {
        // Before 1.67 Rust cannot link a file by its whole name, so that gets a name which it can.
        if let Some(file) = flag.strip_prefix("-l:") {
            let path = run(self.cc().arg(format!("-print-file-name={file}")))?;
            let path = fs::canonicalize(path).map_err(|_| format!("cannot find {file}"))?;
            let alias = self.out.join(format!("libpmuuser-{file}.so"));
            let _ = fs::remove_file(&alias);
            symlink(path, alias)?;
            println!("cargo:rustc-link-lib=pmuuser-{file}");
        } else if flag.starts_with("-l") || flag.starts_with("-L") {
            println!("cargo:rustc-flags={flag}");
        }
        Ok(())
    }

    fn build(&self, with_profiler: bool) -> Result<()> {
        let mut sources = Vec::new();
        find_sources(&self.path("LIB_FOLDER"), &mut sources)?;
        sources.sort();
        let (profiler, library): (Vec<_>, Vec<_>) = sources
            .into_iter()
            .partition(|source| source.starts_with(self.path("PROFILE_FOLDER")));

        let mut objects = Vec::new();
        if with_profiler {
            objects.push(self.profiler(&profiler)?);
        }
        objects.extend(self.compile(&library, &[])?);
        let archive = self.out.join("libpmuuser.a");
        if archive.exists() {
            fs::remove_file(&archive)?;
        }
        run(self.tool("ar")?.arg("rcs").arg(archive).args(objects))?;

        for folder in self.lists["LIB_FOLDER"]
            .iter()
            .chain(&self.lists["LIB_INCLUDES"])
        {
            println!("cargo:rerun-if-changed={}", self.top.join(folder).display());
        }
        Ok(())
    }
}

fn find_sources(folder: &Path, sources: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_sources(&path, sources)?;
        } else if path
            .extension()
            .map_or(false, |end| end == "c" || end == "S")
        {
            sources.push(path);
        }
    }
    Ok(())
}

/// Returns the directory of the archive.
fn find_or_build() -> Result<PathBuf> {
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Err(format!("the library is for Linux, and not for {}", target()).into());
    }
    let with_profiler = env::var_os("CARGO_FEATURE_PROFILE").is_some();
    if let Some(folder) = installed().filter(|_| !with_profiler) {
        println!("cargo:rerun-if-changed={}/libpmuuser.a", folder.display());
        return Ok(folder);
    }
    let tree = Tree::open()?;
    tree.build(with_profiler)?;
    Ok(tree.out)
}

fn main() {
    match find_or_build() {
        Ok(folder) => {
            println!("cargo:rustc-link-search=native={}", folder.display());
            println!("cargo:rustc-link-lib=static=pmuuser");
        }
        Err(error) => {
            eprintln!("cannot build libpmuuser: {error}");
            process::exit(1);
        }
    }
}
