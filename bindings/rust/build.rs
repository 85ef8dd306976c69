// SPDX-License-Identifier: MIT
//! Link the static library, since a crate cannot give its dependents a run path.

use std::process::Command;

fn main() {
    let found = Command::new("pkg-config")
        .args(["--variable=libdir", "libpmuuser"])
        .output()
        .ok()
        .filter(|output| output.status.success())
        .expect(
            "pmuuser needs pkg-config and libpmuuser: install libpmuuser-dev, or 'make install'",
        );
    let dir = String::from_utf8_lossy(&found.stdout)
        .trim()
        .replace('\\', "");

    println!("cargo:rustc-link-search=native={dir}");
    println!("cargo:rustc-link-lib=static=pmuuser");
    println!("cargo:rerun-if-changed={dir}/libpmuuser.a");
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_LIBDIR");
}
