//! Speaks the protocol on standard input and output.

use std::io;

fn main() -> io::Result<()> {
    jobtree_spec::protocol::serve(&mut jobtree_adapter::Jobtree, io::stdin().lock(), io::stdout())
}
