//! `select!`, which gives each clause a block of its own.

/// Waits for the first [`Clause`](crate::Clause) that can be made, makes only that one, and runs its block.
///
/// Each arm is `pattern = clause => block,` with a pattern that always matches. `, if condition` after the
/// clause switches it off when that is false. Earlier arms win ties, unless the first line is `unbiased;`.
///
/// It gives `Ok` with the value of the block, or else the error of [`select`](crate::select()). A block runs
/// after the wait, in the caller's own body, so it may `.await`, `break`, `return` and use `?`.
///
/// ```
/// use jobtree::{VirtualTime, channel, delay, on_timeout, select};
/// use std::time::Duration;
///
/// let second = Duration::from_secs(1);
/// let batches = VirtualTime::new().run(async |scope| {
///     let lines = channel::Builder::new(0).produce(&scope, async move |_, lines| {
///         for (pause, line) in [(0, "a"), (0, "b"), (5, "c")] {
///             delay(pause * second).await?;
///             lines.send(line).await?;
///         }
///         Ok(())
///     });
///     let (mut batches, mut batch) = (Vec::new(), String::new());
///     loop {
///         select! {
///             line = lines.on_recv() => match line? {
///                 Some(line) => batch += line,
///                 None => break,
///             },
///             () = on_timeout(second), if !batch.is_empty() => batches.push(std::mem::take(&mut batch)),
///         }?;
///     }
///     batches.push(batch);
///     Ok(batches)
/// })?;
/// assert_eq!(batches, ["ab", "c"]);
/// # jobtree::Result::<()>::Ok(())
/// ```
#[macro_export]
macro_rules! select {
    // Each arm gets variables of its own. Hygiene tells them apart, as each comes from another expansion.
    (@$select:ident [$($named:tt)*] $pattern:pat = $clause:expr $(, if $guard:expr)? => $block:expr $(, $($rest:tt)*)?) => {
        $crate::select!(@$select [$($named)* (output, is_on, $pattern, $clause, true $(&& $guard)?, $block)] $($($rest)*)?)
    };
    (@$select:ident [$(($output:ident, $is_on:ident, $pattern:pat, $clause:expr, $guard:expr, $block:expr))+]) => {{
        // The conditions come first, as they may read what a clause borrows.
        $(let (mut $output, $is_on) = (::core::option::Option::None, $guard);)+
        let chosen = $crate::$select(
            ::core::iter::IntoIterator::into_iter([$(if $is_on {
                ::core::option::Option::Some($crate::Clause::map($clause, |it| $output = ::core::option::Option::Some(it)))
            } else {
                ::core::option::Option::None
            }),+])
            .flatten(),
        )
        .await;
        #[allow(unreachable_code, clippy::unit_arg, clippy::diverging_sub_expression)]
        match chosen {
            ::core::result::Result::Ok(()) => ::core::result::Result::Ok(
                $(if let ::core::option::Option::Some(it) = $output {
                    let $pattern = it;
                    $block
                } else)+ {
                    ::core::unreachable!("a select makes one of its clauses")
                },
            ),
            ::core::result::Result::Err(error) => $crate::Result::Err(error),
        }
    }};
    (@$($malformed:tt)*) => {
        ::core::compile_error!("each arm of `select!` is `pattern = clause => block,`, with a comma after a block too")
    };
    (unbiased; $($arms:tt)+) => {
        $crate::select!(@select_unbiased [] $($arms)+)
    };
    ($($arms:tt)+) => {
        $crate::select!(@select [] $($arms)+)
    };
}
