//! Builds crates of kernels as an outsider would, and reads what the build says.
//!
//! The tests take turns, since the crates share a build folder, which later runs keep.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Mutex, MutexGuard, PoisonError},
};

const PRELUDE: &str = "#![no_std]
#![allow(unused)]
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use selvedge_kernel::{Global, fused, kernels, map, thread};
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Params { pub word: Global<u32> }
";

/// A program, which is not a workspace, with a crate of kernels that has a dependency of its own.
fn make_project() -> (PathBuf, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let ours = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside, with a comma");
    let [kernel, build] = ["kernel", "build"].map(|name| ours.join(name).display().to_string());
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let files = [
        (
            "Cargo.toml",
            package("program")
                + "[workspace]\n[dependencies]\ntheirs = { path = 'theirs', features = ['chosen'] }\n\
                   [profile.release.package.theirs]\noverflow-checks = false\n",
        ),
        ("src/lib.rs", String::new()),
        (
            "theirs/Cargo.toml",
            package("theirs")
                + &format!(
                    "[features]\nchosen = []\nturing = ['selvedge-kernel/turing']\n\
                     [dependencies]\nhelper = {{ path = '../helper' }}\n\
                     selvedge-kernel = {{ path = '{kernel}', features = ['ptx'] }}\n\
                     [build-dependencies]\nselvedge-build = {{ path = '{build}' }}\n"
                ),
        ),
        (
            "theirs/build.rs",
            "fn main() -> selvedge_build::Result { selvedge_build::kernels() }".into(),
        ),
        ("helper/Cargo.toml", package("helper")),
        ("Cargo.lock", fs::read_to_string(ours.join("Cargo.lock")).unwrap()),
    ];
    for (name, text) in files {
        fs::create_dir_all(project.join(name).with_file_name("src")).unwrap();
        fs::write(project.join(name), text).unwrap();
    }
    write_helper(&project, 12345);
    (project, turn)
}

fn write_helper(project: &Path, constant: u32) {
    let source = format!(
        "#![no_std]
        pub fn mask(x: u32) -> u32 {{ x ^ {constant} }}
        pub fn next(x: u32) -> u32 {{ x + 1 }}
        static GAIN: core::sync::atomic::AtomicU32 = core::sync::atomic::AtomicU32::new(1);
        pub fn gain() -> u32 {{ GAIN.load(core::sync::atomic::Ordering::Relaxed) }}
        pub static mut SETTING: u32 = 1;"
    );
    fs::write(project.join("helper/src/lib.rs"), source).unwrap();
}

/// The folder of PTX, or what the build complained of.
fn build(project: &Path, kernels: &str) -> Result<PathBuf, String> {
    build_with(project, kernels, |cargo| cargo)
}

fn build_with(
    project: &Path,
    kernels: &str,
    adjust: fn(&mut Command) -> &mut Command,
) -> Result<PathBuf, String> {
    fs::write(project.join("theirs/src/lib.rs"), format!("{PRELUDE}{kernels}")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--quiet", "--offline", "--message-format=json-render-diagnostics"]);
    cargo.current_dir(project).env_remove("CARGO_TARGET_DIR").env_remove("SELVEDGE_LINE_INFO");
    let output = adjust(&mut cargo).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    let messages = String::from_utf8(output.stdout).unwrap();
    let folders =
        messages.split("\"out_dir\":\"").map(|rest| Path::new(rest.split('"').next().unwrap()));
    Ok(folders.map(|out| out.join("ptx")).find(|ptx| ptx.exists()).unwrap())
}

#[track_caller]
fn assert_refused(project: &Path, kernels: &str, expected: &[&str]) {
    let complaint = build(project, kernels).unwrap_err();
    for words in expected {
        assert!(complaint.contains(words), "no \"{words}\" in:\n{complaint}");
    }
    assert!(!complaint.contains("`sound`"), "{complaint}");
}

const SOUND: &str = "
static TABLE: [u32; 4] = [3, 1, 4, 1];
#[inline(never)]
fn apart(x: u32) -> u32 { x.wrapping_mul(x) }
#[cfg(feature = \"chosen\")]
map! { pub fn sound(x: u32) -> u32 { helper::mask(apart(x) ^ TABLE[x as usize % 4]) } }
kernels! { plain(Params) threads 32 blocks 1 needs sm_90 => |p: &Params| p.word.store(thread::block_x() * 77); }
#[cfg(not(target_arch = \"nvptx64\"))]
fn namesake() {
    kernels! { plain(Params) threads 32 blocks 1 needs sm_90 => |_| {}; }
    const { assert!(plain.entry.ptx.is_none() && crate::plain.entry.ptx.is_some()) }
}
// Names that the macros might use for their own variables.
kernels! {
    params(Params) threads 32 blocks 1 => |_| {};
    key(Params) threads 32 blocks 1 => |_| {};
    own_params(Params) threads 32 blocks 1 => |_| {};
    inputs(Params) threads 32 blocks 1 => |_| {};
}
";

#[test]
fn sound_kernels_build_and_others_are_refused_by_name() {
    let (project, _turn) = &make_project();
    let read = |name: &str| fs::read_to_string(build(project, SOUND).unwrap().join(name)).unwrap();
    assert!(read("sound_vectors.ptx").contains("12345"));
    write_helper(project, 54321);
    assert!(read("sound_vectors.ptx").contains("54321"));
    assert!(read("plain.ptx").contains(".target sm_90"));
    assert!(read("own_params.ptx").contains(".entry own_params("));

    let unsound = "
    static COUNT: AtomicU32 = AtomicU32::new(0);
    static ONLY_READ: AtomicU32 = AtomicU32::new(0);
    #[inline(never)]
    fn fibonacci(n: u32) -> u32 { if n < 2 { n } else { fibonacci(n - 1) ^ fibonacci(n - 2).rotate_left(n) } }
    static CHOICES: [fn(u32) -> u32; 2] = [helper::mask, apart];
    unsafe extern \"C\" { safe fn sinf(x: f32) -> f32; }
    #[inline(never)]
    fn bump(count: &AtomicU32, x: u32) -> u32 { count.fetch_add(x, Relaxed) }
    map! {
        pub fn bumps(x: u32) -> u32 { let own = AtomicU32::new(x); bump(&own, x) ^ bump(&own, 3) }
        pub fn hoards(x: u16) -> u8 { core::hint::black_box(&mut [0; 1 << 17])[x as usize] }
        pub fn scales(x: u32) -> u32 { x ^ helper::gain() }
        pub fn adds(x: u8, y: u8) -> u8 { x + y }
        pub fn steps(x: u32) -> u32 { helper::next(x) }
        pub fn indexes(x: u32) -> u32 { TABLE[x as usize] }
        pub fn divides(x: u32, y: u32) -> u32 { x / y }
        pub fn asserts(x: f32) -> f32 { assert!(x > 0.0, \"{x} is small\"); x }
        pub fn unwraps(x: u32) -> u32 { x.checked_sub(1).unwrap() }
        pub fn recurses(x: u32) -> u32 { fibonacci(x) }
        pub fn chooses(x: u32) -> u32 { CHOICES[x as usize % 2](x) }
        pub fn counts(x: u32) -> u32 { COUNT.fetch_add(x, Relaxed) }
        pub fn peeks(x: u32) -> u32 { x ^ ONLY_READ.load(Relaxed) }
        pub fn links(x: f32) -> f32 { sinf(x) }
    }
    fused! {
        pub fn before(x: u8) -> u8 { prologue -> u8 { x + 1 } }
        pub fn after(x: u8) -> u32 { epilogue(sum: f32) { TABLE[sum as usize] } }
        pub fn beside(x: u8) -> u32 { epilogue(sum: f32) { sum as u32 ^ helper::gain() } }
    }
    kernels! {
        panics(Params) threads 32 blocks 1 => |p: &Params| assert!(p.word.load() > 0);
        configured(Params) threads 32 blocks 1 => |p: &Params| p.word.store(helper::SETTING);
    }";
    let causes = [
        "closure `bumps` uses an atomic",
        "bytes of local variables, of at most 65536",
        "closure `scales` touches the mutable static `helper::GAIN`",
        "closure `adds` can panic: integer arithmetic may overflow",
        "closure `steps` can panic: integer arithmetic may overflow",
        "closure `indexes` can panic: an index may be out of bounds",
        "closure `divides` can panic: an integer division",
        "closure `asserts` can panic: a `panic!` or `assert!`",
        "closure `unwraps` can panic: an `unwrap`",
        "closure `recurses` can recurse, through `theirs::fibonacci`",
        "closure `chooses` makes an indirect call",
        "closure `counts` touches the mutable static `theirs::COUNT`",
        "closure `peeks` touches the mutable static `theirs::ONLY_READ`",
        "closure `links` calls `sinf`, which the GPU lacks",
        "closure `before` can panic: integer arithmetic may overflow",
        "closure `after` can panic: an index may be out of bounds",
        "closure `beside` touches the mutable static `helper::GAIN`",
        "kernel `panics` can panic",
        "kernel `configured` touches the mutable static `helper::SETTING`",
    ];
    assert_refused(project, &format!("{SOUND}{unsound}"), &causes);

    let mismatched = "
    #[repr(C)]
    #[derive(Clone, Copy)]
    pub struct Uneven { #[cfg(target_arch = \"nvptx64\")] pub extra: u32, pub word: u32 }
    kernels! { uneven(Uneven) threads 32 blocks 1 => |_| {}; }
    #[cfg(target_arch = \"nvptx64\")] type Pixel = f64;
    #[cfg(not(target_arch = \"nvptx64\"))] type Pixel = u8;
    map! { pub fn retyped(x: Pixel) -> Pixel { x } }";
    assert_refused(
        project,
        mismatched,
        &["laid out otherwise on the GPU", "`uneven`", "`retyped::"],
    );

    let unordered = "
    #[derive(Clone, Copy)]
    pub struct Loose { pub a: u8, pub b: u32, pub c: u8 }
    kernels! { loose(Loose) threads 32 blocks 1 => |_| {}; }";
    assert_refused(project, unordered, &["Loose", "#[repr(C)]"]);
    // Each error must point at the line of its mistake, and not into the macro.
    let mistaken = "fused! {
        pub fn planes(rgb: [u8; 3]) -> u8 { epilogue(sums:
            [f32; 4],
        ) { 0 } }
        pub fn channels(rgb: [u8; 3]) ->
            [u8; 2] {}
        pub fn body(x: u8) -> u8 { epilogue(sum: f32) {
            sum
        } }
    }";
    let at = |line: usize| format!("--> theirs/src/lib.rs:{}:13", PRELUDE.lines().count() + line);
    let complaints = [
        "the sums of the planes `[u8; 3]` are not `[f32; 4]`",
        &at(3),
        "`[f32; 3]` cannot become the output `[u8; 2]`",
        &at(6),
        "expected `u8`, found `f32`",
        &at(8),
    ];
    assert_refused(project, mistaken, &complaints);
    let hidden = "map! { pub fn waits(x: u32) -> u32 { thread::sync_threads(); x } }";
    assert_refused(project, hidden, &["call to unsafe function"]);
}

#[test]
fn the_turing_feature_adds_modules_and_audits_them() {
    let (project, _turn) = &make_project();
    let with_turing =
        |kernels: &str| build_with(project, kernels, |cargo| cargo.arg("--features=theirs/turing"));
    let kernels = "kernels! {
        old(Params) threads 500 blocks 4 => |_| {};
        new(Params) threads 32 blocks 1 needs sm_80 => |_| {};
    }
    #[cfg(not(target_arch = \"nvptx64\"))]
    const _: () = assert!(old.entry.turing_ptx.is_some() == cfg!(feature = \"turing\") && new.entry.turing_ptx.is_none());";
    assert!(!build(project, kernels).unwrap().join("sm_75").exists());
    let folder = with_turing(kernels).unwrap();
    for (file, target, blocks) in [("old.ptx", 80, 4), ("sm_75/old.ptx", 75, 2)] {
        let ptx = fs::read_to_string(folder.join(file)).unwrap();
        assert!(ptx.contains(&format!(".target sm_{target}\n")), "{ptx}");
        assert!(ptx.contains(&format!(".minnctapersm {blocks}\n")), "{ptx}");
    }
    let only_there =
        "kernels! { old(Params) threads 32 blocks 1 => |_| assert!(!cfg!(for_turing)); }";
    let complaint = with_turing(only_there).unwrap_err();
    assert!(complaint.contains("kernel `old` can panic"), "{complaint}");
    let uneven = "kernels! { old(Params) threads (if cfg!(for_turing) { 32 } else { 64 }) blocks 1 => |_| {}; }";
    let complaint = with_turing(uneven).unwrap_err();
    assert!(complaint.contains("`old` is declared otherwise for sm_75"), "{complaint}");
}

/// `./dev test` skips it by name if it finds no `ptxas`.
#[test]
fn nvidias_tools_name_lines_of_rust_on_request() {
    let (project, _turn) = &make_project();
    let kernels = "unsafe fn body(params: &Params) {
        let value = helper::mask(params.word.load());
        params.word.store(value);
    }
    kernels! { lines(Params) threads 32 blocks 1 => body; }
    const DIGIT: selvedge_kernel::block::rank::Digit = selvedge_kernel::block::rank::Digit::new(3, 4);
    kernels! { other(Params) threads 32 blocks 1 => |p: &Params| p.word.store(DIGIT.of(p.word.load())); }";
    let read = |folder: &Path| fs::read_to_string(folder.join("lines.ptx")).unwrap();
    let plain = read(&build(project, kernels).unwrap());
    let folder =
        build_with(project, kernels, |cargo| cargo.env("SELVEDGE_LINE_INFO", "1")).unwrap();
    let code = |ptx: &str| {
        let lines =
            ptx.lines().filter(|line| !line.starts_with(".loc ") && !line.starts_with(".file "));
        Vec::from_iter(lines.map(|line| line.split("//").next().unwrap().trim_end().to_owned()))
    };
    assert!(!plain.contains(".file") && code(&read(&folder)) == code(&plain));

    let output_of = |command: &mut Command| {
        let output = command.current_dir(project).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    // Each kernel has a file that the other lacks.
    let [listing, other] = ["lines.ptx", "other.ptx"].map(|name| {
        let options = ["-arch=sm_90", "-lineinfo", "-o", "lines.cubin"];
        output_of(Command::new("ptxas").args(options).arg(folder.join(name)));
        output_of(Command::new("nvdisasm").args(["-g", "lines.cubin"]))
    });
    assert!(other.contains("rank.rs\", line "), "{other}");
    // The load and the store belong to their callers, and not to the `asm!` that they come from.
    let first = PRELUDE.lines().count() + 1;
    for (instruction, package, line) in
        [("LDG", "theirs", first + 1), ("LOP3", "helper", 2), ("STG", "theirs", first + 2)]
    {
        let before = &listing[..listing.find(instruction).unwrap()];
        let place = before.lines().rfind(|line| line.contains("//## File")).unwrap();
        let file = project.join(package).join("src").join("lib.rs");
        assert!(place.ends_with(&format!("\"{}\", line {line}", file.display())), "{listing}");
    }
}
