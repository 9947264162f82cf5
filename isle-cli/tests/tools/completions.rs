use isle_test_kit::{Folder, run};

#[test]
#[cfg(unix)]
fn bash_completes_commands_and_options() {
    let folder = Folder::with(&[]);
    folder.write("islec.bash", &folder.output(&["completions", "bash"]));
    for (words, expected) in [("fm", "fmt\n"), ("fmt --ch", "--check\n")] {
        let script = format!(
            r#"source ./islec.bash; COMP_WORDS=(islec {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
               _islec islec "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
        );
        assert_eq!(
            run(&mut folder.command("bash", &["-c", &script])).stdout,
            expected
        );
    }
    assert_eq!(folder.islec(&["completions", "no-such-shell"]).code, 2);
}
