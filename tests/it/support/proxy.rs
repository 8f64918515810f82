//! A loopback link that can be slowed, stalled and cut.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

pub struct Proxy {
    pub port: u16,
    stalled: Arc<AtomicBool>,
    /// In bytes a second, from the server.
    download_rate: Arc<AtomicUsize>,
    sockets: Arc<Mutex<Vec<TcpStream>>>,
    /// For each connection, the bytes that it may still carry.
    allowances: Arc<Mutex<Vec<Arc<AtomicI64>>>>,
}

impl Proxy {
    pub fn start(to_port: u16, round_trip: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            port: listener.local_addr().unwrap().port(),
            stalled: Arc::default(),
            download_rate: Arc::new(usize::MAX.into()),
            sockets: Arc::default(),
            allowances: Arc::default(),
        };
        let stalled = proxy.stalled.clone();
        let sockets = proxy.sockets.clone();
        let allowances = proxy.allowances.clone();
        let download_rate = proxy.download_rate.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(("127.0.0.1", to_port)) else { return };
                let allowance = Arc::new(AtomicI64::new(i64::MAX));
                allowances.lock().unwrap().push(allowance.clone());
                let upload_rate = Arc::new(usize::MAX.into());
                for (from, to, rate) in [(&client, &server, upload_rate), (&server, &client, download_rate.clone())] {
                    to.set_nodelay(true).unwrap();
                    carry(
                        from.try_clone().unwrap(),
                        to.try_clone().unwrap(),
                        round_trip / 2,
                        stalled.clone(),
                        allowance.clone(),
                        rate,
                    );
                }
                sockets.lock().unwrap().extend([client, server]);
            }
        });
        proxy
    }

    pub fn limit_downloads(&self, bytes_per_second: usize) {
        self.download_rate.store(bytes_per_second, Ordering::Relaxed);
    }

    pub fn stall(&self, stalled: bool) {
        self.stalled.store(stalled, Ordering::Relaxed);
    }

    /// The connections that are open carry this much more and then nothing, not even their end. New ones work.
    #[cfg(feature = "gui")]
    pub fn silence_after(&self, bytes: i64) {
        self.allowances.lock().unwrap().drain(..).for_each(|allowance| allowance.store(bytes, Ordering::Relaxed));
    }

    pub fn cut(&self) {
        for socket in self.sockets.lock().unwrap().drain(..) {
            socket.shutdown(Shutdown::Both).ok();
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.cut();
        self.stall(false);
    }
}

fn carry(
    mut from: TcpStream,
    mut to: TcpStream,
    delay: Duration,
    stalled: Arc<AtomicBool>,
    allowance: Arc<AtomicI64>,
    rate: Arc<AtomicUsize>,
) {
    let (sender, in_flight) = mpsc::sync_channel::<(Instant, Vec<u8>)>(4096);
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            if sender.send((Instant::now() + delay, buffer[..count].to_vec())).is_err() {
                return;
            }
        }
    });
    thread::spawn(move || {
        for (due, bytes) in in_flight {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            while stalled.load(Ordering::Relaxed) {
                thread::sleep(Duration::from_millis(10));
            }
            let is_silenced = allowance.fetch_sub(bytes.len() as i64, Ordering::Relaxed) <= 0;
            if is_silenced {
                return;
            }
            let rate = rate.load(Ordering::Relaxed);
            for piece in bytes.chunks(rate / 50) {
                if to.write_all(piece).is_err() {
                    return;
                }
                thread::sleep(Duration::from_secs_f64(piece.len() as f64 / rate as f64));
            }
        }
        if allowance.load(Ordering::Relaxed) > 0 {
            to.shutdown(Shutdown::Write).ok();
        }
    });
}
