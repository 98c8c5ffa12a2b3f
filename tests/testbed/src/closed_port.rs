//! An address at which no server answers.

use tokio::net::TcpSocket;

/// Bound, so that no other test gets it, but not listening.
pub struct ClosedPort(TcpSocket);

impl ClosedPort {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.0.local_addr().unwrap())
    }
}
