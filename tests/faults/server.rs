//! A TLS server that answers from a script, and otherwise as a healthy cluster.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};
use tempfile::TempDir;
use testbed::{Authority, Run};

use crate::cluster;

pub(crate) const TOKEN: &str = "sha256~planted-token";
/// The one path that takes a POST.
pub(crate) const WEBHOOK: &str = "/hooks/chat";

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub has_certificate: bool,
    /// How many requests for this path came before.
    pub turn: usize,
    pub time: Instant,
}

pub(crate) struct Reply {
    pub code: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Delivery {
    Whole,
    /// In ten parts, with a pause after each.
    Slowly(Duration),
    /// The connection closes halfway through the body.
    Cut,
    /// Half the body, then silence.
    Stalled,
    /// The connection closes with no answer.
    Never,
}

impl Reply {
    pub(crate) fn new(code: u16, media: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { code, headers: vec![("Content-Type", media.into())], body: body.into(), delivery: Delivery::Whole }
    }

    pub(crate) fn json(body: &Value) -> Self {
        Self::new(200, "application/json", body.to_string())
    }

    pub(crate) fn status(code: u16, message: &str) -> Self {
        Self { code, ..Self::json(&json!({"kind": "Status", "metadata": {}, "message": message, "code": code})) }
    }

    pub(crate) fn forbidden() -> Self {
        Self::status(403, r#"forbidden: User "auditor" cannot list resource"#)
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(crate) fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }
}

type Script = dyn Fn(&Request) -> Option<Reply> + Send + Sync;

/// When dropped, it asserts what must hold of every request.
pub(crate) struct Api {
    pub port: u16,
    pub authority: Authority,
    pub folder: TempDir,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Api {
    pub(crate) fn healthy() -> Self {
        Self::start(|_| None)
    }

    /// With a script for the list of pods alone.
    pub(crate) fn with_pods(script: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> Self {
        Self::start(move |request| (request.path == cluster::PODS).then(|| script(request)).flatten())
    }

    pub(crate) fn start(script: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let api = Self { port, authority: Authority::generate(), folder: TempDir::new().unwrap(), log: Arc::default() };
        api.write("ca.crt", &api.authority.pem());
        let (tls, log, script) = (tls(&api.authority), Arc::clone(&api.log), Arc::new(script));
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let stream = StreamOwned::new(ServerConnection::new(Arc::clone(&tls)).unwrap(), socket);
                let (log, script) = (Arc::clone(&log), Arc::clone(&script));
                thread::spawn(move || serve(BufReader::new(stream), &log, &*script));
            }
        });
        api
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path
    }

    /// Its entry in a kubeconfig.
    pub(crate) fn cluster(&self) -> Value {
        let server = format!("https://127.0.0.1:{}", self.port);
        json!({"server": server, "certificate-authority": self.folder.path().join("ca.crt")})
    }

    /// A scan through a kubeconfig in this server's folder.
    pub(crate) fn command(&self, cluster: &Value, user: &Value) -> Command {
        let mut command = cluster::scan();
        command.env("KUBECONFIG", self.write("kubeconfig", &testbed::kubeconfig("test", cluster, user).to_string()));
        command
    }

    pub(crate) fn scan(&self, args: &[&str]) -> Run {
        run(self.command(&self.cluster(), &json!({"token": TOKEN})).args(args))
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }

    pub(crate) fn requests_for(&self, path: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.path == path).collect()
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        for request in self.requests().iter().filter(|request| request.method != "CONNECT" && !thread::panicking()) {
            assert_eq!(request.method, if request.path == WEBHOOK { "POST" } else { "GET" });
            assert!(!request.path.contains("secrets") && !request.path.contains("configmaps"), "{}", request.path);
            assert!(request.headers["user-agent"].starts_with("cluster-audit/"));
        }
    }
}

/// Runs the command, which must not show the token, whatever else happens.
pub(crate) fn run(command: &mut Command) -> Run {
    let run = Run::from(command.output().unwrap());
    assert!(!run.stdout.contains(TOKEN) && !run.stderr.contains(TOKEN), "{run:?}");
    run
}

fn tls(authority: &Authority) -> Arc<ServerConfig> {
    let certificate = |pem: String| CertificateDer::from_pem_slice(pem.as_bytes()).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(certificate(authority.pem())).unwrap();
    #[expect(deprecated, reason = "it is the provider that kube brings")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider));
    let clients = clients.allow_unauthenticated().build().unwrap();
    let identity = authority.issue("server");
    let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
    let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    config
        .with_client_cert_verifier(clients)
        .with_single_cert(vec![certificate(identity.certificate)], key)
        .unwrap()
        .into()
}

type Stream = BufReader<StreamOwned<ServerConnection, TcpStream>>;

fn serve(mut stream: Stream, log: &Mutex<Vec<Request>>, script: &Script) -> io::Result<()> {
    stream.get_ref().sock.set_nodelay(true)?;
    while let Some(mut request) = read_request(&mut stream) {
        let length = request.headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        stream.read_exact(&mut vec![0; length])?;
        request.has_certificate = stream.get_ref().conn.peer_certificates().is_some();
        let mut log = log.lock().unwrap();
        request.turn = log.iter().filter(|earlier| earlier.path == request.path).count();
        log.push(request.clone());
        drop(log);

        let Reply { code, mut headers, body, delivery } = script(&request).unwrap_or_else(|| cluster::answer(&request));
        if delivery == Delivery::Never {
            break;
        }
        headers.push(("Content-Length", body.len().to_string()));
        let lines: Vec<_> = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let out = stream.get_mut();
        out.write_all(format!("HTTP/1.1 {code} \r\n{}\r\n", lines.concat()).as_bytes())?;
        match delivery {
            Delivery::Slowly(pause) => {
                for part in body.chunks(body.len().div_ceil(10)) {
                    out.write_all(part)?;
                    thread::sleep(pause);
                }
            }
            Delivery::Cut => return out.write_all(&body[..body.len() / 2]),
            Delivery::Stalled => out.write_all(&body[..body.len() / 2])?,
            _ => out.write_all(&body)?,
        }
    }
    Ok(())
}

/// `None` once the client has left.
pub(crate) fn read_request(stream: &mut impl BufRead) -> Option<Request> {
    let mut lines = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let (method, target) = first.rsplit_once(' ')?.0.split_once(' ')?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    Some(Request {
        method: method.into(),
        path: path.into(),
        query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        headers: lines.filter_map(header).collect(),
        has_certificate: false,
        turn: 0,
        time: Instant::now(),
    })
}
