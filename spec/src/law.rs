//! Law ids, and their text from `laws.md`.

const DOCUMENT: &str = include_str!("../laws.md");

macro_rules! laws {
    ($($law:ident = $id:literal,)*) => {
        /// A law of `laws.md`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Law {
            $(#[doc = $id] $law,)*
        }

        impl Law {
            /// Every law, in the order of `laws.md`.
            pub const ALL: &[Law] = &[$(Law::$law,)*];

            /// The id, such as `JOB-3`.
            pub fn id(self) -> &'static str {
                match self {
                    $(Law::$law => $id,)*
                }
            }
        }
    };
}

laws! {
    Job1 = "JOB-1",
    Job2 = "JOB-2",
    Job3 = "JOB-3",
    Job4 = "JOB-4",
    Job5 = "JOB-5",
    Job6 = "JOB-6",
    Job7 = "JOB-7",
    Job8 = "JOB-8",
    Job9 = "JOB-9",
    Job10 = "JOB-10",
    Can1 = "CAN-1",
    Can2 = "CAN-2",
    Can3 = "CAN-3",
    Can4 = "CAN-4",
    Can5 = "CAN-5",
    Can6 = "CAN-6",
    Can7 = "CAN-7",
    Can8 = "CAN-8",
    Can9 = "CAN-9",
    Can10 = "CAN-10",
    Can11 = "CAN-11",
    Can12 = "CAN-12",
    Can13 = "CAN-13",
    Exc1 = "EXC-1",
    Exc2 = "EXC-2",
    Exc3 = "EXC-3",
    Exc4 = "EXC-4",
    Exc5 = "EXC-5",
    Exc6 = "EXC-6",
    Exc7 = "EXC-7",
    Exc8 = "EXC-8",
    Ctx1 = "CTX-1",
    Ctx2 = "CTX-2",
    Ctx3 = "CTX-3",
    Start1 = "START-1",
    Start2 = "START-2",
    Disp1 = "DISP-1",
    Disp2 = "DISP-2",
    Disp3 = "DISP-3",
    Disp4 = "DISP-4",
    Disp5 = "DISP-5",
    Disp6 = "DISP-6",
    Disp7 = "DISP-7",
    Disp8 = "DISP-8",
    Disp9 = "DISP-9",
    Disp10 = "DISP-10",
    Lock1 = "LOCK-1",
    Lock2 = "LOCK-2",
    Lock3 = "LOCK-3",
    Lock4 = "LOCK-4",
    Chan1 = "CHAN-1",
    Chan2 = "CHAN-2",
    Chan3 = "CHAN-3",
    Chan4 = "CHAN-4",
    Chan5 = "CHAN-5",
    Chan6 = "CHAN-6",
    Chan7 = "CHAN-7",
    Chan8 = "CHAN-8",
    Sel1 = "SEL-1",
    Sel2 = "SEL-2",
    Sel3 = "SEL-3",
    Cont1 = "CONT-1",
    Cont2 = "CONT-2",
    Cont3 = "CONT-3",
    Cont4 = "CONT-4",
    Cont5 = "CONT-5",
    Queue1 = "QUEUE-1",
    Queue2 = "QUEUE-2",
    Queue3 = "QUEUE-3",
    Queue4 = "QUEUE-4",
    Sched1 = "SCHED-1",
    Sched2 = "SCHED-2",
    Sched3 = "SCHED-3",
    Sched4 = "SCHED-4",
    Sched5 = "SCHED-5",
    Sched6 = "SCHED-6",
    Sched7 = "SCHED-7",
    Sched8 = "SCHED-8",
    Sched9 = "SCHED-9",
    Sched10 = "SCHED-10",
    Sched11 = "SCHED-11",
    Mem1 = "MEM-1",
    Mem2 = "MEM-2",
    Mem3 = "MEM-3",
    Mem4 = "MEM-4",
    Rust1 = "RUST-1",
    Rust2 = "RUST-2",
    Rust3 = "RUST-3",
    Rust4 = "RUST-4",
    Rust5 = "RUST-5",
    Rust6 = "RUST-6",
    Rust7 = "RUST-7",
    Rust8 = "RUST-8",
    Rust9 = "RUST-9",
    Rust10 = "RUST-10",
    Rust11 = "RUST-11",
    Rust12 = "RUST-12",
    Rust13 = "RUST-13",
    Rust14 = "RUST-14",
    Rust15 = "RUST-15",
    Rust16 = "RUST-16",
}

impl Law {
    /// The law with this id, in either case.
    pub fn from_id(id: &str) -> Option<Law> {
        Law::ALL.iter().copied().find(|law| law.id().eq_ignore_ascii_case(id))
    }

    /// The whole of `laws.md`, with the definitions that the laws use.
    pub fn document() -> &'static str {
        DOCUMENT
    }

    /// A few words that name it.
    pub fn name(self) -> &'static str {
        self.section().0
    }

    /// What it says, in Markdown, with all its parts.
    pub fn text(self) -> &'static str {
        self.section().1
    }

    /// One part of what it says, if it has that part.
    pub fn part(self, part: Part) -> Option<&'static str> {
        let (_, rest) = self.text().split_once(part.label())?;
        let end = Part::ALL.iter().filter_map(|next| rest.find(next.label())).min();
        Some(rest[..end.unwrap_or(rest.len())].trim())
    }

    fn section(self) -> (&'static str, &'static str) {
        let (_, name, text) =
            sections().find(|(id, ..)| *id == self.id()).expect("a test finds every law there");
        (name, text)
    }
}

/// Whom a part of a law binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// Every structured runtime that has the feature.
    Portable,
    /// A runtime that wants Kotlin's exact output.
    Kotlin,
    /// The `jobtree` runtime, where Rust can do something that Kotlin cannot, or Kotlin would lose something.
    Rust,
}

impl Part {
    const ALL: [Part; 3] = [Part::Portable, Part::Kotlin, Part::Rust];

    fn label(self) -> &'static str {
        match self {
            Part::Portable => "**Portable.**",
            Part::Kotlin => "**Kotlin.**",
            Part::Rust => "**Rust.**",
        }
    }
}

/// The id, name and text under each third-level heading.
fn sections() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    DOCUMENT.split("\n### ").skip(1).filter_map(|section| {
        let (heading, rest) = section.split_once('\n')?;
        let (id, name) = heading.split_once(' ')?;
        Some((id, name.trim(), rest.split("\n## ").next()?.trim()))
    })
}

impl std::fmt::Display for Law {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.id())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_enum_and_the_document_list_the_same_laws() {
        let written: Vec<_> = sections().map(|(id, ..)| id).collect();
        let declared: Vec<_> = Law::ALL.iter().map(|law| law.id()).collect();
        assert_eq!(written, declared);
    }

    #[test]
    fn every_word_of_a_law_is_in_one_part() {
        let squeeze = |text: &str| text.split_whitespace().collect::<String>();
        for law in Law::ALL {
            let labelled = |part: Part| Some(format!("{}{}", part.label(), law.part(part)?));
            let parts: String = Part::ALL.into_iter().filter_map(labelled).collect();
            assert!(!parts.is_empty(), "{law} says nothing");
            assert_eq!(squeeze(&parts), squeeze(law.text()), "{law}");
        }
        assert_eq!(Law::Job7.part(Part::Portable), None);
    }
}
