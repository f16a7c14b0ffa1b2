//! The source files of a crate under `verify/` use each other in one direction only.
//!
//! A file uses another if it names an item that is defined there, through any re-exports. Method
//! calls cannot be traced without types, so a type's file also counts as using each file that adds
//! methods to the type. Modules under `#[cfg(test)]` are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Item, Lit, Meta, Type, UseTree, Visibility};
use walkdir::WalkDir;

/// The crates, by folder, whose files do have a cycle.
const WITH_CYCLES: &[&str] = &["verify/checks", "verify/explain", "verify/host", "verify/kotlin"];

/// A Rust path such as `crate::a::B`, by segments.
type Name = Vec<String>;

/// Each source file of a crate, from its `src`, with the other files that it uses.
type Graph = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// What each name that a `use` brings in stands for.
    imports: BTreeMap<String, Name>,
    /// The paths in its code. A `pub use` of an item is not among them.
    mentions: Vec<Name>,
    /// The types for which it has an inherent `impl`.
    extends: Vec<Name>,
}

impl Module {
    fn import(&mut self, mut name: Name, tree: &UseTree, is_reexport: bool) {
        let (ident, alias) = match tree {
            UseTree::Path(path) => {
                name.push(path.ident.to_string());
                return self.import(name, &path.tree, is_reexport);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|it| self.import(name.clone(), it, is_reexport));
            }
            UseTree::Glob(_) => return self.mentions.push([name, vec!["*".into()]].concat()),
            UseTree::Name(plain) => (&plain.ident, None),
            UseTree::Rename(renamed) => (&renamed.ident, Some(renamed.rename.to_string())),
        };
        name.extend((ident != "self").then(|| ident.to_string()));
        self.mentions.extend((!is_reexport).then(|| name.clone()));
        self.imports.insert(alias.unwrap_or(name[name.len() - 1].clone()), name);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(Vec::new(), &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, Type::Path(own)) = (&item.trait_, &*item.self_ty) {
            self.extends.push(segments(&own.path));
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.push(segments(path));
        visit::visit_path(self, path);
    }

    /// The input of a macro has no syntax, so every word in it is taken for a path.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = without_literals(call.tokens.clone()).replace(" :: ", "::");
        let words = text.split(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
        self.mentions.extend(words.map(|word| word.split("::").map(str::to_owned).collect()));
        visit::visit_macro(self, call);
    }
}

/// The text of some tokens, with a space on each side of every word.
fn without_literals(tokens: TokenStream) -> String {
    let text = |token| match token {
        TokenTree::Group(group) => format!("({})", without_literals(group.stream())),
        TokenTree::Ident(word) => format!(" {word} "),
        TokenTree::Punct(mark) => mark.to_string(),
        TokenTree::Literal(_) => " ".to_owned(),
    };
    tokens.into_iter().map(text).collect()
}

fn segments(path: &syn::Path) -> Name {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn is_for_tests(attribute: &Attribute) -> bool {
    matches!(&attribute.meta, Meta::List(it) if it.path.is_ident("cfg") && it.tokens.to_string() == "test")
}

/// The value of a `#[path = "…"]`.
fn explicit_path(attribute: &Attribute) -> Option<String> {
    let Meta::NameValue(pair) = &attribute.meta else { return None };
    let Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) = &pair.value else { return None };
    pair.path.is_ident("path").then(|| text.value())
}

/// The modules of a crate, by their paths from its root.
#[derive(Default)]
struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn add_file(&mut self, name: Name, file: &Path) {
        let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
        let owns_folder = name.is_empty() || file.ends_with("mod.rs");
        let folder = if owns_folder { file.with_file_name("") } else { file.with_extension("") };
        self.add_module(name, file, &folder, &syntax.items);
    }

    fn add_module(&mut self, name: Name, file: &Path, folder: &Path, items: &[Item]) {
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        for item in items {
            match item {
                Item::Mod(child) if child.attrs.iter().any(is_for_tests) => {}
                Item::Mod(child) => {
                    let explicit = child.attrs.iter().find_map(explicit_path);
                    let path = folder.join(explicit.unwrap_or(child.ident.to_string()));
                    let name = [name.clone(), vec![child.ident.to_string()]].concat();
                    match &child.content {
                        Some((_, items)) => self.add_module(name, file, &path, items),
                        None if path.join("mod.rs").exists() => {
                            self.add_file(name, &path.join("mod.rs"));
                        }
                        None => self.add_file(name, &path.with_extension("rs")),
                    }
                }
                _ => module.visit_item(item),
            }
        }
        self.0.insert(name, module);
    }

    /// The module that defines the item which `from` calls `name`. `None` if that is a module.
    /// A name from another crate gives the module that imports it.
    fn definer(&self, from: &Name, name: &[String]) -> Option<Name> {
        let mut at = from.clone();
        for (index, segment) in name.iter().enumerate() {
            let (child, rest) = ([at.clone(), vec![segment.clone()]].concat(), &name[index + 1..]);
            let is_module = self.0.contains_key(&child);
            let import = self.0[&at].imports.get(segment);
            match (segment.as_str(), import) {
                ("crate", _) => at.clear(),
                ("super", _) => _ = at.pop(),
                ("self", _) => {}
                // A module and a function that is re-exported from it may share a name.
                _ if is_module && (import.is_none() || !rest.is_empty()) => at = child,
                (_, Some(import)) if is_module || import[0] != *segment => {
                    return self.definer(&at, &[import, rest].concat());
                }
                _ => return Some(at),
            }
        }
        None
    }

    fn graph(root: &Path) -> Graph {
        let (mut modules, source) = (Self::default(), root.parent().unwrap());
        modules.add_file(Vec::new(), root);
        let mut graph = Graph::new();
        let mut add_edge = |user: &Name, used: &Name| {
            let file = |name| modules.0[name].file.strip_prefix(source).unwrap().to_owned();
            graph
                .entry(file(user))
                .or_default()
                .extend(Some(file(used)).filter(|it| *it != file(user)));
        };
        for (name, module) in &modules.0 {
            for mention in &module.mentions {
                let Some(used) = modules.definer(name, mention) else { continue };
                add_edge(name, &used);
                if mention.last().is_some_and(|last| last == "*") {
                    let imports = modules.0[&used].imports.values();
                    imports
                        .filter_map(|it| modules.definer(&used, it))
                        .for_each(|it| add_edge(name, &it));
                }
            }
            let owners = module.extends.iter().filter_map(|own| modules.definer(name, own));
            owners.for_each(|owner| add_edge(&owner, name));
        }
        graph
    }
}

/// Some cycle, as `a.rs -> b.rs -> a.rs`.
fn find_cycle(mut graph: Graph) -> Option<String> {
    // Once no file is left that uses none of the others, every path leads into a cycle.
    let next = |graph: &Graph, file: &PathBuf| {
        graph[file].iter().find(|it| graph.contains_key(*it)).cloned()
    };
    while let Some(leaf) = graph.keys().find(|file| next(&graph, file).is_none()).cloned() {
        graph.remove(&leaf);
    }
    let mut path = vec![graph.keys().next()?.clone()];
    loop {
        let file = next(&graph, path.last()?)?;
        if let Some(start) = path.iter().position(|seen| *seen == file) {
            let cycle = path[start..].iter().chain([&file]).map(|it| it.display().to_string());
            return Some(cycle.collect::<Vec<_>>().join(" -> "));
        }
        path.push(file);
    }
}

fn verify_folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn only_the_listed_crates_have_a_cycle_among_their_files() {
    let entries = WalkDir::new(verify_folder()).sort_by_file_name().into_iter().map(Result::unwrap);
    // `checked/src` is a link to the runtime, and so is not a directory here.
    let sources = entries.filter(|it| it.file_type().is_dir() && it.file_name() == "src");
    let mut faults = Vec::new();
    for source in sources.filter(|it| it.path().with_file_name("Cargo.toml").exists()) {
        let folder =
            source.path().parent().unwrap().strip_prefix(verify_folder().parent().unwrap());
        let folder = folder.unwrap().to_str().unwrap().replace('\\', "/");
        let roots = ["lib.rs", "main.rs"].map(|root| source.path().join(root));
        let mut graphs = roots.iter().filter(|root| root.exists()).map(|root| Crate::graph(root));
        match (graphs.find_map(find_cycle), WITH_CYCLES.contains(&&*folder)) {
            (Some(cycle), false) => faults.push(format!("{folder} has the cycle {cycle}")),
            (None, true) => faults.push(format!("{folder} has no cycle: take it off the list")),
            _ => {}
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_engines_keep_to_their_table_of_layers() {
    let source = verify_folder().join("engines/src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let cells = root.lines().filter_map(|line| line.strip_prefix("//! | ")?.split('|').next());
    let layers: Vec<_> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let layer = |file: &Path| {
        let module = file.with_extension("").iter().next().unwrap().to_owned();
        let layer = layers.iter().position(|layer| module == *layer);
        layer.unwrap_or_else(|| panic!("the table in lib.rs lacks {module:?}"))
    };
    let graph = Crate::graph(&source.join("lib.rs"));
    assert!(graph[Path::new("explore/executions.rs")].contains(Path::new("driver/loom.rs")));
    for (user, used) in &graph {
        // A macro that is exported counts as defined in lib.rs.
        for used in used.iter().filter(|&used| used != Path::new("lib.rs")) {
            assert!(
                layer(used) <= layer(user),
                "{user:?} uses {used:?}, which is in a later layer"
            );
        }
    }
}
