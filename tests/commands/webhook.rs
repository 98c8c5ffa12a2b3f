//! An incoming webhook on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

/// The part of the URL that is a password.
pub(crate) const TOKEN: &str = "planted-token";

pub(crate) struct Webhook {
    pub url: String,
    texts: Arc<Mutex<Vec<String>>>,
}

impl Webhook {
    pub(crate) fn working() -> Self {
        Self::answering(|_| 200)
    }

    /// The script is given the number of earlier requests, and returns a status, or 0 to hang up.
    pub(crate) fn answering(script: impl Fn(usize) -> u16 + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/hooks/{TOKEN}?a=b", listener.local_addr().unwrap());
        let (webhook, location) = (Self { url: url.clone(), texts: Arc::default() }, url);
        let texts = Arc::clone(&webhook.texts);
        thread::spawn(move || {
            for (turn, mut socket) in listener.incoming().flatten().enumerate() {
                let text = read_text(&mut BufReader::new(&socket));
                texts.lock().unwrap().push(text);
                // Mattermost's errors quote the token.
                let headers = format!("Location: {location}\r\nRetry-After: 1\r\nConnection: close");
                if let status @ 1.. = script(turn) {
                    let _ = write!(socket, "HTTP/1.1 {status} {TOKEN}\r\n{headers}\r\n\r\n{TOKEN}");
                }
            }
        });
        webhook
    }

    /// The messages since the last call.
    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.texts.lock().unwrap())
    }

    #[track_caller]
    pub(crate) fn take_one(&self) -> String {
        let [text] = self.take().try_into().unwrap();
        text
    }
}

fn read_text(request: &mut impl BufRead) -> String {
    let head: Vec<_> = request.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    assert_eq!(head[0], format!("POST /hooks/{TOKEN}?a=b HTTP/1.1"));
    assert!(head.contains(&"content-type: application/json".to_owned()));
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let body: Value = serde_json::from_reader(request.take(length.parse().unwrap())).unwrap();
    assert_eq!(body["unfurl_links"], false);
    body["text"].as_str().unwrap().to_owned()
}
