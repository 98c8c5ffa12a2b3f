//! Reaching the server through a proxy.

use std::io::{self, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::cluster::{assert_exact, assert_refused};
use crate::server::{Api, Reply, Request, TOKEN, read_request, run};

/// An HTTP proxy that tunnels to one server, whichever is asked for.
pub(crate) struct Proxy {
    pub url: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Proxy {
    pub(crate) fn to(api: &Api) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { url: format!("http://{}", listener.local_addr().unwrap()), log: Arc::default() };
        let (log, port) = (Arc::clone(&proxy.log), api.port);
        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                log.lock().unwrap().extend(read_request(&mut BufReader::new(&client)));
                let _ = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
                tunnel(client, port);
            }
        });
        proxy
    }

    pub(crate) fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

fn tunnel(client: TcpStream, port: u16) {
    let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
    for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
        thread::spawn(move || io::copy(&mut from, &mut to));
    }
}

#[test]
fn chooses_a_proxy_as_kubectl_does() {
    let api = Api::healthy();
    let proxy = Proxy::to(&api);
    let user = json!({"token": TOKEN});

    assert_exact(run(api.command(&api.cluster(), &user).env("HTTPS_PROXY", &proxy.url)));
    assert!(proxy.take_requests().is_empty(), "the environment's proxy is not for loopback");
    assert_exact(run(api.command(&api.cluster(), &user).env("HTTPS_PROXY", r"http://CORP\me@127.0.0.1:1")));

    // Only the proxy knows this name.
    let mut cluster = api.cluster();
    cluster["server"] = "https://api.cluster.invalid:6443".into();
    cluster["tls-server-name"] = "localhost".into();
    let bare = proxy.url.trim_start_matches("http://");
    assert_exact(run(api.command(&cluster, &user).env("https_proxy", bare).env("NO_PROXY", "example.com,")));
    assert_eq!(proxy.take_requests()[0].path, "api.cluster.invalid:6443");

    cluster["proxy-url"] = format!("http://me:secret@{bare}").into();
    assert_exact(run(api.command(&cluster, &user).env("NO_PROXY", "*")));
    let expected = format!("Basic {}", BASE64_STANDARD.encode("me:secret"));
    assert_eq!(proxy.take_requests()[0].headers["proxy-authorization"], expected);
}

#[test]
fn trusts_the_systems_authorities_for_an_https_proxy() {
    let (api, proxy) = (Api::healthy(), Api::start(|_| Some(Reply::new(403, "text/plain", ""))));
    let mut cluster = api.cluster();
    cluster["proxy-url"] = proxy.cluster()["server"].clone();
    let mut command = api.command(&cluster, &json!({}));
    assert_refused(run(&mut command), "certificate");
    assert!(proxy.requests().is_empty());
    run(command.env("SSL_CERT_FILE", proxy.folder.path().join("ca.crt"))).exits(2);
    assert_eq!(proxy.requests()[0].method, "CONNECT");
}

#[test]
fn logs_in_to_a_socks_proxy() {
    let (api, listener) = (Api::healthy(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut cluster = api.cluster();
    cluster["proxy-url"] = format!("socks5://me:secret@{}", listener.local_addr().unwrap()).into();
    let port = api.port;
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            // The offer of a password, the password, and the request to connect; each with its answer.
            let connect = [&[5, 1, 0, 1, 127, 0, 0, 1][..], &port.to_be_bytes()].concat();
            let steps: [(&[u8], &[u8]); 3] = [
                (&[5, 1, 2], &[5, 2]),
                (b"\x01\x02me\x06secret", &[1, 0]),
                (&connect, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
            ];
            for (expected, answer) in steps {
                let mut heard = vec![0; expected.len()];
                client.read_exact(&mut heard).unwrap();
                assert_eq!(heard, expected);
                client.write_all(answer).unwrap();
            }
            tunnel(client, port);
        }
    });
    assert_exact(run(&mut api.command(&cluster, &json!({}))));
}

#[test]
fn names_a_proxy_that_fails_but_not_its_password() {
    let (api, closed) = (Api::healthy(), testbed::ClosedPort::reserve());
    let mut cluster = api.cluster();
    for (scheme, cause) in [("http", "through the proxy http://127.0.0.1:"), ("gopher", "its proxy is not")] {
        cluster["proxy-url"] = closed.url().replace("https://", &format!("{scheme}://me:{TOKEN}@")).into();
        assert_refused(run(&mut api.command(&cluster, &json!({}))), cause);
    }
}
