//! The algebra of contexts, against a model that is a plain list of keys and values.

use jobtree::{
    AnyElement, CompletableJob, Context, Dispatcher, Element, Job, Name, Scope, VirtualTime,
    current_context, with_context,
};
use jobtree_spec::Law;
use proptest::prelude::*;

use super::{Instance, Property};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Name,
    Red,
    Blue,
    Job,
    Dispatcher,
}

/// Elements of a user's own.
#[derive(Debug, PartialEq)]
struct Colour<const BLUE: bool>(usize);

impl<const BLUE: bool> Element for Colour<BLUE> {}

/// How many values an input may give each key. They are numbered from 0.
const VALUES: usize = 3;
/// The number that stands for any job or dispatcher that the library made by itself.
const FRESH: usize = VALUES;

type List = Vec<(Key, usize)>;

#[derive(Clone, Debug)]
pub enum Term {
    Empty,
    One(Key, usize),
    Plus(Box<Term>, Box<Term>),
    Minus(Box<Term>, Key),
}

pub fn inputs() -> impl Strategy<Value = [Term; 3]> {
    let key = || prop::sample::select(&[Key::Name, Key::Red, Key::Blue, Key::Job, Key::Dispatcher]);
    let one = (key(), 0..VALUES).prop_map(|(key, value)| Term::One(key, value));
    let term =
        prop_oneof![1 => Just(Term::Empty), 9 => one].prop_recursive(5, 24, 2, move |term| {
            let term = || term.clone().prop_map(Box::new);
            prop_oneof![
                4 => (term(), term()).prop_map(|(left, right)| Term::Plus(left, right)),
                1 => (term(), key()).prop_map(|(term, key)| Term::Minus(term, key)),
            ]
        });
    [term.clone(), term.clone(), term]
}

fn model(term: &Term) -> List {
    match term {
        Term::Empty => List::new(),
        Term::One(key, value) => vec![(*key, *value)],
        Term::Plus(left, right) => sum(&[&model(left), &model(right)]),
        Term::Minus(term, key) => model(term).into_iter().filter(|it| it.0 != *key).collect(),
    }
}

fn sum(lists: &[&[(Key, usize)]]) -> List {
    let mut all = List::new();
    for &element in lists.iter().copied().flatten() {
        all.retain(|older| older.0 != element.0);
        all.push(element);
    }
    all.sort_by_key(|(key, _)| *key == Key::Dispatcher);
    all
}

fn value(list: &List, key: Key) -> Option<usize> {
    list.iter().find(|element| element.0 == key).map(|element| element.1)
}

fn sorted(list: &List) -> List {
    let mut list = list.clone();
    list.sort_unstable();
    list
}

/// The jobs and dispatchers that the numbers stand for.
struct Values {
    jobs: [Job; VALUES],
    dispatchers: [Dispatcher; VALUES],
}

impl Values {
    fn build(&self, term: &Term) -> Context {
        match *term {
            Term::Empty => Context::new(),
            Term::One(Key::Name, value) => Name::new(value.to_string()).into(),
            Term::One(Key::Red, value) => Colour::<false>(value).into(),
            Term::One(Key::Blue, value) => Colour::<true>(value).into(),
            Term::One(Key::Job, value) => self.jobs[value].clone().into(),
            Term::One(Key::Dispatcher, value) => self.dispatchers[value].clone().into(),
            Term::Plus(ref left, ref right) => self.build(left) + self.build(right),
            Term::Minus(ref term, Key::Name) => self.build(term).minus::<Name>(),
            Term::Minus(ref term, Key::Red) => self.build(term).minus::<Colour<false>>(),
            Term::Minus(ref term, Key::Blue) => self.build(term).minus::<Colour<true>>(),
            Term::Minus(ref term, Key::Job) => self.build(term).minus::<Job>(),
            Term::Minus(ref term, Key::Dispatcher) => self.build(term).minus::<Dispatcher>(),
        }
    }

    fn read(&self, context: &Context) -> List {
        fn number<E: Element>(known: &[E], element: AnyElement<'_>) -> Option<usize> {
            let element: &E = element.downcast_ref()?;
            Some(known.iter().position(|known| known == element).unwrap_or(FRESH))
        }
        let names = std::array::from_fn::<_, VALUES, _>(|value| Name::new(value.to_string()));
        context.fold(List::new(), |mut list, element| {
            let numbers = [
                (Key::Name, number(&names, element)),
                (Key::Red, element.downcast_ref::<Colour<false>>().map(|colour| colour.0)),
                (Key::Blue, element.downcast_ref::<Colour<true>>().map(|colour| colour.0)),
                (Key::Job, number(&self.jobs, element)),
                (Key::Dispatcher, number(&self.dispatchers, element)),
            ];
            list.extend(numbers.into_iter().filter_map(|(key, value)| Some((key, value?))));
            list
        })
    }
}

/// What the library made of three terms `a`, `b` and `c`.
pub struct Observed {
    models: [List; 3],
    contexts: [Context; 3],
    /// The elements of `a + b`.
    sum: List,
    /// In `Scope::new(a).with(b).spawn`: its context, and the parents that list it.
    spawned: (List, Vec<usize>),
    /// The context in a `with_context(c)` there.
    nested: List,
}

pub fn observe(terms: &[Term; 3]) -> Observed {
    let time = VirtualTime::new();
    let values = Values {
        jobs: std::array::from_fn(|_| CompletableJob::new().into()),
        dispatchers: std::array::from_fn(|_| time.dispatcher()),
    };
    let [a, b, c] = terms.each_ref().map(|term| values.build(term));
    let added = c.clone();
    let child = Scope::new(&a).with(&b).spawn(async move |_| {
        Ok((current_context(), with_context(added, async |_| Ok(current_context())).await?))
    });
    let parents = (0..VALUES).filter(|&job| values.jobs[job].children().contains(&child)).collect();
    time.run_until_idle();
    let (outer, inner) = child.result().expect("it is final").expect("nothing fails it");
    Observed {
        models: terms.each_ref().map(model),
        sum: values.read(&(&a + &b)),
        spawned: (values.read(&outer), parents),
        nested: values.read(&inner),
        contexts: [a, b, c],
    }
}

fn when(premise: bool, conclusion: bool) -> Vec<Instance> {
    premise.then_some((None, conclusion)).into_iter().collect()
}

const OWN_JOB: &[(Key, usize)] = &[(Key::Job, FRESH)];

/// The context that `Scope::new(a).with(b).spawn` should give.
fn inherited([a, b, _]: &[List; 3]) -> List {
    sum(&[&[(Key::Dispatcher, FRESH)], a, b, OWN_JOB])
}

pub const PROPERTIES: &[Property<Observed>] = &[
    Property {
        law: Law::Ctx1,
        premise: "the first two terms are added",
        conclusion: "the sum has the elements of both, and the second's where they share a key",
        instances: |Observed { models: [a, b, _], sum: seen, .. }| {
            when(true, sorted(seen) == sorted(&sum(&[a, b])))
        },
    },
    Property {
        law: Law::Ctx1,
        premise: "three contexts are added",
        conclusion: "grouping does not count, and the empty context is neutral",
        instances: |Observed { contexts: [a, b, c], .. }| {
            let is_neutral = a + Context::new() == *a && Context::new() + a == *a;
            when(true, (a + b) + c == a + (b + c) && is_neutral)
        },
    },
    Property {
        law: Law::Ctx1,
        premise: "the first two terms are compared, and so are their sums in both orders",
        conclusion: "they are equal just if they have the same elements",
        instances: |Observed { models: [x, y, _], contexts: [a, b, _], .. }| {
            let commute = sorted(&sum(&[x, y])) == sorted(&sum(&[y, x]));
            when(true, (a == b) == (sorted(x) == sorted(y)) && (a + b == b + a) == commute)
        },
    },
    Property {
        law: Law::Ctx2,
        premise: "the sum of the first two terms has several elements",
        conclusion: "a fold visits them oldest first, and the dispatcher last",
        instances: |Observed { models: [a, b, _], sum: seen, .. }| {
            when(seen.len() > 1, *seen == sum(&[a, b]))
        },
    },
    Property {
        law: Law::Ctx3,
        premise: "a scope of the first term starts a coroutine with the second",
        conclusion: "its context is their sum, with its own job and, if they have none, Default",
        instances: |seen| when(true, seen.spawned.0 == inherited(&seen.models)),
    },
    Property {
        law: Law::Ctx3,
        premise: "the scope's term or the builder's has a job",
        conclusion: "the job of their sum is the one parent",
        instances: |Observed { models: [a, b, _], spawned: (_, parents), .. }| {
            let parent = value(&sum(&[a, b]), Key::Job);
            when(parent.is_some(), parents == parent.as_slice())
        },
    },
    Property {
        law: Law::Ctx3,
        premise: "that coroutine calls `with_context` with the third term",
        conclusion: "the block's context is the coroutine's, plus that term, plus its own job",
        instances: |seen| {
            when(true, seen.nested == sum(&[&inherited(&seen.models), &seen.models[2], OWN_JOB]))
        },
    },
];
