//! What a coroutine carries over from the code that started it: Tokio's handle and tracing's span.
//! Without those features this is nothing.

#[derive(Default)]
pub(super) struct Carried {
    #[cfg(feature = "tokio")]
    runtime: Option<tokio::runtime::Handle>,
    #[cfg(feature = "tracing")]
    span: Option<tracing::Span>,
}

impl Carried {
    /// What is current on this thread. What it lacks comes from the `parent` coroutine or scope.
    #[inline]
    #[cfg_attr(not(any(feature = "tokio", feature = "tracing")), expect(unused_variables))]
    pub(super) fn capture<'a>(parent: impl Fn() -> Option<&'a Self>) -> Self {
        Self {
            #[cfg(feature = "tokio")]
            runtime: (tokio::runtime::Handle::try_current().ok())
                .or_else(|| parent()?.runtime.clone()),
            #[cfg(feature = "tracing")]
            span: (Some(tracing::Span::current()).filter(|span| !span.is_none()))
                .or_else(|| parent()?.span.clone()),
        }
    }

    /// Makes them current while `code` runs.
    #[inline]
    pub(super) fn enter<T>(&self, code: impl FnOnce() -> T) -> T {
        #[cfg(feature = "tokio")]
        let _runtime = self.runtime.as_ref().map(tokio::runtime::Handle::enter);
        #[cfg(feature = "tracing")]
        let _span = self.span.as_ref().map(tracing::Span::enter);
        code()
    }
}
