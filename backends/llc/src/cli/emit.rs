//! Compiles one file to a listing, an object or IR.

use super::args::{Args, Emit, usage_error};
use super::source::{Fault, Source};
use isle_files::{Identity, is_standard_stream};
use isle_llc::{Compiler, Error, Options, ir};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

pub fn compile_file(args: &Args) -> Result<(), Fault> {
    let input = args.file.as_deref().expect("clap requires a file");
    let output = args.output.as_deref().unwrap_or(Path::new("-"));
    check_output(input, output, args.emit);
    let options = Options {
        trace: args.name_rules,
        dump_after: args.dump_after.unwrap_or_default(),
        ..args.codegen.options()
    };
    let mut compiler = Compiler::new(args.codegen.cpu(false), options);

    let source = Source::read(input)?;
    let bytes = translate(&mut compiler, &source.parse()?, args.emit);
    // The dumps matter most when compiling has failed. A closed standard error loses only them.
    let _ = io::stderr().write_all(compiler.take_dumps().as_bytes());
    let bytes = bytes.map_err(|error| source.code_fault(error))?;
    isle_files::write_output(output, &bytes).map_err(|error| {
        Fault::new(match is_standard_stream(output) {
            true => format!("cannot write the output: {error}"),
            false => format!("cannot write {}: {error}", output.display()),
        })
    })
}

fn check_output(input: &Path, output: &Path, emit: Emit) {
    if emit == Emit::Obj && is_standard_stream(output) && io::stdout().is_terminal() {
        usage_error("an object is not for a terminal; name a file with -o");
    }
    if Identity::of_input(input).is_some_and(|input| input.is_at_output(output)) {
        usage_error("the output would replace the input");
    }
    // As in `isle-llc -o *.clif`, where the shell makes the first input the output.
    let is_clif = |path: &Path| path.extension().is_some_and(|found| found == "clif");
    if emit != Emit::Ir && (is_clif(output) || is_clif(&isle_files::follow_links(output))) {
        usage_error(format!(
            "{} is named like a source file; only `--emit ir` writes those",
            output.display()
        ));
    }
}

fn translate(compiler: &mut Compiler, module: &ir::Module, emit: Emit) -> Result<Vec<u8>, Error> {
    compiler.set_data(&module.data);
    let functions = module.functions.iter();
    let text = match emit {
        Emit::Obj => return compiler.compile_module(module)?.to_elf(),
        Emit::Asm => {
            let listings = functions.map(|function| compiler.listing(function));
            listings.collect::<Result<Vec<_>, _>>()?.join("\n")
        }
        Emit::Ir => ir::Module {
            functions: functions
                .map(|function| compiler.optimized(function))
                .collect(),
            data: module.data.clone(),
        }
        .to_string(),
    };
    Ok(text.into_bytes())
}
