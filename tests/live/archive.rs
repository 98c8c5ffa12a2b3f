//! The archive and the krew manifest that `release/build` makes.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::read::GzDecoder;
use serde_json::json;
use testbed::{ControlPlane, Run, objects, run};

/// The output of `release/build --profile dev`, or the folder in `RELEASE_FOLDER`.
pub(crate) fn release_folder() -> PathBuf {
    let default = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("dist").join("dev");
    let folder = std::env::var_os("RELEASE_FOLDER").map_or(default, PathBuf::from);
    assert!(folder.join("SHA256SUMS").exists(), "run `release/build --profile dev` first");
    folder
}

/// This machine's processor, as krew and images name it.
pub(crate) const ARCH: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };

/// Follows krew's `ValidatePlugin` and `install`, and returns the plugin's folder and the path of its binary.
fn install_like_krew(into: &Path) -> (PathBuf, PathBuf) {
    let release = release_folder();
    let manifest = objects(&fs::read_to_string(release.join("cluster-audit.yaml")).unwrap()).remove(0);
    assert_eq!(manifest["apiVersion"], "krew.googlecontainertools.github.com/v1alpha2");
    assert_eq!([&manifest["kind"], &manifest["metadata"]["name"]], ["Plugin", "cluster-audit"]);
    assert_eq!(manifest["spec"]["version"], concat!("v", env!("CARGO_PKG_VERSION")));
    assert_eq!(manifest["spec"]["shortDescription"].as_str().unwrap().split('\n').count(), 1);

    let selector = json!({"matchLabels": {"os": "linux", "arch": ARCH}});
    let platforms = manifest["spec"]["platforms"].as_array().unwrap();
    let matching: Vec<_> = platforms.iter().filter(|platform| platform["selector"] == selector).collect();
    let [platform] = matching[..] else { panic!("not one platform matches: {platforms:?}") };
    let field = |path| platform.pointer(path).unwrap().as_str().unwrap();

    let name = field("/uri").rsplit('/').next().unwrap();
    let sums = fs::read_to_string(release.join("SHA256SUMS")).unwrap();
    assert!(sums.lines().any(|line| line == format!("{}  {name}", field("/sha256"))), "{sums}");
    let check = Command::new("sha256sum").args(["--check", "--strict", "SHA256SUMS"]).current_dir(&release).output();
    Run::from(check.unwrap()).exits(0);

    for entry in tar::Archive::new(GzDecoder::new(File::open(release.join(name)).unwrap())).entries().unwrap() {
        let mut entry = entry.unwrap();
        let (kind, path) = (entry.header().entry_type(), entry.path().unwrap().display().to_string());
        assert!((kind.is_file() || kind.is_dir()) && !path.contains("..") && !path.starts_with('/'), "{path}");
        entry.unpack_in(into).unwrap();
    }
    assert_eq!(field("/files/0/to"), ".");
    let folder = into.join(field("/files/0/from").strip_suffix("/*").unwrap());
    let binary = folder.join(field("/bin"));
    (folder, binary)
}

#[test]
#[ignore = "needs a control plane, and the output of release/build"]
fn the_archive_installs_as_a_kubectl_plugin_with_its_licences_and_completions() {
    let (plane, home) = (ControlPlane::start(), tempfile::tempdir().unwrap());
    let (folder, binary) = install_like_krew(home.path());
    symlink(binary, home.path().join("kubectl-cluster_audit")).unwrap();
    let shell = |line: &str| {
        plane.shell(&format!("PATH=$PATH:{}; cd {}; {line}", home.path().display(), folder.display())).exits(0)
    };

    let demo = "scan samples/demo -o json";
    assert_eq!(shell(&format!("kubectl cluster-audit {demo}")).rows(), run(demo.split(' ')).rows());
    assert_eq!(shell("kubectl cluster-audit scan -o json").report()["clusters"][0]["name"], "local");
    // With the plugin alone, there is no `cluster-audit` on the PATH for the footer to suggest.
    let table = shell("kubectl cluster-audit scan samples/demo").stdout;
    let suggested = table.lines().find(|line| line.ends_with("-o jira")).unwrap();
    assert_ne!(shell(suggested).stdout, "");

    let read = |name| fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!(read("LICENSE"), include_str!("../../LICENSE"));
    assert_eq!(read("completions/cluster-audit.bash"), run(["completions", "bash"]).stdout);
    let notices = read("third-party/crates.txt");
    let section = |name: &str| notices.split("\n######## ").find(|text| text.starts_with(&format!("{name} ")));
    assert!(section("libmimalloc-sys").unwrap().contains("Microsoft Corporation"), "the licence of its C code");
    assert!(section("ring").is_some() && section("jsonschema").is_none(), "only tests link jsonschema");
}
