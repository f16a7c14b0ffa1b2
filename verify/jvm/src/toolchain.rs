//! The compiler, one version of the library, and the search, ready to run.

use std::env::join_paths;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, File, include_dir};
use jobtree_io::files;
use jobtree_io::terminal::note;
use serde::Deserialize;

use super::jdk::Jdk;
use super::{Session, cache, maven, tool};

static JAVA: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/java");

const COMPILER: &[&str] = &["org.jetbrains.kotlin:kotlin-compiler-embeddable:2.3.21"];
const TOOLS: &[&str] = &["org.ow2.asm:asm-tree:9.9", "com.google.code.gson:gson:2.13.1"];
/// What a program may use, besides kotlinx.coroutines.
const LIBRARIES: [&str; 3] = [
    "org.jetbrains.kotlin:kotlin-stdlib:2.3.21",
    "org.jetbrains.kotlin:kotlin-test-junit:2.3.21",
    "org.junit.jupiter:junit-jupiter-api:5.13.4",
];

/// The search uses the JVM's continuations, and restores static fields.
const EXPORTS: [&str; 2] = [
    "--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED",
    "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
];
/// The JVM would write its warnings to standard output.
const JVM_OPTIONS: [&str; 3] = ["-XX:+UseSerialGC", "-Xlog:disable", "-Xlog:all=error:stderr"];

const LONGEST_BUILD: Duration = Duration::from_secs(10 * 60);
/// For each file.
const LONGEST_COMPILATION: Duration = Duration::from_secs(120);

/// Compiling this loads most of the classes that the compiler will ever need.
const WARM_UP: &str = r#"data class Item(val id: Int)
    val items = flow { emit(Item(1)) }.map { it.id }
    launch { try { items.collect { println("$it") } } finally { delay(1) } }"#;

/// A version of kotlinx.coroutines.
#[derive(Clone, Debug)]
pub struct Version(String);

impl Version {
    /// The one that the spec describes.
    pub const DEFAULT: &str = "1.11.0";
}

impl FromStr for Version {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Version> {
        let is_plain = text.chars().all(|it| it.is_ascii_alphanumeric() || ".-".contains(it));
        ensure!(
            is_plain && text.starts_with(|it: char| it.is_ascii_digit()),
            "give a version of kotlinx.coroutines, such as 1.8.0"
        );
        Ok(Version(text.to_owned()))
    }
}

/// A file that has been compiled.
pub struct Compiled(PathBuf);

/// An error of the compiler's.
#[derive(Debug, Deserialize)]
pub struct Complaint {
    /// In the compiler's words.
    pub message: String,
    /// In the user's file, from 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

/// All that `--kotlin` needs.
pub struct Toolchain {
    jdk: Jdk,
    /// The folder of what has been built from `java/`.
    built: PathBuf,
    tools: Vec<PathBuf>,
    compiler: Vec<PathBuf>,
    libraries: Vec<PathBuf>,
}

impl Toolchain {
    /// Fetches and builds whatever the cache lacks, and says so on standard error.
    pub fn prepare(Version(version): &Version) -> Result<Toolchain> {
        let jdk = Jdk::find()?;
        let [core, test] = ["core", "test"]
            .map(|part| format!("org.jetbrains.kotlinx:kotlinx-coroutines-{part}-jvm:{version}"));
        let libraries = [&[&*core, &test][..], &LIBRARIES].concat();

        let sources = files_in(&JAVA).into_iter().map(File::contents);
        let names = [&libraries, COMPILER, TOOLS, &[jdk.identity.as_str()]].concat();
        let key = cache::key(sources.chain(names.iter().map(|it| it.as_bytes())));
        let shelf = cache::shelf("search")?;
        let toolchain = Toolchain {
            built: shelf.join(key),
            libraries: maven::jars(&format!("kotlinx.coroutines {version}"), &libraries)?,
            compiler: maven::jars("the Kotlin compiler", COMPILER)?,
            tools: maven::jars("ASM and Gson", TOOLS)?,
            jdk,
        };
        cache::build_missing(std::slice::from_ref(&toolchain.built), |_| {
            cache::forget_unused(&shelf);
            toolchain.build()
        })?;
        Ok(toolchain)
    }

    fn build(&self) -> Result<()> {
        note(format_args!("Building the search in {}…", self.built.display()));
        JAVA.extract(&self.built)
            .with_context(|| format!("cannot write to {}", self.built.display()))?;
        self.build_jar("engine", &self.tools)?;
        self.build_jar("guest", &[&[self.jar("engine")], &self.libraries[..]].concat())?;
        self.build_jar("compiler", &[&self.tools[..], &self.compiler].concat())?;

        let warm_up = self.built.join("warm-up");
        fs::create_dir(&warm_up)?;
        files::write(&warm_up.join("source.kt"), WARM_UP)?;
        self.run_compiler("-XX:ArchiveClassesAtExit=", &[&warm_up])
    }

    fn jar(&self, part: &str) -> PathBuf {
        self.built.join(part).with_extension("jar")
    }

    /// The jar has the part's whole folder, so its resources too.
    fn build_jar(&self, part: &str, class_path: &[PathBuf]) -> Result<()> {
        let sources =
            files_in(JAVA.get_dir(part).expect("it is embedded")).into_iter().map(File::path);
        let mut javac = self.jdk.command("javac");
        javac
            .args(["-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn", "-d", part])
            .args(EXPORTS);
        javac.arg("-cp").arg(join_paths(class_path)?);
        javac.args(sources.filter(|path| path.extension().is_some_and(|it| it == "java")));
        let mut jar = self.jdk.command("jar");
        jar.args(["--create", "--manifest", "manifest.txt", "--file"]).arg(self.jar(part));
        jar.args(["-C", part, "."]);
        [javac, jar].into_iter().try_for_each(|mut command| {
            command.current_dir(&self.built);
            tool::run(command, &self.built, "building the search", LONGEST_BUILD)
        })
    }

    /// What a program is compiled against, and runs with.
    fn class_path(&self) -> Result<OsString> {
        Ok(join_paths([&[self.jar("guest")], &self.libraries[..]].concat())?)
    }

    /// `archive_option` says whether the JVM reads or writes the compiler's classes, ready parsed.
    fn run_compiler(&self, archive_option: &str, folders: &[&Path]) -> Result<()> {
        let mut java = self.jdk.command("java");
        java.args(JVM_OPTIONS).args(["-XX:TieredStopAtLevel=1", "-Xmx2g", "-Xss16m"]);
        java.arg(with_path(archive_option, self.built.join("compiler.jsa")));
        java.arg("-cp")
            .arg(join_paths([&[self.jar("compiler")], &self.tools[..], &self.compiler].concat())?);
        java.arg("jobtree.compiler.Compile").arg(self.class_path()?).args(folders);
        let limit = LONGEST_COMPILATION.saturating_mul(folders.len().try_into()?);
        tool::run(java, folders[0], "compiling", limit)
    }

    /// Compiles each of the texts that is not in the cache. Many at once take far less time each.
    pub fn compile(&self, sources: &[&str]) -> Result<Vec<Result<Compiled, Vec<Complaint>>>> {
        #[derive(Deserialize)]
        struct Verdict {
            errors: Vec<Complaint>,
        }

        let (shelf, built) = (cache::shelf("programs")?, self.built.as_os_str().as_encoded_bytes());
        let folder_of = |source: &&str| shelf.join(cache::key([built, source.as_bytes()]));
        let folders: Vec<_> = sources.iter().map(folder_of).collect();
        cache::build_missing(&folders, |missing| {
            cache::forget_unused(&shelf);
            for (folder, source) in folders.iter().zip(sources) {
                if missing.contains(&folder.as_path()) {
                    files::write(&folder.join("source.kt"), source)?;
                }
            }
            self.run_compiler("-XX:SharedArchiveFile=", missing)
        })?;
        let verdict = |folder: PathBuf| {
            let Verdict { errors } =
                serde_json::from_slice(&fs::read(folder.join("compiled.json"))?)?;
            Ok(if errors.is_empty() { Ok(Compiled(folder)) } else { Err(errors) })
        };
        folders.into_iter().map(verdict).collect()
    }

    /// Starts a JVM for the program, which may use about so much memory.
    pub fn start(&self, Compiled(folder): &Compiled, megabytes: usize) -> Result<Session> {
        let mut java = self.jdk.command("java");
        java.args(JVM_OPTIONS).args(EXPORTS).arg("-Dkotlinx.coroutines.debug=off");
        // The JDK's own classes call the search's hooks.
        let boot = join_paths([&[self.jar("engine")], &self.tools[..]].concat())?;
        java.arg(with_path("-Xbootclasspath/a:", boot))
            .arg(with_path("-javaagent:", self.jar("engine")));
        // The rest is for the JVM's own code, and for the command's list of outcomes.
        java.arg(format!("-Xmx{}m", (megabytes / 4 * 3).clamp(32, 1 << 20)));
        java.arg("jobtree.command.Main").arg(self.class_path()?).arg(folder);
        Session::start(java)
    }
}

fn with_path(option: &str, path: impl Into<OsString>) -> OsString {
    [option.into(), path.into()].into_iter().collect()
}

fn files_in(folder: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files_in)).collect()
}
