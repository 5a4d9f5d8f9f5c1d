//! An HTTP server on loopback that records its requests.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    /// By name in lower case.
    pub headers: HashMap<String, String>,
    pub body: String,
}

pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    /// How long after it the server closes the connection, without having said so.
    closes_after: Option<Duration>,
}

impl Reply {
    pub fn new(status: u16, body: impl AsRef<[u8]>) -> Reply {
        Reply { status, headers: String::new(), body: body.as_ref().to_vec(), closes_after: None }
    }

    pub fn ok(body: impl AsRef<[u8]>) -> Reply {
        Reply::new(200, body)
    }

    /// The server closes the connection instead.
    pub fn none() -> Reply {
        Reply::new(0, "")
    }

    pub fn then_close(self, after: Duration) -> Reply {
        Reply { closes_after: Some(after), ..self }
    }

    pub fn redirect(location: &str) -> Reply {
        Reply::new(302, "").header("Location", location)
    }

    pub fn header(self, name: &str, value: &str) -> Reply {
        Reply { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }
}

/// An HTTP/1.1 server on loopback that remembers what it was sent.
pub struct Server {
    pub port: u16,
    /// For a server with TLS: its certificate, in PEM.
    pub certificate: String,
    seen: Arc<Seen>,
}

struct Seen {
    connections: AtomicUsize,
    requests: Mutex<Vec<Request>>,
    answer: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
}

impl Server {
    pub fn new(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Server {
        Server::start(None, Box::new(answer))
    }

    pub fn with_tls(name: &str, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Server {
        let issued = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(issued.signing_key.serialize_der());
        #[expect(deprecated, reason = "it is the provider that the host uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![issued.cert.der().clone()], key.into())
            .unwrap();
        Server { certificate: issued.cert.pem(), ..Server::start(Some(Arc::new(config)), Box::new(answer)) }
    }

    fn start(tls: Option<Arc<ServerConfig>>, answer: Box<dyn Fn(&Request) -> Reply + Send + Sync>) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let seen = Arc::new(Seen { connections: AtomicUsize::new(0), requests: Mutex::default(), answer });
        let server = Server {
            port: listener.local_addr().unwrap().port(),
            certificate: String::new(),
            seen: seen.clone(),
        };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                seen.connections.fetch_add(1, Ordering::SeqCst);
                let (seen, tls) = (seen.clone(), tls.clone());
                thread::spawn(move || match tls {
                    Some(config) => serve(
                        StreamOwned::new(ServerConnection::new(config).unwrap(), tunnelled(stream)?),
                        &seen,
                    ),
                    None => serve(stream, &seen),
                });
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The flag that keeps a name on this server.
    pub fn pin(&self, name: &str) -> String {
        format!("--resolve={name}:{}:127.0.0.1", self.port)
    }

    pub fn connections(&self) -> usize {
        self.seen.connections.load(Ordering::SeqCst)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.seen.requests.lock().unwrap().clone()
    }
}

/// A server with TLS is also its own proxy, so that it can stand for a host on port 443.
fn tunnelled(mut stream: TcpStream) -> io::Result<TcpStream> {
    let mut first = [0];
    if stream.peek(&mut first)? == 1 && first == *b"C" {
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    }
    Ok(stream)
}

fn serve(stream: impl Read + Write, seen: &Seen) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let head: Vec<_> =
            (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some([method, target, _]) =
            head.first().and_then(|line| <[&str; 3]>::try_from(line.split(' ').collect::<Vec<_>>()).ok())
        else {
            return Ok(());
        };
        let headers: HashMap<_, _> = head[1..]
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
            .collect();
        let mut body = String::new();
        (&mut stream)
            .take(headers.get("content-length").map_or(0, |length| length.parse().unwrap()))
            .read_to_string(&mut body)?;
        let request = Request { method: method.to_owned(), target: target.to_owned(), headers, body };
        seen.requests.lock().unwrap().push(request.clone());
        let Reply { status: status @ 1.., headers, body, closes_after } = (seen.answer)(&request) else {
            return Ok(());
        };
        let head = format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
        stream
            .get_mut()
            .write_all(&[head.as_bytes(), if request.method == "HEAD" { &[] } else { &body }].concat())?;
        stream.get_mut().flush()?;
        if let Some(pause) = closes_after {
            thread::sleep(pause);
            return Ok(());
        }
    }
}
