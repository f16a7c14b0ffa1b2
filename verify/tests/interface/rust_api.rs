//! The public items of the three libraries, as rustdoc shows them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::{assert_lines_are_stored, root};

const CRATES: [&str; 3] = ["jobtree", "jobtree_spec", "jobtree_verify"];

/// Rustdoc lists these, but no stable program can name them.
const UNSTABLE_TRAITS: [&str; 3] = ["Freeze for", "UnsafeUnpin for", "StructuralPartialEq for"];

#[test]
fn the_public_items_are_those_that_are_stored() {
    let mut cargo = Command::new(env!("CARGO"));
    let built = cargo
        .args(["doc", "--locked", "--no-deps", "--all-features"])
        .current_dir(root())
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));

    let pages = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("doc");
    let mut lines = BTreeSet::new();
    for name in CRATES {
        let read = |page: &str| fs::read_to_string(pages.join(name).join(page)).unwrap();
        let index = read("all.html");
        let index = tl::parse(&index, tl::ParserOptions::default()).unwrap();
        for list in index.get_elements_by_class_name("all-items") {
            let list = list.get(index.parser()).unwrap().as_tag().unwrap();
            for link in list.query_selector(index.parser(), "a").unwrap() {
                let link = link.get(index.parser()).unwrap().as_tag().unwrap();
                let page = read(&link.attributes().get("href").flatten().unwrap().as_utf8_str());
                let item = link.inner_text(index.parser());
                lines.extend(
                    declarations(&page).iter().map(|line| format!("{name}::{item}: {line}")),
                );
            }
        }
    }
    assert_lines_are_stored("api.txt", &lines);
}

/// The item itself, its fields, variants and methods, and the traits that it implements.
fn declarations(page: &str) -> Vec<String> {
    // What follows is true of every type.
    let own = page.split("id=\"blanket-implementations\"").next().unwrap();
    let is_trait = own.contains("<body class=\"rustdoc trait\"");
    let page = tl::parse(own, tl::ParserOptions::default()).unwrap();
    let line = |tag: &tl::HTMLTag<'_>| {
        let has = |class| tag.attributes().is_class_member(class);
        let is_field = tag.name() == "span" && has("structfield");
        (has("item-decl") || has("code-header") || is_field).then_some(())?;
        let text = tag.inner_text(page.parser()).replace("where", " where").replace(['§', 'ⓘ'], "");
        let text = quick_xml::escape::unescape(&text).unwrap();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_of_a_trait = text.starts_with("fn ") && !is_trait;
        let is_unstable = UNSTABLE_TRAITS.iter().any(|name| text.contains(name));
        // Members have lines of their own, and the value of a constant may change.
        let end = if text.starts_with("pub const ") { text.find(" = ") } else { text.find(" {") };
        let end = end.filter(|_| has("item-decl")).unwrap_or(text.len());
        (!is_of_a_trait && !is_unstable).then(|| text[..end].to_owned())
    };
    page.nodes().iter().filter_map(tl::Node::as_tag).filter_map(line).collect()
}
