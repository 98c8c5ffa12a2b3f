//! Runs commands in turn, and prints what they cost.

use std::fmt::Display;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{io, thread};

use testbed::{ControlPlane, Run};

pub(crate) struct Contender<'a> {
    name: String,
    words: Vec<String>,
    input: Option<&'a Path>,
    /// The server that it talks to, and the start of its User-Agent.
    server: Option<(&'a ControlPlane, &'static str)>,
}

/// Seconds and megabytes. The peak of a pipeline is that of its largest process.
pub(crate) struct Figures {
    pub name: String,
    wall: f64,
    cpu: f64,
    pub peak: f64,
    /// Of etcd and the API server together.
    server_cpu: f64,
    requests: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Goal {
    AtLeast(f64),
    AtMost(f64),
    None,
}

impl<'a> Contender<'a> {
    pub(crate) fn new(name: &str, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { name: name.into(), words: words.into_iter().map(Into::into).collect(), input: None, server: None }
    }

    pub(crate) fn on(self, plane: &'a ControlPlane, agent: &'static str) -> Self {
        Self { server: Some((plane, agent)), ..self }
    }

    /// Gets the file through a pipe.
    pub(crate) fn fed(self, input: &'a Path) -> Self {
        Self { input: Some(input), ..self }
    }

    pub(crate) fn output(&self) -> Run {
        self.run(Stdio::piped())
    }

    /// The last line of standard error is that of GNU time.
    fn run(&self, stdout: Stdio) -> Run {
        let mut command = self.server.map_or_else(|| Command::new("time"), |(plane, _)| plane.command("time"));
        command.args(["-f", "%U %S %M"]).args(&self.words).stdin(Stdio::piped()).stdout(stdout).stderr(Stdio::piped());
        let mut child = command.spawn().expect("GNU time is installed");
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            scope.spawn(move || self.input.map(|path| io::copy(&mut File::open(path)?, &mut stdin)));
            Run::from(child.wait_with_output().unwrap()).exits(0)
        })
    }

    /// The mean of so many runs. The kernel adds them up before it rounds, so it can time a short command.
    pub(crate) fn cpu_time(&self, runs: u8) -> f64 {
        let before = seconds("self", OF_CHILDREN);
        for _ in 0..runs {
            self.run(Stdio::null());
        }
        (seconds("self", OF_CHILDREN) - before) / f64::from(runs)
    }

    fn measure(&self) -> Figures {
        let requests = || self.server.map_or(0, |(plane, agent)| plane.requests_from(agent).len());
        let server_cpu = || self.server.map_or(0.0, |(plane, _)| plane.process_ids().map(|id| seconds(id, OWN)).sum());
        let (requests_before, cpu_before, start) = (requests(), server_cpu(), Instant::now());
        let stderr = self.run(Stdio::null()).stderr;
        let (wall, server_cpu) = (start.elapsed().as_secs_f64(), server_cpu() - cpu_before);
        let used: Vec<f64> = stderr.lines().last().unwrap().split(' ').map(|word| word.parse().unwrap()).collect();
        let (name, requests) = (self.name.clone(), requests() - requests_before);
        Figures { name, wall, cpu: used[0] + used[1], peak: used[2] / 1024.0, server_cpu, requests }
    }
}

/// A contender that takes longer varies little, and runs only in every third round.
const SLOW_SECONDS: f64 = 4.0;

/// Where `utime` and `stime` stand in a process's `stat`, and where `cutime` and `cstime` do.
const OWN: usize = 13;
const OF_CHILDREN: usize = 15;

/// The sum of two such fields, which count hundredths of a second.
fn seconds(process: impl Display, first: usize) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    stat.split(' ').skip(first).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

/// Interleaves the contenders, so that a change in the machine's load touches all alike, and prints their means.
///
/// Every second scan or so costs the server a second more, probably for garbage collection. In a fixed order that would hit
/// the same contender each round, and a median would have all of it or none.
pub(crate) fn race<const N: usize>(contenders: [Contender; N], rounds: usize) -> [Figures; N] {
    let (mut runs, mut random) =
        (contenders.map(|contender| (contender, Vec::<Figures>::new())), fastrand::Rng::with_seed(1));
    let mut order: Vec<_> = (0..N).collect();
    for round in 0..rounds {
        random.shuffle(&mut order);
        for position in &order {
            let (contender, figures) = &mut runs[*position];
            let is_slow = figures.first().is_some_and(|first| first.wall > SLOW_SECONDS);
            if !is_slow || round % 3 == 0 {
                figures.push(contender.measure());
            }
        }
    }
    let means = runs.map(|(_, figures)| Figures::mean(&figures));
    println!(
        "\n| command | wall time | CPU time | peak memory | server CPU time | requests |\n{}|",
        "| --- ".repeat(6)
    );
    for Figures { name, wall, cpu, peak, server_cpu, requests } in &means {
        let server = if *requests == 0 { "|".to_owned() } else { format!("{server_cpu:.2} s | {requests}") };
        println!("| {name} | {wall:.2} s | {cpu:.2} s | {peak:.0} MB | {server} |");
    }
    println!();
    means
}

impl Figures {
    fn mean(runs: &[Self]) -> Self {
        let count: f64 = runs.iter().map(|_| 1.0).sum();
        let of = |figure: fn(&Self) -> f64| runs.iter().map(figure).sum::<f64>() / count;
        Self {
            name: runs[0].name.clone(),
            wall: of(|run| run.wall),
            cpu: of(|run| run.cpu),
            peak: of(|run| run.peak),
            server_cpu: of(|run| run.server_cpu),
            requests: runs[0].requests,
        }
    }

    /// Prints these figures as multiples of the other's.
    pub(crate) fn compare(&self, other: &Self, wall: Goal, peak: Goal) {
        let mut ratios = vec![
            ("wall time", self.wall / other.wall, wall),
            ("CPU time", self.cpu / other.cpu, Goal::None),
            ("memory", self.peak / other.peak, peak),
        ];
        if self.requests > 0 {
            ratios.push(("server CPU time", self.server_cpu / other.server_cpu, Goal::None));
        }
        let parts = ratios.iter().map(|(what, ratio, goal)| format!("{ratio:.2}x the {what}{}", goal.verdict(*ratio)));
        println!("- {} against {}: {}", self.name, other.name, parts.collect::<Vec<_>>().join(", "));
    }
}

impl Goal {
    pub(crate) fn verdict(self, figure: f64) -> String {
        let (bound, goal, is_met) = match self {
            Self::AtLeast(goal) => ("at least", goal, figure >= goal),
            Self::AtMost(goal) => ("at most", goal, figure <= goal),
            Self::None => return String::new(),
        };
        format!(" (goal: {bound} {goal}, {})", if is_met { "met" } else { "MISSED" })
    }
}
