//! A real client on real rules.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn neovim_edits_cranelifts_x64_rules() {
    if Command::new("nvim").arg("--version").output().is_err() {
        let required = std::env::var_os("ISLEC_REQUIRE_SHARED").is_some();
        assert!(!required, "nvim is not installed");
        return eprintln!("skipped: nvim is not installed");
    }
    let folder = tempfile::tempdir().unwrap();
    let lower = isle_corpus::copy_x64_into(folder.path());
    let before = fs::read_to_string(&lower).unwrap();

    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let homes = [
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
        "XDG_CACHE_HOME",
    ];
    let session = Command::new("nvim")
        .args(["--headless", "--clean", "-n"])
        .args([
            "--cmd",
            "let &runtimepath .= ',' . $PLUGIN | let g:islec = $ISLEC",
        ])
        .args(["-c", "lua dofile(vim.env.SESSION)"])
        .env("PLUGIN", here.join("../editors/neovim"))
        .env("SESSION", here.join("tests/lsp/neovim.lua"))
        .env("ISLEC", isle_test_kit::islec_path())
        .env("LOWER", &lower)
        .envs(homes.map(|name| (name, folder.path().join("home"))))
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert!(
        session.status.success(),
        "{}",
        String::from_utf8_lossy(&session.stderr)
    );

    // The rename is saved, and the set still checks, so no use was missed in any file.
    let expected = before.replace("(put_in_xmm ", "(to_xmm_register ");
    assert!(expected != before && fs::read_to_string(&lower).unwrap() == expected);
    let mut check = isle_test_kit::islec();
    let check = check
        .arg("check")
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert!(
        check.status.success(),
        "{}",
        String::from_utf8_lossy(&check.stderr)
    );
}
