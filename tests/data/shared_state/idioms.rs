use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

// Fields behind a guard and an index.
#[derive(Default)] pub struct Row { number: u32, tags: Vec<u8> }
#[derive(Default)] pub struct Sheet { top: RefCell<Row>, rows: Vec<Row> }
pub fn tag(sheet: &Sheet) { sheet.top.borrow_mut().tags.push(1); }
pub fn tags(sheet: &Sheet) -> usize { sheet.top.borrow().tags.len() } //= tag tag
pub fn number(sheet: &mut Sheet) { sheet.rows[0].number = 7; }
pub fn first(sheet: &Sheet) -> u32 { sheet.rows[0].number } //= number
#[test] fn sheet() {
    let mut sheet = Sheet { rows: vec![Row::default()], ..Sheet::default() };
    tag(&sheet); tags(&sheet); number(&mut sheet);
    sheet.rows.reserve(100_000);
    first(&sheet);
}

// A `get` that takes `&mut self` beside that of a map, and a struct that is replaced as a whole.
#[derive(Default)] pub struct Cache { map: HashMap<u8, u8> }
impl Cache {
    pub fn put(&mut self) { self.map.entry(1).or_default(); }
    pub fn get(&mut self) -> bool { self.map.get(&1).is_some() } //= put
    pub fn size(&self) -> usize { self.map.len() } //= put
    pub fn reset(&mut self) { *self = Self::default(); }
    pub fn is_empty(&self) -> bool { self.map.is_empty() } //= reset
}
#[test] fn cache() { let mut it = Cache::default(); it.put(); it.get(); it.size(); it.reset(); it.is_empty(); }

// One cell in two structs.
pub struct Token { flag: Arc<AtomicBool> }
pub struct Worker { stop: Arc<AtomicBool> }
pub fn pair() -> (Token, Worker) { let one = Arc::new(AtomicBool::new(false)); (Token { flag: one.clone() }, Worker { stop: one }) }
pub fn cancel(token: &Token) { token.flag.store(true, SeqCst); }
pub fn is_stopped(worker: &Worker) -> bool { worker.stop.load(SeqCst) } //= cancel
#[test] fn token() { let (token, worker) = pair(); cancel(&token); is_stopped(&worker); }

// Cells in a collection, and one behind a function.
pub struct Histogram { buckets: Vec<AtomicU8> }
pub fn hit(histogram: &Histogram) { histogram.buckets[0].fetch_add(1, SeqCst); }
pub fn hits(histogram: &Histogram) -> u8 { histogram.buckets[0].load(SeqCst) } //= hit
#[test] fn histogram() { let it = Histogram { buckets: vec![AtomicU8::new(0)] }; hit(&it); hits(&it); }

fn registry() -> &'static Mutex<Vec<u8>> { static ALL: Mutex<Vec<u8>> = Mutex::new(Vec::new()); &ALL }
pub fn wipe() { registry().lock().unwrap().clear(); }
pub fn register() { let _ = registry().lock().map(|mut all| all.push(1)); } //= wipe
pub fn registered() -> usize { registry().lock().unwrap().len() } //= register
#[test] fn registers() { wipe(); register(); registered(); }
