/// An iterator that is lent the context at each step.
pub trait ContextIter {
    type Context;
    type Output;

    fn next(&mut self, ctx: &mut Self::Context) -> Option<Self::Output>;

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, None)
    }
}

/// What a `multi` extern fills with its results.
pub trait IntoContextIter {
    type Context;
    type Output;
    type IntoIter: ContextIter<Context = Self::Context, Output = Self::Output>;

    fn into_context_iter(self) -> Self::IntoIter;
}

/// Tells a `multi` term how many results it has given.
pub trait Length {
    fn len(&self) -> usize;
}

impl<T> Length for Vec<T> {
    fn len(&self) -> usize {
        Vec::len(self)
    }
}

/// Lets an ordinary collection or iterator serve where one with a context is wanted.
pub struct ContextIterWrapper<I, C> {
    inner: I,
    context: core::marker::PhantomData<C>,
}

impl<I, C> ContextIterWrapper<I, C> {
    fn wrap(inner: I) -> Self {
        ContextIterWrapper { inner, context: core::marker::PhantomData }
    }
}

impl<I: Default, C> Default for ContextIterWrapper<I, C> {
    fn default() -> Self {
        Self::wrap(I::default())
    }
}

impl<I: Iterator, C> From<I> for ContextIterWrapper<I, C> {
    fn from(inner: I) -> Self {
        Self::wrap(inner)
    }
}

impl<I, C> core::ops::Deref for ContextIterWrapper<I, C> {
    type Target = I;

    fn deref(&self) -> &I {
        &self.inner
    }
}

impl<I, C> core::ops::DerefMut for ContextIterWrapper<I, C> {
    fn deref_mut(&mut self) -> &mut I {
        &mut self.inner
    }
}

impl<T, I: Extend<T>, C> Extend<T> for ContextIterWrapper<I, C> {
    fn extend<Items: IntoIterator<Item = T>>(&mut self, items: Items) {
        self.inner.extend(items);
    }
}

impl<I: Length, C> Length for ContextIterWrapper<I, C> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

impl<I: Iterator, C> ContextIter for ContextIterWrapper<I, C> {
    type Context = C;
    type Output = I::Item;

    fn next(&mut self, _: &mut C) -> Option<I::Item> {
        self.inner.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }
}

impl<I: IntoIterator, C> IntoContextIter for ContextIterWrapper<I, C> {
    type Context = C;
    type Output = I::Item;
    type IntoIter = ContextIterWrapper<I::IntoIter, C>;

    fn into_context_iter(self) -> Self::IntoIter {
        ContextIterWrapper::wrap(self.inner.into_iter())
    }
}

/// A sink that is never full, for the calls that rules make.
pub struct Uncapped<I>(pub I);

impl<T, I: Extend<T>> Extend<T> for Uncapped<I> {
    fn extend<Items: IntoIterator<Item = T>>(&mut self, items: Items) {
        self.0.extend(items);
    }
}

impl<I> Length for Uncapped<I> {
    fn len(&self) -> usize {
        0
    }
}

/// Adds a result of a `multi` term, and tells whether that was the last wanted.
#[cold]
pub fn give<T>(returns: &mut (impl Extend<T> + Length), result: T, most: usize) -> bool {
    returns.extend(Some(result));
    Length::len(returns) >= most.max(1)
}

/// Whether a rule has not fired with these bindings before.
pub fn is_new<T: PartialEq>(seen: &mut Vec<T>, bindings: T) -> bool {
    let is_new = !seen.contains(&bindings);
    seen.extend(is_new.then_some(bindings));
    is_new
}
