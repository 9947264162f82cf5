//! islec outside its checkout: from packages, from git, and in a new crate's build script.

use std::fs;

use isle_test_kit::cargo::{cargo, target, try_cargo};
use isle_test_kit::{Folder, run};

const RULES: &str = "(decl double (u8) u8)\n(rule (double 2) 4)\n(rule (double _) 0)\n";
const HOST: &str = "mod rules { include!(concat!(env!(\"OUT_DIR\"), \"/rules.rs\")); }
    impl rules::Context for () {}
    fn main() { print!(\"{}\", rules::constructor_double(&mut (), 2)); }";

/// The names of the crates that are meant to be published.
fn packages() -> Vec<String> {
    let mut command = cargo_metadata::MetadataCommand::new();
    let all = command.no_deps().exec().unwrap().packages.into_iter();
    let published = all.filter(|package| package.publish.is_none());
    published.map(|package| package.name.to_string()).collect()
}

fn assert_installed_commands_work(folder: &Folder) {
    folder.write("rules.isle", RULES);
    assert!(
        run(&mut folder.command(folder.path("root/bin/islec"), &["rules.isle"]))
            .stdout
            .contains("constructor_double")
    );
    folder.write(
        "f.clif",
        "function %f() -> i8 {\nblock0:\nv0 = iconst.i8 7\nreturn v0\n}\n",
    );
    let compiled =
        run(&mut folder.command(folder.path("root/bin/isle-llc"), &["f.clif", "-o", "f.o"]));
    assert!(folder.path("f.o").is_file(), "{compiled:?}");

    // The copy of the generator that it leaves in a project is whole.
    let project = Folder::with(&[]);
    new_crate(
        &project,
        "adopted",
        "[build-dependencies]\ncranelift-isle = '=0.123.25'",
        &peer_build(""),
    );
    let adopted = run(&mut project.command(folder.path("root/bin/islec"), &["adopt"]));
    assert_eq!(adopted.code, 0, "{adopted:?}");
    assert_eq!(cargo(&project, &["run"]).stdout, "4");
}

/// The body of a build script that was written for cranelift-isle.
fn peer_build(options: &str) -> String {
    format!(
        "let options = cranelift_isle::codegen::CodegenOptions {{ {options} ..Default::default() }};
        let code = cranelift_isle::compile::from_files([\"rules.isle\"], &options).unwrap();
        std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/rules.rs\", code).unwrap();"
    )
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
        isle_test_kit::repository().join("Cargo.toml"),
    );
    let packages = packages();
    let selection = packages.iter().flat_map(|package| ["-p", package]);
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
    for package in &packages {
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
    for path in ["unpacked/isle-cli", "unpacked/isle-llc"] {
        cargo(
            &folder,
            &["install", "--debug", "--root", "root", "--path", path],
        );
    }
    assert_installed_commands_work(&folder);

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

    // Rules are watched even in the folder that the output goes to, and nothing else is left there.
    folder.write("build.rs", r#"fn main() { isle_codegen::Build::new().file("src/g.isle").out_dir("src").compile("g") }"#);
    folder.write(
        "src/main.rs",
        &format!(
            "mod g;\nuse g as rules;{}",
            HOST.split_once('\n').unwrap().1
        ),
    );
    for result in ["6", "7"] {
        folder.write("src/g.isle", &RULES.replace('4', result));
        assert_eq!(cargo(&folder, &["run"]).stdout, result);
    }
    assert_eq!(fs::read_dir(folder.path("src")).unwrap().count(), 3);
}

#[test]
fn a_git_url_installs_and_patches_the_peer() {
    let (folder, repository) = (Folder::with(&[]), isle_test_kit::repository());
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
            "install", "--debug", "--root", "root", "--git", &url, "isle-cli", "isle-llc",
        ],
    );
    assert_installed_commands_work(&folder);

    let sections = format!(
        "[build-dependencies]\ncranelift-isle = '=0.135.12'\n[patch.crates-io]\ncranelift-isle = {{ git = '{url}' }}"
    );
    new_crate(
        &folder,
        "patched",
        &sections,
        &peer_build("emit_logging: true,"),
    );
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
