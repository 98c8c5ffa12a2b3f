//! Fetches a page, and asks for the next as soon as this one's first bytes name it. The server then prepares one page
//! while it still sends the other; waiting for each whole page would leave it idle in between.

use std::cell::Cell;
use std::future::{pending, ready};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::sync::oneshot;

use super::api_server::{ApiServer, Patience};
use super::failure::Failure;
use super::list_page::ListPage;

pub(crate) struct PageRequest<'a> {
    /// Empty for the first page.
    pub token: String,
    page: LocalBoxFuture<'a, Result<ListPage, Failure>>,
    next_token: oneshot::Receiver<String>,
}

impl<'a> PageRequest<'a> {
    pub(crate) fn new(
        server: &'a ApiServer,
        path: String,
        accept: &'static str,
        patience: Patience,
        token: &str,
    ) -> Self {
        let (sender, next_token) = oneshot::channel();
        let page = async move {
            let sender = Cell::new(Some(sender));
            let peek = |start: &[u8]| {
                _ = ListPage::peek_continue_token(start).and_then(|token| sender.take()?.send(token).ok());
            };
            server.get_with(&path, accept, patience, &peek, |body| ListPage::parse(&body)).await
        };
        Self { token: token.to_owned(), page: page.boxed_local(), next_token }
    }

    /// Gives this page, and the request for the next if `start` could begin that meanwhile, which is not before `room`.
    pub(crate) async fn finish(
        self,
        start: impl Fn(&str) -> Self,
        room: impl Future,
    ) -> (Result<ListPage, Failure>, Option<Self>) {
        let mut ahead = None;
        let run_ahead = async {
            if let Ok(token) = self.next_token.await {
                room.await;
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
