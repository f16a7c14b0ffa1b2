//! What a written type, or the name of a class in an expression, stands for.

use jobtree_eval::{Fault, Position};

use super::catalogue::Home;
use super::scope::Local;
use super::types::{FunctionType, Name, Type};
use super::{Lowerer, Lowering, refusal};
use crate::syntax::generated::{OWN_CLASS, PROPERTY_TYPE};
use crate::syntax::{Expr, PACKAGES, Statement, TypeForm, TypeName};
use crate::unsupported;

/// Classes of Java's that have the name of one of the prelude's, and behave otherwise.
const LOOKALIKES: [[&str; 3]; 3] =
    [["java", "util", "Random"], ["java", "util", "ArrayDeque"], ["java", "time", "Duration"]];

impl<'a> Lowerer<'a> {
    /// Declares each alias after those that it mentions.
    pub(super) fn declare_aliases(
        &mut self,
        statements: &'a [Statement<'a>],
        home: Home<'a>,
    ) -> Lowering<()> {
        let alias = |it: &'a Statement<'a>| {
            if let Statement::Alias(name, generics, target) = it {
                Some((*name, generics, target))
            } else {
                None
            }
        };
        let mut waiting = Vec::from_iter(statements.iter().filter_map(alias));
        let mut names = std::collections::HashSet::<_>::from_iter(waiting.iter().map(|it| it.0));
        while !waiting.is_empty() {
            let waits = |(own, _, target): &(&str, _, &TypeName)| {
                mentions(target, &|it| it != *own && names.contains(it))
            };
            let next = waiting.iter().position(|it| !waits(it)).unwrap_or(0);
            let (name, generics, target) = waiting.remove(next);
            names.remove(name);
            self.count_type(target.at, home.in_prelude)?;
            let scope = self.signature_scope(home);
            let ty =
                self.within(scope, |top| top.with_generics(generics, |top| top.type_of(target)))?;
            let alias = (generics.iter().map(|it| it.name).collect(), ty);
            if self.catalogue.aliases.insert((name, home.in_prelude), alias).is_some()
                || self.catalogue.types.contains_key(name)
            {
                return Err(Fault::refused(target.at, format!("`{name}` is declared twice")));
            }
        }
        Ok(())
    }

    pub(super) fn optional_type(&self, name: &Option<TypeName<'a>>) -> Lowering<Option<Type<'a>>> {
        name.as_ref().map(|name| self.type_of(name)).transpose()
    }

    pub(super) fn type_of(&self, written: &TypeName<'a>) -> Lowering<Type<'a>> {
        let ty = match &written.form {
            TypeForm::Function { suspend, receiver, types } => {
                let mut inputs =
                    types.iter().map(|it| self.type_of(it)).collect::<Lowering<Vec<_>>>()?;
                let result = inputs.pop().unwrap_or(Type::Unknown);
                Type::Function(
                    FunctionType { suspend: *suspend, receiver: *receiver, inputs, result }.into(),
                )
            }
            TypeForm::Named(path, arguments) => {
                let (at, name) = (self.locate(written.at), path[path.len() - 1]);
                self.check_no_lookalike(at, path)?;
                let arguments = Vec::from_iter(arguments.iter().map(|it| self.type_argument(it)));
                self.type_at(path, arguments).ok_or_else(|| refusal::unknown(at, "type", name))?
            }
        };
        Ok(ty.bounded().or_null_if(written.nullable))
    }

    /// A type argument. An unknown one is accepted, since it has no effect at run time.
    pub(super) fn type_argument(&self, written: &TypeName<'a>) -> Type<'a> {
        self.type_of(written).unwrap_or(Type::Unknown)
    }

    pub(super) fn type_at(&self, path: &[&'a str], arguments: Vec<Type<'a>>) -> Option<Type<'a>> {
        let (package, names) = path.split_at(
            path.iter()
                .take(path.len() - 1)
                .take_while(|it| it.starts_with(char::is_lowercase))
                .count(),
        );
        let is_library =
            self.scope.in_prelude || package.first().is_some_and(|root| PACKAGES.contains(root));
        let alias = |in_prelude| self.catalogue.aliases.get(&(names[0], in_prelude));
        match path {
            [name] if let Some(generic) = self.scope.generics.get(name) => {
                return Some(generic.clone());
            }
            [PROPERTY_TYPE] => return Some(Type::Unknown),
            [OWN_CLASS] => {
                return Some(
                    self.class(*self.scope.classes.last()?).own_type.with(&self.scope.generics),
                );
            }
            _ => {}
        }
        let in_scope = package.is_empty().then(|| self.class_in_scope(names[0])).flatten();
        let own = in_scope
            .or_else(|| self.catalogue.types.get(names[0]).filter(|_| !is_library).copied());
        let outermost = match (own, alias(is_library).or(alias(true))) {
            (Some(class), _) => class,
            (None, Some((generics, ty))) if names.len() == 1 => {
                return Some(ty.with(&generics.iter().copied().zip(arguments).collect()));
            }
            (None, Some((_, ty))) => ty.name()?,
            (None, None) if names == ["Nothing"] => return Some(Type::Nothing),
            (None, None) => {
                self.imported_class(names[0]).or_else(|| self.library_class(names[0]))?
            }
        };
        let nested = |outer, name: &&'a str| {
            // The prelude declares such a type as `CoroutineContext.Key` at its top level.
            self.nested_class(outer, name)
                .or_else(|| self.library_class(name).filter(|_| outer.serial == 0))
        };
        Some(Type::Named(names[1..].iter().try_fold(outermost, nested)?, arguments.into()))
    }

    fn library_class(&self, simple: &'a str) -> Option<Name<'a>> {
        let name = Name { simple, serial: 0 };
        let is_visible =
            self.scope.in_prelude || !self.catalogue.classes.get(&name)?.has("internal");
        (is_visible && self.catalogue.classes.contains_key(&name)).then_some(name)
    }

    /// A local class, or one that is nested in an enclosing class or in a superclass of that.
    pub(super) fn class_in_scope(&self, name: &str) -> Option<Name<'a>> {
        let local = self
            .scope
            .locals(name)
            .find_map(|it| if let Local::Class(class) = it { Some(*class) } else { None });
        let around = self.scope.classes.iter().rev().flat_map(|class| self.superclasses(*class));
        local.or_else(|| {
            around
                .flat_map(|class| [Some(class), self.class(class).companion])
                .find_map(|class| self.nested_class(class?, name))
        })
    }

    pub(super) fn nested_class(&self, outer: Name<'a>, name: &str) -> Option<Name<'a>> {
        self.class(outer).nested.get(name).copied()
    }

    /// A nested class of the program's that an import such as `State.*` brings in.
    fn imported_class(&self, name: &'a str) -> Option<Name<'a>> {
        self.catalogue.imports.iter().filter(|_| !self.scope.in_prelude).find_map(|path| {
            let (_, outer) = path.split_last().filter(|(last, _)| [name, "*"].contains(last))?;
            let mut outer =
                outer.iter().skip_while(|part| !self.catalogue.types.contains_key(*part));
            let outermost = self.catalogue.types[outer.next()?];
            outer.chain([&name]).try_fold(outermost, |class, part| self.nested_class(class, part))
        })
    }

    /// Whether an import such as `Dispatchers.IO` or `Colour.*` brings in this member of a class.
    pub(super) fn imports(&self, class: Name<'a>, member: &str) -> bool {
        let outer = self.class(class).outer.filter(|_| self.class(class).has("companion"));
        let brings = |path: &Vec<&str>| match path[..] {
            [.., owner, last] if [member, "*"].contains(&last) => match (outer, &path[..]) {
                (Some(outer), [.., before, _, _]) if owner == class.simple => {
                    *before == outer.simple
                }
                _ => owner == outer.unwrap_or(class).simple,
            },
            _ => false,
        };
        !self.scope.in_prelude && self.catalogue.imports.iter().any(brings)
    }

    /// The class that an expression such as `State.Loading` names, if it names one.
    pub(super) fn class_path(&self, written: &Expr<'a>) -> Option<Name<'a>> {
        let path = written.as_path().filter(|path| self.scope.value(path[0]).is_none())?;
        let is_generic = self.scope.generics.contains_key(path[0]);
        let has_variable = path.len() > 1
            && path[0].starts_with(char::is_lowercase)
            && !PACKAGES.contains(&path[0]);
        (!is_generic && !has_variable).then(|| self.type_at(&path, Vec::new()))??.name()
    }

    /// Refuses a path that means one of the [`LOOKALIKES`], by its package or by the imports.
    pub(super) fn check_no_lookalike(&self, at: Position, path: &[&str]) -> Lowering<()> {
        let Some(java) = LOOKALIKES.iter().find(|java| path.contains(&java[2])) else {
            return Ok(());
        };
        let imports = self.catalogue.imports;
        let is_imported = match imports.iter().find(|import| import.last() == Some(&java[2])) {
            Some(import) => import == java,
            None => imports.iter().any(|import| *import == [java[0], java[1], "*"]),
        };
        let is_own = self.scope.in_prelude || self.catalogue.types.contains_key(java[2]);
        if path.starts_with(java) || path[0] == java[2] && is_imported && !is_own {
            return Err(unsupported(at, &format!("`{}`", java.join("."))));
        }
        Ok(())
    }
}

fn mentions(ty: &TypeName, test: &impl Fn(&str) -> bool) -> bool {
    match &ty.form {
        TypeForm::Named(path, parts) => test(path[0]) || parts.iter().any(|it| mentions(it, test)),
        TypeForm::Function { types, .. } => types.iter().any(|it| mentions(it, test)),
    }
}
