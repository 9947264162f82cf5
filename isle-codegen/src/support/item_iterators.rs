/// `ContextIterWrapper`, with the parameters that it had before cranelift-isle 0.103.
pub struct ItemIterWrapper<T, I: Iterator<Item = T>, C>(ContextIterWrapper<I, C>);

impl<T, I: Iterator<Item = T>, C> From<I> for ItemIterWrapper<T, I, C> {
    fn from(inner: I) -> Self {
        Self(ContextIterWrapper::wrap(inner))
    }
}

impl<T, I: Iterator<Item = T>, C> ContextIter for ItemIterWrapper<T, I, C> {
    type Context = C;
    type Output = T;

    fn next(&mut self, ctx: &mut C) -> Option<T> {
        self.0.next(ctx)
    }
}

pub type Results<T, C> = ItemIterWrapper<T, self::alloc::vec::IntoIter<T>, C>;

pub fn results<T, C>(all: Vec<T>) -> Results<T, C> {
    all.into_iter().into()
}
