//! Instrumented primitives and schedulers that put the runtime under loom and shuttle.
