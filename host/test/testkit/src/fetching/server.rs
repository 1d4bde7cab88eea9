//! A scripted HTTP/1.1 server on loopback, which can also play a proxy.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// How many requests for this path came before it.
    pub repeat: usize,
}

impl Seen {
    /// Every value of the header, joined.
    pub fn header(&self, name: &str) -> String {
        let named = self.headers.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.as_str()).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Default)]
pub struct Reply {
    status: u16,
    headers: Vec<u8>,
    body: Vec<u8>,
    cut_short: bool,
    /// The head is sent at once, and the body when this is cancelled.
    held: Option<CancellationToken>,
}

pub fn status(status: u16) -> Reply {
    Reply { status, ..Reply::default() }
}

pub fn ok(body: impl AsRef<[u8]>) -> Reply {
    status(200).body(body)
}

pub fn redirect(code: u16, to: impl AsRef<[u8]>) -> Reply {
    status(code).header("location", to)
}

impl Reply {
    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.headers.extend([name.as_bytes(), b": ", value.as_ref(), b"\r\n"].concat());
        self
    }

    pub fn body(self, body: impl AsRef<[u8]>) -> Self {
        Self { body: body.as_ref().to_vec(), ..self }
    }

    pub fn cut_short(self) -> Self {
        Self { cut_short: true, ..self }
    }

    pub fn held_until(self, release: &CancellationToken) -> Self {
        Self { held: Some(release.clone()), ..self }
    }
}

#[derive(Clone)]
pub struct Server {
    pub port: u16,
    script: Arc<dyn Fn(&Seen) -> Reply + Send + Sync>,
    log: watch::Sender<Vec<Seen>>,
    connections: Arc<Mutex<usize>>,
}

impl Server {
    /// A server without a robots.txt.
    pub async fn start(script: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        Self::bare(
            move |seen| if seen.path.ends_with("/robots.txt") { status(404) } else { script(seen) },
        )
        .await
    }

    /// A server whose script answers everything.
    pub async fn bare(script: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        Self::behind(|socket| async { Some(socket) }, script).await
    }

    /// A server that speaks HTTP after `handshake`.
    pub async fn behind<S, F>(
        handshake: impl Fn(TcpStream) -> F + Send + 'static,
        script: impl Fn(&Seen) -> Reply + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Option<S>> + Send + 'static,
        S: AsyncRead + AsyncWrite + Unpin + Send,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, log) = (listener.local_addr().unwrap().port(), watch::Sender::default());
        let server = Self { port, script: Arc::new(script), log, connections: Arc::default() };
        let listening = server.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                *listening.connections.lock().unwrap() += 1;
                let (server, stream) = (listening.clone(), handshake(socket));
                tokio::spawn(async move { server.serve(stream.await?).await });
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.log.borrow().clone()
    }

    /// The paths asked for, in order and joined by spaces.
    pub fn paths(&self) -> String {
        self.seen().into_iter().map(|seen| seen.path).collect::<Vec<_>>().join(" ")
    }

    pub fn connections(&self) -> usize {
        *self.connections.lock().unwrap()
    }

    pub async fn has_seen(&self, requests: usize) {
        self.log.subscribe().wait_for(|log| log.len() >= requests).await.unwrap();
    }

    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> Option<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let mut seen = read_request(&mut stream).await?;
            self.log.send_modify(|log| {
                seen.repeat = log.iter().filter(|earlier| earlier.path == seen.path).count();
                log.push(seen.clone());
            });
            let Reply { status, headers, body, cut_short, held } = (self.script)(&seen);
            let length = body.len() + usize::from(cut_short);
            let start = format!("HTTP/1.1 {status} -\r\ncontent-length: {length}\r\n");
            stream.write_all(&[start.as_bytes(), &headers, b"\r\n"].concat()).await.ok()?;
            if let Some(release) = held {
                release.cancelled().await;
            }
            stream.write_all(&body).await.ok()?;
            stream.flush().await.ok().filter(|()| !cut_short)?;
        }
    }
}

pub async fn read_request(stream: &mut BufReader<impl AsyncRead + Unpin>) -> Option<Seen> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        stream.read_until(b'\n', &mut head).await.ok().filter(|&read| read > 0)?;
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(&head).ok()?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let mut seen = Seen {
        method: request.method?.to_owned(),
        path: request.path?.to_owned(),
        headers: request.headers.iter().map(|h| (h.name.to_owned(), text(h.value))).collect(),
        body: String::new(),
        repeat: 0,
    };
    let length = seen.header("content-length").parse().unwrap_or(0);
    stream.take(length).read_to_string(&mut seen.body).await.ok()?;
    Some(seen)
}
