//! A server that a subject's tests can talk to. Unlike a file, it remembers what their runs did.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

pub struct Witness {
    address: SocketAddr,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Witness {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let witness = Self {
            address: listener.local_addr().unwrap(),
            heard: Arc::default(),
        };
        let heard = Arc::clone(&witness.heard);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(Ok(line)) = BufReader::new(&stream).lines().next() else {
                    continue;
                };
                let mut heard = heard.lock().unwrap();
                let _ = write!(
                    stream,
                    "{}",
                    heard.iter().filter(|old| **old == line).count()
                );
                heard.push(line);
            }
        });
        witness
    }

    /// One line of source: a function `tell` that sends a line, and returns how often the witness
    /// had heard that line before.
    pub fn source(&self) -> String {
        format!(
            "#[cfg_attr(any(), mutants::skip)] pub fn tell(line: &str) -> usize {{ \
             let mut stream = std::net::TcpStream::connect(\"{}\").unwrap(); \
             std::io::Write::write_all(&mut stream, format!(\"{{line}}\\n\").as_bytes()).unwrap(); \
             std::io::read_to_string(stream).unwrap().parse().unwrap() }}",
            self.address
        )
    }

    /// All lines since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }

    pub fn has_heard(&self, line: &str) -> bool {
        self.heard.lock().unwrap().iter().any(|heard| heard == line)
    }
}
