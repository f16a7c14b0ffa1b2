//! Law ids. Their text is in `laws.md`.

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
    Mem1 = "MEM-1",
    Mem2 = "MEM-2",
    Mem3 = "MEM-3",
    Rust1 = "RUST-1",
    Rust2 = "RUST-2",
    Rust3 = "RUST-3",
    Rust4 = "RUST-4",
    Rust5 = "RUST-5",
    Rust6 = "RUST-6",
    Rust7 = "RUST-7",
}

impl Law {
    /// The law with this id, in either case.
    pub fn from_id(id: &str) -> Option<Law> {
        Law::ALL.iter().copied().find(|law| law.id().eq_ignore_ascii_case(id))
    }
}

impl std::fmt::Display for Law {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.id())
    }
}
