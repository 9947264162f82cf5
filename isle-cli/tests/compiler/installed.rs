//! islec outside its checkout: from packages, from git, and in a new crate's build script.

use std::fs;
use std::path::{Path, PathBuf};

use crate::folder::{Folder, Outcome, run};

const RULES: &str = "(decl double (u8) u8)\n(rule (double 2) 4)\n(rule (double _) 0)\n";
const HOST: &str = "mod rules { include!(concat!(env!(\"OUT_DIR\"), \"/rules.rs\")); }
    impl rules::Context for () {}
    fn main() { print!(\"{}\", rules::constructor_double(&mut (), 2)); }";
const PACKAGES: [&str; 5] = [
    "isle-syntax",
    "isle-sema",
    "isle-codegen",
    "isle-verify",
    "isle-cli",
];

/// These tests share a target folder, so that the libraries from the registry are compiled once.
fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed")
}

fn try_cargo(folder: &Folder, args: &[&str]) -> Outcome {
    run(folder
        .command(env!("CARGO"), args)
        .env("CARGO_TARGET_DIR", target())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0"))
}

fn cargo(folder: &Folder, args: &[&str]) -> Outcome {
    let outcome = try_cargo(folder, args);
    assert_eq!(outcome.code, 0, "{args:?}: {}", outcome.stderr);
    outcome
}

fn assert_installed_islec_works(folder: &Folder) {
    folder.write("rules.isle", RULES);
    assert!(
        run(&mut folder.command(folder.path("root/bin/islec"), &["rules.isle"]))
            .stdout
            .contains("constructor_double")
    );
}

fn new_crate(folder: &Folder, name: &str, sections: &str, build: &str) {
    folder.write("Cargo.toml", &format!("[package]\nname = '{name}'\nedition = '2021'\n[workspace]\nexclude = ['unpacked']\n{sections}"));
    folder.write("build.rs", &format!("fn main() {{ {build} }}"));
    folder.write("src/main.rs", HOST);
    folder.write("rules.isle", RULES);
}

#[test]
fn the_packages_install_and_serve_a_build_script() {
    let (folder, manifest) = (
        Folder::with(&[]),
        isle_corpus::repository().join("Cargo.toml"),
    );
    let selection = PACKAGES.into_iter().flat_map(|package| ["-p", package]);
    cargo(
        &folder,
        &[
            "package",
            "--no-verify",
            "--allow-dirty",
            "--manifest-path",
            manifest.to_str().unwrap(),
        ]
        .into_iter()
        .chain(selection)
        .collect::<Vec<_>>(),
    );
    let mut patches = "[patch.crates-io]\n".to_owned();
    for package in PACKAGES {
        let (archive, unpacked) = (
            target().join(format!(
                "package/{package}-{}.crate",
                env!("CARGO_PKG_VERSION")
            )),
            folder.path(&format!("unpacked/{package}")),
        );
        fs::create_dir_all(&unpacked).unwrap();
        assert_eq!(
            run(folder
                .command("tar", &["--strip-components=1", "-xf"])
                .arg(archive)
                .arg("-C")
                .arg(&unpacked))
            .code,
            0
        );
        patches += &format!("{package} = {{ path = {unpacked:?} }}\n");
    }
    folder.write(".cargo/config.toml", &patches);
    cargo(
        &folder,
        &[
            "install",
            "--debug",
            "--root",
            "root",
            "--path",
            "unpacked/isle-cli",
        ],
    );
    assert_installed_islec_works(&folder);

    new_crate(
        &folder,
        "user",
        "[build-dependencies]\nisle-codegen = '0.1'",
        "isle_codegen::Build::new().file(\"rules.isle\").compile(\"rules\");",
    );
    assert_eq!(cargo(&folder, &["run"]).stdout, "4");
    assert!(!cargo(&folder, &["build"]).stderr.contains("Compiling"));
    folder.write("rules.isle", &RULES.replace("4)", "5)"));
    assert_eq!(cargo(&folder, &["run"]).stdout, "5");
    folder.write(
        "rules.isle",
        &format!("{RULES}(decl g (bool) u8) (rule (g true) 1)"),
    );
    assert!(cargo(&folder, &["build"]).stderr.contains("(g false)"));
    folder.write("rules.isle", &RULES.replace("4)", "four)"));
    assert!(
        try_cargo(&folder, &["build"])
            .stderr
            .contains("rules.isle:2:18")
    );
}

#[test]
fn a_git_url_installs_and_patches_the_peer() {
    let (folder, repository) = (Folder::with(&[]), isle_corpus::repository());
    // A repository of its own, which has uncommitted work too.
    let git = |args: &[&str]| {
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "--git-dir=origin",
        ];
        let outcome = run(folder.command("git", &identity).args(args));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    };
    git(&["init", "--quiet", "--bare"]);
    git(&["--work-tree", repository.to_str().unwrap(), "add", "--all"]);
    git(&[
        "--work-tree",
        repository.to_str().unwrap(),
        "commit",
        "--quiet",
        "--message=All",
    ]);
    let url = format!("file://{}", folder.path("origin").display());
    cargo(
        &folder,
        &[
            "install", "--debug", "--root", "root", "--git", &url, "isle-cli",
        ],
    );
    assert_installed_islec_works(&folder);

    let build = "let options = cranelift_isle::codegen::CodegenOptions { emit_logging: true, ..Default::default() };
        let code = cranelift_isle::compile::from_files([\"rules.isle\"], &options).unwrap();
        std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/rules.rs\", code).unwrap();";
    let sections = format!(
        "[build-dependencies]\ncranelift-isle = '=0.135.12'\n[patch.crates-io]\ncranelift-isle = {{ git = '{url}' }}"
    );
    new_crate(&folder, "patched", &sections, build);
    folder.write(
        "src/main.rs",
        &format!("mod log {{ pub use std::println as debug; }}\n{HOST}"),
    );
    assert_eq!(
        cargo(&folder, &["run"]).stdout,
        "ISLE double rules.isle line 2\n4"
    );
    folder.write("rules.isle", &RULES.replace("_) 0", "_) (double 2)"));
    assert!(
        try_cargo(&folder, &["build"])
            .stderr
            .contains("error[missing-rec]")
    );
}
