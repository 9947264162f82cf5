//! What a pass is given: the function with its control flow, the target's facts, and the tools.

use crate::body::{Body, Storage};
use crate::data::ConstantData;
use crate::edit::Editor;
use crate::rewrite::Simplifier;
use crate::swar::Recognizer;
use crate::{Options, Support};
use isle_ir::{Function, Tracer};

/// The memory that a job works in, kept between functions.
#[derive(Default)]
pub(crate) struct Workspace {
    pub data: ConstantData,
    pub storage: Storage,
    editor: Editor,
    simplifier: Simplifier,
    recognizer: Recognizer,
    trial: Option<Box<Workspace>>,
}

pub(crate) struct Job<'a> {
    pub body: Body<'a>,
    pub data: &'a ConstantData,
    pub support: &'a Support,
    pub options: &'a Options,
    pub tracer: &'a mut Tracer,
    pub editor: &'a mut Editor,
    pub simplifier: &'a mut Simplifier,
    pub recognizer: &'a mut Recognizer,
    /// Room for a second job, in which a pass can see what would become of some code.
    pub trial: &'a mut Option<Box<Workspace>>,
}

impl Workspace {
    pub fn job<'a>(
        &'a mut self,
        source: &'a Function,
        support: &'a Support,
        options: &'a Options,
        tracer: &'a mut Tracer,
    ) -> Job<'a> {
        Job {
            body: self.storage.open(source),
            data: &self.data,
            support,
            options,
            tracer,
            editor: &mut self.editor,
            simplifier: &mut self.simplifier,
            recognizer: &mut self.recognizer,
            trial: &mut self.trial,
        }
    }
}

impl Job<'_> {
    /// Rebuilds the function through the simplifier's rules, and drops what is dead.
    pub fn simplify(&mut self) {
        let Self { body, .. } = self;
        (self.simplifier).run(body, self.support, self.options.optimize, self.tracer);
    }

    /// Makes what is in the editor the function.
    pub fn commit(&mut self) {
        let keeps_flow = self.editor.has_flow_of(self.body.function());
        self.body.rewrite(|output, flow| {
            if !keeps_flow {
                flow.compute(&self.editor.function);
            }
            self.editor.finish(output, flow);
        });
    }
}
