//! Fetches a page, and asks for the next as soon as this one's first bytes name it. The server then prepares one page
//! while it still sends the other; waiting for each whole page would leave it idle in between.

use std::cell::Cell;
use std::future::{pending, ready};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::sync::oneshot;

use super::failure::Failure;
use super::page::Page;
use super::server::Server;

pub struct Fetch<'a> {
    /// Empty for the first page.
    pub token: String,
    page: LocalBoxFuture<'a, Result<Page, Failure>>,
    next_token: oneshot::Receiver<String>,
}

impl<'a> Fetch<'a> {
    pub fn new(server: &'a Server, path: String, accept: &'static str, token: &str) -> Self {
        let (sender, next_token) = oneshot::channel();
        let page = async move {
            let sender = Cell::new(Some(sender));
            let peek = |start: &[u8]| _ = Page::peek_next(start).and_then(|token| sender.take()?.send(token).ok());
            server.get(&path, accept, &peek, Page::parse).await
        };
        Self { token: token.to_owned(), page: page.boxed_local(), next_token }
    }

    /// Gives this page, and the fetch of the next if `start` could begin that meanwhile.
    pub async fn finish(self, start: impl Fn(&str) -> Self) -> (Result<Page, Failure>, Option<Self>) {
        let mut ahead = None;
        let run_ahead = async {
            if let Ok(token) = self.next_token.await {
                let next = ahead.insert(start(&token));
                next.page = ready((&mut next.page).await).boxed_local();
            }
            pending().await
        };
        let page = tokio::select! {
            biased;
            page = self.page => page,
            never = run_ahead => never,
        };
        (page, ahead)
    }
}
