//! Compiles the copy-in client. An installed crate has it in `client/`; in zonetick's source, CMake makes it.
use std::{env, path::PathBuf, process::Command};

/// The command that the variable names, as `CC_aarch64_unknown_linux_gnu` or as `CC`, or else the usual one.
fn tool(variable: &str, usual: &str) -> Command {
    let target = env::var("TARGET").unwrap().replace('-', "_");
    let named = [format!("{variable}_{target}"), variable.to_owned()]
        .iter()
        .inspect(|name| println!("cargo:rerun-if-env-changed={name}"))
        .find_map(|name| env::var(name).ok())
        .unwrap_or_default();
    let mut words = named.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or(usual));
    command.args(words);
    command
}

fn run(command: &mut Command) {
    match command.status() {
        Ok(status) => assert!(status.success(), "{command:?} failed"),
        Err(error) => panic!("cannot run {command:?}: {error}"),
    }
}

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_ENABLE").is_none() {
        return;
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let mut source = PathBuf::from("client/zonetick.c");
    if source.exists() {
        println!("cargo:rerun-if-changed=client");
    } else {
        println!("cargo:rerun-if-changed=../../include\ncargo:rerun-if-changed=../../src");
        run(Command::new("cmake")
            .arg(format!("-DTO={}", out.display()))
            .args(["-P", "../../cmake/amalgamate.cmake"]));
        source = out.join("zonetick.c");
    }
    let object = out.join("zonetick.o");
    run(tool("CC", "cc")
        .args("-c -O2 -fPIC -ffunction-sections -fdata-sections -DZONETICK_ENABLE -o".split(' '))
        .args([&object, &source]));
    run(tool("AR", "ar")
        .arg("crs")
        .args([out.join("libzonetick_client.a"), object]));
    println!("cargo:rustc-link-search=native={}", out.display());
    println!("cargo:rustc-link-lib=static=zonetick_client");
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        println!("cargo:rustc-link-lib=ws2_32");
    }
}
