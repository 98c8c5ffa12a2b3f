//! What must hold for any cluster, however it was saved.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::archives::{tar, xz, zip};
use crate::generate::cluster;
use crate::support::{Folder, gzip, list, outcome, pod, pretty, scan, with, yaml};

const SEEDS: std::ops::Range<u64> = 0..20;

type Form = fn(&[Value]) -> String;

const LISTS: [Form; 4] = [
    |objects| pretty(&list("List", objects)),
    |objects| list("List", objects).to_string(),
    |objects| yaml(&list("List", objects)),
    |objects| pretty(&json!(objects)),
];
const STREAMS: [Form; 5] = [
    |objects| yaml(&json!(objects)),
    |objects| objects.iter().map(|object| object.to_string() + "\n").collect(),
    |objects| objects.iter().map(pretty).collect(),
    |objects| objects.iter().map(|object| "---\n".to_owned() + &yaml(object)).collect(),
    |objects| objects.iter().map(yaml).collect(),
];

fn expected(objects: &[Value]) -> (Value, Value) {
    let (counts, findings) = outcome(scan("all.json", pretty(&list("List", objects))));
    let total: u64 = counts.as_object().unwrap().values().filter_map(Value::as_u64).sum();
    assert_eq!(total, objects.len() as u64);
    assert!(findings.as_array().unwrap().len() > 2, "the cluster has faults");
    (counts, findings)
}

#[test]
fn json_and_yaml_in_any_form_give_the_same_findings() {
    for seed in SEEDS {
        let objects = cluster(seed);
        let expected = expected(&objects);
        for (number, form) in LISTS.iter().chain(&STREAMS).enumerate() {
            assert_eq!(outcome(scan("dump", form(&objects))), expected, "seed {seed}, form {number}");
        }
    }
}

#[test]
fn order_splitting_and_duplication_change_nothing() {
    for seed in SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut objects = cluster(seed);
        let expected = expected(&objects);
        objects.extend(rng.choose_multiple(objects.clone(), 6));
        rng.shuffle(&mut objects);
        let mut folder = Folder::new();
        let mut names = Vec::new();
        for (number, part) in objects.chunks(rng.usize(1..12)).enumerate() {
            names.push(format!("dump/{number}.yaml"));
            folder = folder.with(&names[number], rng.choice(LISTS).unwrap()(part));
        }
        rng.shuffle(&mut names);
        for paths in [vec!["dump"], names.iter().map(String::as_str).collect()] {
            let run = folder.scan(&[vec!["--cluster-name", "test"], paths].concat());
            assert_eq!(outcome(run), expected, "seed {seed}");
        }
    }
}

#[test]
fn the_newest_copy_of_an_object_wins_in_either_order() {
    let copy = |version, selector| {
        with(pod("shop", "web"), json!({"metadata": {"resourceVersion": version}, "spec": {"nodeSelector": selector}}))
    };
    let (old, new) = (copy("9", json!({})), copy("10", json!({"kubernetes.io/hostname": "a"})));
    for copies in [[old.clone(), new.clone()], [new, old]] {
        assert_eq!(scan("pods.json", pretty(&list("List", &copies))).rows(), ["node-selector-forbidden Pod shop/web"]);
    }
}

#[test]
fn objects_that_straddle_the_readers_blocks_are_whole() {
    let mut rng = Rng::with_seed(1);
    let mut objects = cluster(1);
    for number in 0..40 {
        let padding = json!({"metadata": {"annotations": {"padding": "{ ".repeat(rng.usize(..90_000))}}});
        objects.push(with(pod("shop", &format!("padded-{number}")), padding));
    }
    let expected = expected(&objects);
    for form in LISTS.iter().chain(&STREAMS) {
        assert_eq!(outcome(scan("dump", form(&objects))), expected);
    }
}

/// A cut may pass only if it took no object with it.
#[test]
fn a_cut_list_or_archive_never_passes_as_complete() {
    for seed in SEEDS.take(6) {
        let mut rng = Rng::with_seed(seed);
        let objects = cluster(seed);
        let expected = expected(&objects);
        let files =
            objects.iter().enumerate().map(|(number, each)| (format!("{number}.yaml"), yaml(each).into_bytes()));
        let files: Vec<_> = files.collect();
        let folder = Folder::new().with("test.json", LISTS[0](&objects));
        folder.run(&["snapshot", "saved", "test.json"]).exits(0);
        let packed = [tar(&files), gzip(tar(&files)), xz(&tar(&files)), zip(&files), gzip(STREAMS[3](&objects))];
        let texts = LISTS.map(|form| form(&objects).into_bytes());
        for (number, whole) in texts.into_iter().chain(packed).chain([folder.read("saved")]).enumerate() {
            let anywhere = rng.usize(..whole.len());
            let line_end = whole[..anywhere].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            for length in [anywhere, line_end, anywhere / 512 * 512, whole.len() - rng.usize(1..60)] {
                let run = scan("dump", &whole[..length]);
                let case = format!("seed {seed}, form {number}, {length} bytes: {}", run.stderr);
                match run.code {
                    0 => assert_eq!(outcome(run).0, expected.0, "{case}"),
                    3 => assert_eq!(run.report()["complete"], false, "{case}"),
                    code => assert_eq!(code, 2, "{case}"),
                }
            }
        }
    }
}

#[test]
fn mangled_text_never_panics() {
    for seed in SEEDS {
        let mut rng = Rng::with_seed(seed);
        for form in LISTS.iter().chain(&STREAMS) {
            let mut text = form(&cluster(seed)).into_bytes();
            for _ in 0..rng.usize(1..30) {
                let start = rng.usize(..text.len());
                let end = text.len().min(start + rng.usize(..8));
                text.splice(start..end, rng.choice(*b"{}[]\",:-\n\t &*#\\\0\xff"));
            }
            let run = scan("dump", text);
            assert!([0, 2, 3].contains(&run.code), "seed {seed}: {}", run.stderr);
        }
    }
}
