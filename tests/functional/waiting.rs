//! Tests that sleep or block: their runs overlap, and a deadlock is seen at once.

use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::fixture::{Fixture, list, mutant, omitted, processes_with};

/// Only the mutants of `checked` can be detected.
const FUNCTIONS: &str = "pub fn checked() -> u8 { 7 }
    pub fn unchecked() -> [u8; 6] { [2, 3, 4, 5, 6, 7] }\n";

/// Runs `lab mutants`, and also returns how many processes with this mark were seen at once.
fn most_at_once(fixture: &Fixture, options: &str, mark: &str) -> (Value, usize) {
    let arguments = format!("mutants --operators pit --format json --no-shortcut reuse {options}");
    let output = std::fs::File::create(fixture.path("../output")).unwrap();
    let mut command = fixture.command(&arguments);
    let command = command.stdout(output).stderr(Stdio::null());
    let (mut lab, mut most) = (command.spawn().unwrap(), 0);
    while lab.try_wait().unwrap().is_none() {
        most = most.max(processes_with(mark).len());
        std::thread::sleep(Duration::from_millis(30));
    }
    let report = serde_json::from_slice(&fixture.read("../output")).unwrap();
    (report, most)
}

#[track_caller]
fn check_only_true_kills(report: &Value) {
    assert_eq!(report["omissions"], serde_json::json!([]));
    for mutant in list(&report["mutants"]) {
        let is_checked = mutant["function"] == "checked";
        let expected = if is_checked { "killed" } else { "survived" };
        assert_eq!(mutant["status"], expected, "{mutant}");
    }
}

#[test]
fn the_runs_of_a_test_that_waits_overlap_unless_they_are_to_take_turns() {
    let test = r#"#[test] fn test() {
        let folder = std::env::temp_dir().join("own");
        std::fs::create_dir(&folder).unwrap();
        assert_eq!(checked(), 7);
        unchecked();
        std::process::Command::new("sleep").arg("MARK").status().unwrap();
        std::fs::remove_dir(&folder).unwrap();
    }"#;
    let mark = format!("0.3000{}", std::process::id());
    let fixture = Fixture::library(&format!("{FUNCTIONS}{}", test.replace("MARK", &mark)));
    let (overlapped, most) = most_at_once(&fixture, "--jobs 2", &mark);
    check_only_true_kills(&overlapped);
    assert!(most > 2, "{most}");
    for (options, allowed) in [("--no-shortcut overlapping", 2), ("--serial", 1)] {
        let (report, most) = most_at_once(&fixture, &format!("--jobs 2 {options}"), &mark);
        assert_eq!(report["mutants"], overlapped["mutants"]);
        check_only_true_kills(&report);
        assert!(most <= allowed, "{options}: {most}");
    }
}

#[test]
fn a_test_that_fails_only_in_a_crowd_keeps_only_its_true_kills() {
    // Counting the runs under way stands in for a deadline that they would make it miss.
    let test = r#"#[cfg(test)] fn minds_crowds() {
        let own = std::env::temp_dir();
        std::fs::write(own.join("running"), "").unwrap();
        std::thread::sleep(std::time::Duration::from_millis(150));
        let all = std::fs::read_dir(own.parent().unwrap()).unwrap().flatten();
        assert!(all.filter(|folder| folder.path().join("running").exists()).count() <= 2);
        std::fs::remove_file(own.join("running")).unwrap();
    }
    #[test] fn test() { unchecked(); minds_crowds(); assert_eq!(checked(), 7); }
    #[test] fn a() { minds_crowds() }
    #[test] fn b() { minds_crowds() }
    #[test] fn c() { minds_crowds() }"#;
    let fixture = Fixture::library(&format!("{FUNCTIONS}{test}"));
    check_only_true_kills(&fixture.json("mutants --operators pit --jobs 2"));
}

#[test]
fn a_deadlock_is_seen_at_once_and_a_wait_that_will_end_is_none() {
    let fixture = Fixture::library(
        r#"pub fn is_ready() -> bool { true }
        #[cfg(test)] mod tests {
            use std::io::{Read, Write};
            use std::os::{fd::AsRawFd, unix::net::UnixStream};
            use std::sync::mpsc::channel;
            use std::{process::Command, thread, time::Duration};
            extern "C" {
                fn alarm(seconds: u32) -> u32;
                fn epoll_create1(flags: i32) -> i32;
                fn epoll_wait(epoll: i32, events: *mut [u64; 2], most: i32, time: i32) -> i32;
                fn poll(watched: *mut [i32; 2], count: u64, time: i32) -> i32;
                fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
                fn timerfd_create(clock: i32, flags: i32) -> i32;
                fn timerfd_settime(timer: i32, flags: i32, new: *const [i64; 4], old: usize) -> i32;
                fn write(to: i32, bytes: *const u8, count: usize) -> isize;
            }
            const SHORT: Duration = Duration::from_millis(300);
            fn await_input(from: i32) { while unsafe { poll(&mut [from, 1], 1, -1) } != 1 {} }

            #[test] fn stuck_on_a_channel() {
                let (_sender, receiver) = channel::<()>();
                thread::spawn(move || receiver.recv()).join().unwrap().unwrap();
            }
            #[test] fn stuck_as_an_idle_runtime() {
                let _signals = UnixStream::pair().unwrap();
                unsafe { epoll_wait(epoll_create1(0), &mut [0; 2], 1, -1) };
            }
            #[test] fn stuck_with_a_child() {
                let (reader, _writer) = std::io::pipe().unwrap();
                Command::new("cat").stdin(reader).status().unwrap();
            }

            #[test] fn ends_after_a_thread() { thread::spawn(|| thread::sleep(SHORT)).join().unwrap() }
            #[test] fn ends_after_a_child() { Command::new("sleep").arg("0.3").output().unwrap(); }
            #[test] fn ends_by_the_time_limit_of_a_socket() {
                let (mut ours, _theirs) = UnixStream::pair().unwrap();
                ours.set_read_timeout(Some(SHORT)).unwrap();
                ours.read(&mut [0]).unwrap_err();
            }
            #[test] fn ends_by_a_timer() {
                let timer = unsafe { timerfd_create(1, 0) };
                unsafe { timerfd_settime(timer, 0, &[0, 0, 0, 300_000_000], 0) };
                await_input(timer);
            }
            #[test] fn ends_by_an_alarm() {
                static WRITER: std::sync::OnceLock<std::io::PipeWriter> = std::sync::OnceLock::new();
                extern "C" fn wake(_: i32) { unsafe { write(WRITER.get().unwrap().as_raw_fd(), &0, 1) }; }
                let (reader, writer) = std::io::pipe().unwrap();
                WRITER.set(writer).unwrap();
                unsafe { (signal(14, wake), alarm(1)) };
                await_input(reader.as_raw_fd());
            }
            #[test] fn ends_after_much_back_and_forth() {
                let ((mut from_us, mut ours), (mut from_them, mut theirs)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
                thread::spawn(move || std::io::copy(&mut from_us, &mut theirs));
                for _ in 0..5000 { ours.write_all(&[0]).unwrap(); from_them.read_exact(&mut [0]).unwrap(); }
            }
            #[test] fn waits_on_the_mutant() { while !super::is_ready() { thread::park() } }
        }"#,
    );
    // Without the shortcut, the tests that are stuck would take a day.
    let report = fixture.json("mutants --operators pit --timeout 86400");
    let left_out = Vec::from_iter(omitted(&report, "test").into_iter().map(|(name, _)| name));
    let stuck = ["as_an_idle_runtime", "on_a_channel", "with_a_child"];
    assert_eq!(
        left_out,
        stuck.map(|how| format!("demo::tests::stuck_{how}"))
    );
    assert_eq!(mutant(&report, 1, "true", "false")["status"], "timeout");
    let waited = "mutants --operators pit --test waits_on --no-shortcut deadlocks,reuse";
    assert_eq!(fixture.json(waited)["mutants"], report["mutants"]);
}
