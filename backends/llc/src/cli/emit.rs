//! Compiles one file to a listing, an object or IR.

use super::args::{Args, Emit, usage_error};
use super::source::{Fault, Source};
use isle_llc::{Compiler, Error, Options, ir};
use std::fs::{self, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub fn compile_file(args: &Args) -> Result<(), Fault> {
    let input = args.file.as_deref().expect("clap requires a file");
    let output = args
        .output
        .as_deref()
        .filter(|&path| path != Path::new("-"));
    if args.emit == Emit::Obj && output.is_none() && io::stdout().is_terminal() {
        usage_error("an object is not for a terminal; name a file with -o");
    }
    if output
        .and_then(|path| path.canonicalize().ok())
        .is_some_and(|path| input.canonicalize().ok() == Some(path))
    {
        usage_error("the output would replace the input");
    }
    let options = Options {
        trace: args.name_rules,
        ..args.codegen.options()
    };
    let mut compiler = Compiler::new(args.codegen.cpu(false), options);

    let source = Source::read(input)?;
    let bytes = translate(&mut compiler, &source.parse()?, args.emit)
        .map_err(|error| source.code_fault(error))?;
    match output {
        Some(path) => replace(path, &bytes)
            .map_err(|error| format!("cannot write {}: {error}", path.display())),
        None => match io::stdout()
            .write_all(&bytes)
            .and_then(|()| io::stdout().flush())
        {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot write the output: {error}"))
            }
            _ => Ok(()),
        },
    }
    .map_err(Fault::new)
}

fn translate(compiler: &mut Compiler, module: &ir::Module, emit: Emit) -> Result<Vec<u8>, Error> {
    let functions = module.functions.iter();
    let texts: Result<Vec<String>, Error> = match emit {
        Emit::Obj => return compiler.compile_module(module)?.to_elf(),
        Emit::Asm => functions
            .map(|function| compiler.listing(function))
            .collect(),
        Emit::Ir => functions
            .map(|function| Ok(compiler.optimized(function).to_string()))
            .collect(),
    };
    Ok(texts?.join("\n").into_bytes())
}

/// Writes a file whole or not at all. A device or a pipe is written to as it is.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing
        .as_ref()
        .is_some_and(|metadata| !metadata.is_file())
    {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |metadata| {
        metadata.permissions()
    });
    let directory = path.parent().unwrap_or(&path);
    let created = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(directory);
    // The temporary name would only confuse.
    let mut file =
        created.map_err(|error| fs::metadata(directory).err().unwrap_or(error.kind().into()))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
