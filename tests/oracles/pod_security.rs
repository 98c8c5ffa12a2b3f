//! Our Pod Security verdict equals that of a server-side dry run.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use testbed::{ControlPlane, run};

const PODS: usize = 4000;
/// On both sides of each version at which a rule changes, and one that is newer than the server.
const VERSIONS: &[&str] = &[
    "v1.7", "v1.8", "v1.18", "v1.19", "v1.22", "v1.23", "v1.25", "v1.27", "v1.29", "v1.31", "v1.32", "v1.34", "v1.99",
    "latest",
];

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn we_refuse_the_pods_that_the_server_refuses() {
    let plane = ControlPlane::start();
    let namespace = |(level, version): (&str, &&str)| {
        let labels =
            json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version});
        let name = format!("{level}-{}", version.replace('.', "-"));
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
    };
    let namespaces =
        plane.create(&["baseline", "restricted"].into_iter().cartesian_product(VERSIONS).map(namespace).collect_vec());
    let mut random = Rng::with_seed(1);
    let pods = (0..PODS).map(|number| pod(number, &namespaces[number % namespaces.len()], &mut random)).collect_vec();

    // Some combinations are not valid pods, and never reach Pod Security.
    let answers = pods.iter().zip(plane.dry_run(&pods));
    let judged = answers
        .filter(|(_, answer)| !answer.as_ref().is_err_and(|message| message.contains("is invalid")))
        .collect_vec();
    let row = |pod: &Value| {
        let [namespace, name] = ["namespace", "name"].map(|key| pod["metadata"][key].as_str().unwrap());
        format!("admission-will-refuse Pod {namespace}/{name}")
    };
    let refused: BTreeSet<_> = judged.iter().filter(|(_, answer)| answer.is_err()).map(|(pod, _)| row(pod)).collect();
    assert!(
        refused.len() >= 1000 && judged.len() - refused.len() >= 1000,
        "{} of {} refused",
        refused.len(),
        judged.len()
    );

    let version = &plane.get("/version")["gitVersion"];
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}, "status": {"nodeInfo": {"kubeletVersion": version}}});
    let file = plane.folder().join("pods.jsonl");
    std::fs::write(&file, judged.iter().map(|(pod, _)| *pod).chain(&namespaces).chain([&node]).join("\n")).unwrap();
    let found = run(["scan", "-o", "json", "--check", "admission-will-refuse", file.to_str().unwrap()]).exits(0).rows();
    for (pod, answer) in &judged {
        assert_eq!(found.binary_search(&row(pod)).is_ok(), answer.is_err(), "{pod}\n{:?}", answer.as_ref().err());
    }
}

/// A pod that meets `restricted`, with a few settings changed.
fn pod(number: usize, namespace: &Value, random: &mut Rng) -> Value {
    let container = |name| {
        let context = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
        json!([{"name": name, "image": "app", "securityContext": context}])
    };
    let mut pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"namespace": namespace["metadata"]["name"], "name": format!("p{number}")},
        "spec": {
            "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": container("main"), "initContainers": container("init"),
        },
    });
    let changes = [POD_CHANGES, CONTAINER_CHANGES, CONTEXT_CHANGES].map(|text| text.trim().lines().collect_vec());
    for _ in 0..random.usize(1..=3) {
        let place = random.choice(["containers", "initContainers"]).unwrap();
        let (target, changes) = match random.u8(..5) {
            0 | 1 => (&mut pod, &changes[0]),
            2 => (&mut pod["spec"][place][0], &changes[1]),
            3 => (&mut pod["spec"][place][0], &changes[2]),
            _ => (&mut pod["spec"], &changes[2]),
        };
        let (path, values) = random.choice(changes).unwrap().split_once(' ').unwrap();
        let field = path.split('>').fold(target, |object, key| &mut object[key]);
        *field = serde_json::from_str(random.choice(values.split(" | ").collect_vec()).unwrap()).unwrap();
    }
    if random.u8(..20) == 0 {
        make_windows(&mut pod["spec"], random);
    }
    pod
}

/// A Windows pod may have none of the Linux settings.
fn make_windows(spec: &mut Value, random: &mut Rng) {
    spec["os"] = json!({"name": "windows"});
    spec["securityContext"] = json!({"runAsNonRoot": true});
    for place in ["containers", "initContainers"] {
        spec[place][0]["securityContext"] = Value::Null;
    }
    if random.u8(..4) == 0 {
        spec["hostNetwork"] = true.into();
        spec["securityContext"]["windowsOptions"] = json!({"hostProcess": true});
    }
}

// Each line is a path, then the values to choose from.
const POD_CHANGES: &str = r#"
spec>hostNetwork true | false
spec>hostPID true | false
spec>hostIPC true | false
spec>hostUsers true | false
spec>volumes [{"name":"v","hostPath":{"path":"/"}}] | [{"name":"v","nfs":{"server":"s","path":"/"}}] | [{"name":"v"}]
spec>volumes [{"name":"v","csi":{"driver":"d"}}] | [{"name":"v","persistentVolumeClaim":{"claimName":"c"}}] | [{"name":"v","gitRepo":{"repository":"r"}}]
spec>securityContext>sysctls [{"name":"kernel.shm_rmid_forced","value":"1"}] | [{"name":"kernel.msgmax","value":"1"}]
spec>securityContext>sysctls [{"name":"net.ipv4.ip_local_reserved_ports","value":"1"}] | [{"name":"net.ipv4.tcp_fin_timeout","value":"1"}] | [{"name":"net.ipv4.tcp_rmem","value":"1"}]
metadata>annotations>container.apparmor.security.beta.kubernetes.io/main "unconfined" | "runtime/default" | "localhost/p" | ""
metadata>annotations>seccomp.security.alpha.kubernetes.io/pod "unconfined" | "runtime/default" | "docker/default"
metadata>annotations>container.seccomp.security.alpha.kubernetes.io/main "unconfined" | "localhost/p"
metadata>annotations>container.seccomp.security.alpha.kubernetes.io/absent "unconfined"
"#;

const CONTAINER_CHANGES: &str = r#"
ports [{"containerPort":80}] | [{"containerPort":80,"hostPort":80}]
livenessProbe {"httpGet":{"port":80}} | {"httpGet":{"port":80,"host":"db"}} | {"tcpSocket":{"port":80,"host":"db"}}
lifecycle {"preStop":{"httpGet":{"port":80,"host":"db"}}} | {"postStart":{"exec":{"command":["true"]}}}
securityContext {"privileged":true} | {"privileged":false} | null
securityContext>allowPrivilegeEscalation true | null
securityContext>capabilities>drop ["NET_RAW"] | ["all"] | ["KILL","ALL"]
securityContext>capabilities>add ["NET_BIND_SERVICE"] | ["CHOWN"] | ["NET_RAW"] | ["CAP_CHOWN"]
securityContext>procMount "Default" | "Unmasked"
"#;

/// Valid for the pod and for a container.
const CONTEXT_CHANGES: &str = r#"
securityContext>runAsNonRoot true | false | null
securityContext>runAsUser 0 | 1000
securityContext>seccompProfile null | {"type":"Unconfined"} | {"type":"Localhost","localhostProfile":"p"}
securityContext>appArmorProfile {"type":"Unconfined"} | {"type":"RuntimeDefault"}
securityContext>seLinuxOptions {"type":"container_t"} | {"type":"container_engine_t"} | {"type":"spc_t"} | {"user":"u"} | {"role":"r"} | {"level":"s0"}
"#;
