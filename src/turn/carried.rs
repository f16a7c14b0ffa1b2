//! What a coroutine carries over from the code that started it: Tokio's handle and tracing's span.
//! Without those features this is nothing.

/// It is boxed, so that a coroutine which carries nothing pays for one pointer.
#[derive(Default)]
pub(crate) struct Carried(Option<Box<Parts>>);

#[derive(Clone, Default)]
struct Parts {
    #[cfg(feature = "tokio")]
    runtime: Option<tokio::runtime::Handle>,
    #[cfg(feature = "tracing")]
    span: Option<tracing::Span>,
}

impl Carried {
    /// What is current on this thread. What it lacks comes from the `parent` coroutine or scope.
    #[inline(always)]
    pub(crate) fn capture(parent: Option<&Self>) -> Self {
        let mut parts = parent.and_then(|parent| parent.0.as_deref()).map(Parts::copy);
        #[cfg(feature = "tokio")]
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            parts.get_or_insert_default().runtime = Some(runtime);
        }
        #[cfg(feature = "tracing")]
        if tracing::level_filters::LevelFilter::current().into_level().is_some() {
            Parts::add_span(&mut parts);
        }
        Self(parts.take())
    }

    #[inline]
    pub(crate) fn is_nothing(&self) -> bool {
        self.0.is_none()
    }

    /// Makes them current while `code` runs.
    #[inline(always)]
    pub(crate) fn enter<T>(&self, code: impl FnOnce() -> T) -> T {
        match &self.0 {
            None => code(),
            Some(parts) => parts.enter(code),
        }
    }
}

impl Parts {
    #[inline(never)]
    fn copy(&self) -> Box<Self> {
        Box::new(self.clone())
    }

    #[cfg(feature = "tracing")]
    #[inline(never)]
    fn add_span(parts: &mut Option<Box<Self>>) {
        let span = tracing::Span::current();
        if !span.is_none() {
            parts.get_or_insert_default().span = Some(span);
        }
    }

    #[inline(never)]
    fn enter<T>(&self, code: impl FnOnce() -> T) -> T {
        #[cfg(feature = "tokio")]
        let _runtime = self.runtime.as_ref().map(tokio::runtime::Handle::enter);
        #[cfg(feature = "tracing")]
        let _span = self.span.as_ref().map(tracing::Span::enter);
        code()
    }
}
