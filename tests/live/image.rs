//! The image that `release/build` makes, run by buildah with the mounts and variables that a kubelet would give it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use testbed::{ControlPlane, Run, kubeconfig};

use crate::archive::{ARCH, release_folder};

const NAMESPACE: &str = "cluster-audit";

struct Container {
    /// The image's own settings, such as `User`.
    config: Value,
    /// Holds buildah's storage and the volumes.
    folder: TempDir,
}

impl Container {
    fn new() -> Self {
        let image = release_folder().join(format!("cluster-audit-image-{}-{ARCH}.tar", env!("CARGO_PKG_VERSION")));
        let mut container = Self { config: Value::Null, folder: TempDir::new().unwrap() };
        container.buildah(["from", "--quiet", "--name=main", &format!("docker-archive:{}", image.display())]).exits(0);
        container.config = container.buildah(["inspect", "main"]).exits(0).report()["OCIv1"]["config"].take();
        container
    }

    fn buildah<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Run {
        let mut command = Command::new("buildah");
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "HOME"));
        command.arg("--root").arg(self.folder.path().join("storage"));
        command.arg("--runroot").arg(self.folder.path().join("run"));
        command.arg("--storage-driver=vfs").args(args).output().expect("buildah is installed").into()
    }

    /// A new folder with these files, in which any user may write.
    fn volume<'a>(&self, files: impl IntoIterator<Item = (&'a str, &'a str)>) -> PathBuf {
        let folder = TempDir::new_in(&self.folder).unwrap().keep();
        fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
        for (name, content) in files {
            fs::write(folder.join(name), content).unwrap();
            fs::set_permissions(folder.join(name), Permissions::from_mode(0o644)).unwrap();
        }
        folder
    }

    /// Runs the entry point, which `buildah run` does not do by itself.
    fn run<'a>(&'a self, options: &'a [String], args: impl IntoIterator<Item = &'a str>) -> Run {
        let start = ["run", "--isolation=chroot", "--cap-drop=all"].into_iter();
        let entry_point = items(&self.config["Entrypoint"]).map(text);
        self.buildah(
            start.chain(options.iter().map(String::as_str)).chain(["main", "--"]).chain(entry_point).chain(args),
        )
    }
}

impl Drop for Container {
    /// Without root, only buildah can remove the files that it made.
    fn drop(&mut self) {
        self.buildah(["rmi", "--all", "--force"]);
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn mount(folder: &Path, at: &str, is_read_only: bool) -> String {
    format!("--volume={}:{at}:{}", folder.display(), if is_read_only { "ro" } else { "rw" })
}

/// The options of `buildah run` for this pod's container. `claim` stands in for its persistent volume.
fn options_of_pod(pod: &Value, claim: &Path, plane: &ControlPlane, container: &Container) -> Vec<String> {
    let spec = &pod["containers"][0];
    assert!(spec["command"].is_null(), "the image has only its entry point");
    let mut options = vec![format!("--workingdir={}", text(&spec["workingDir"]))];

    for each in items(&spec["volumeMounts"]) {
        let volume = items(&pod["volumes"]).find(|volume| volume["name"] == each["name"]).unwrap();
        let at = text(&each["mountPath"]);
        options.push(if let Some(name) = volume["configMap"]["name"].as_str() {
            let map = plane.get(&format!("/api/v1/namespaces/{NAMESPACE}/configmaps/{name}"));
            let files = map["data"].as_object().unwrap().iter().map(|(name, content)| (name.as_str(), text(content)));
            mount(&container.volume(files), at, true)
        } else {
            assert!(volume["persistentVolumeClaim"].is_object(), "{volume}");
            mount(claim, at, each["readOnly"] == true)
        });
    }
    // The manifests create no Secret, so a variable from an optional one stays unset.
    for variable in items(&spec["env"]).filter(|each| each["valueFrom"]["secretKeyRef"]["optional"] != true) {
        options.push(format!("--env={}={}", text(&variable["name"]), text(&variable["value"])));
    }

    let token = plane.kubectl(["create", "token", "-n", NAMESPACE, text(&pod["serviceAccountName"])]).exits(0).stdout;
    let authority = fs::read_to_string(plane.folder().join("ca.crt")).unwrap();
    let account = container.volume([("token", token.trim()), ("ca.crt", &authority), ("namespace", NAMESPACE)]);
    options.push(mount(&account, "/var/run/secrets/kubernetes.io/serviceaccount", true));
    // A name where the kubelet gives an address, to prove that the image can resolve one.
    options.push("--env=KUBERNETES_SERVICE_HOST=localhost".to_owned());
    options.push(format!("--env=KUBERNETES_SERVICE_PORT={}", plane.url().rsplit(':').next().unwrap()));
    options
}

#[test]
#[ignore = "needs a control plane, buildah, and the output of release/build"]
fn the_cron_job_runs_inside_the_image_as_its_service_account() {
    let (plane, container) = (ControlPlane::start(), Container::new());
    assert_eq!(container.config["User"], "65532:65532");
    plane.kubectl(["apply", "-k", "deploy"]).exits(0);
    plane.wait_for_permission(&format!("system:serviceaccount:{NAMESPACE}:cluster-audit"), "list pods -A", true);
    plane.create(&[json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pinned"}, "spec": {
        "nodeName": "worker", "containers": [{"name": "main", "image": "main:1"}],
    }})]);

    let cron_job = plane.get(&format!("/apis/batch/v1/namespaces/{NAMESPACE}/cronjobs/cluster-audit"));
    let (pod, claim) = (&cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"], container.volume([]));
    let mut options = options_of_pod(pod, &claim, &plane, &container);
    let night = |options: &[String], code| {
        container.run(options, items(&pod["containers"][0]["args"]).map(text)).exits(code);
        let baseline = claim.join("last.json");
        let report: Value = serde_json::from_slice(&fs::read(&baseline).unwrap()).unwrap();
        let finding = items(&report["findings"]).find(|finding| finding["check"] == "node-pinned").unwrap();
        (text(&finding["change"]).to_owned(), baseline.metadata().unwrap().uid())
    };

    let (change, owner) = night(&options, 1);
    assert_eq!(change, "new");
    assert_ne!(owner, claim.metadata().unwrap().uid(), "the image's user wrote it, and not the one who ran buildah");

    // OpenShift picks another UID, with the group 0.
    options.push("--user=54321:0".to_owned());
    let (change, next_owner) = night(&options, 0);
    assert_eq!(change, "unchanged");
    assert_ne!(next_owner, owner);
}

#[test]
#[ignore = "needs a control plane, buildah, and the output of release/build"]
fn the_image_has_time_zones_and_certificate_authorities() {
    let (plane, container) = (ControlPlane::start(), Container::new());
    let cron_job = |name: &str, created: &str| {
        json!({
            "apiVersion": "batch/v1", "kind": "CronJob",
            "metadata": {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": created},
            "spec": {"schedule": "0 3 * * *", "timeZone": "Asia/Tokyo"},
        })
    };
    // The newer one dates the file, and is not due yet.
    let overdue = json!([cron_job("backup", "2020-01-01T00:00:00Z"), cron_job("newer", "2020-01-05T00:00:00Z")]);
    let no_authority = kubeconfig("local", &json!({"server": plane.url()}), &json!({"token": "any"}));
    let (overdue, no_authority) = (overdue.to_string(), no_authority.to_string());
    let input = container.volume([("overdue.json", overdue.as_str()), ("kubeconfig", &no_authority)]);
    let options = [mount(&input, "/input", true)];
    let run = |line: &'static str| container.run(&options, line.split(' '));

    let scan = run("scan /input/overdue.json --check cronjob-not-running -o json");
    assert_eq!(scan.exits(0).rows(), ["cronjob-not-running CronJob shop/backup"]);

    // With no authorities at all, it would fail before it saw the server's certificate.
    let refusal = run("scan --kubeconfig /input/kubeconfig").exits(2).stderr;
    assert!(refusal.contains("UnknownIssuer"), "{refusal}");
}
