//! The archives of a release lie where `cargo binstall` looks for them.

use std::path::Path;
use std::process::Command;

use crate::fixture::{Fixture, succeed};

const TARGET: &str = "aarch64-apple-darwin";

#[test]
fn an_archive_has_the_name_and_the_programs_that_the_manifest_promises() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manifest = std::fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let manifest: toml::Table = manifest.parse().unwrap();
    let expand = |key: &str| {
        let template = manifest["package"]["metadata"]["binstall"][key].as_str();
        let text = template
            .unwrap()
            .replace("{ name }", env!("CARGO_PKG_NAME"));
        text.replace("{ target }", TARGET)
    };
    let fixture = Fixture::empty()
        .with_script("built/lab", "echo lab")
        .with_script("built/cargo-lab", "echo cargo-lab");
    let run = |program: &Path, arguments: &[&str], folder: &str| {
        let mut command = Command::new(program);
        succeed(command.args(arguments).current_dir(fixture.path(folder)))
    };
    run(
        &root.join("scripts/pack_release.sh"),
        &[TARGET, "built", "dist"],
        "",
    );

    let url = expand("pkg-url");
    let archive = url.rsplit('/').next().unwrap();
    run(
        "sha256sum".as_ref(),
        &["-c", &format!("{archive}.sha256")],
        "dist",
    );
    run("tar".as_ref(), &["-xzf", archive], "dist");
    for program in manifest["bin"].as_array().unwrap() {
        let name = program["name"].as_str().unwrap();
        let path = fixture
            .path("dist")
            .join(expand("bin-dir").replace("{ bin }", name));
        assert_eq!(run(&path, &[], "").trim(), name);
    }
}
