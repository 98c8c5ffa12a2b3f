//! A report in headless Chromium.

use std::ffi::OsStr;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use headless_chrome::browser::tab::point::Point;
use headless_chrome::protocol::cdp::types::Event;
use headless_chrome::protocol::cdp::{Browser as Permissions, Emulation, Network};
use headless_chrome::{Browser, LaunchOptions, Tab};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;
use testbed::reports::render;
use testbed::wait_until;

const FLAGS: [&str; 6] = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// Browsers side by side starve each other on a small machine.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub(crate) struct Page {
    pub tab: Arc<Tab>,
    pub url: String,
    /// Requests for anything but the file, console messages and exceptions.
    mishaps: Arc<Mutex<Vec<String>>>,
    _browser: Browser,
    _folder: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Page {
    pub(crate) fn open(report: &Value) -> Self {
        let page = Self::blank(report);
        page.visit("");
        page
    }

    pub(crate) fn without_scripts(report: &Value) -> Self {
        let page = Self::blank(report);
        page.tab.call_method(Emulation::SetScriptExecutionDisabled { value: true }).unwrap();
        page.tab.navigate_to(&page.url).unwrap().wait_until_navigated().unwrap();
        page
    }

    /// Loads the page anew, and waits for its script.
    pub(crate) fn visit(&self, fragment: &str) {
        for url in ["about:blank", &format!("{}{fragment}", self.url)] {
            self.tab.navigate_to(url).unwrap().wait_until_navigated().unwrap();
        }
        self.wait_for("document.querySelector('#filters')?.hidden === false");
    }

    fn blank(report: &Value) -> Self {
        let turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.html");
        std::fs::write(&path, render(report, "html")).unwrap();
        let url = format!("file://{}", path.display());
        let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
        let browser = Browser::new(LaunchOptions {
            path: Some("chromium".into()),
            args: FLAGS.map(OsStr::new).into(),
            sandbox: !is_root,
            ignore_certificate_errors: false,
            user_data_dir: Some(folder.path().join("profile")),
            window_size: Some((1200, 900)),
            idle_browser_timeout: Duration::from_mins(4),
            ..LaunchOptions::default()
        });
        let browser = browser.expect("chromium is on PATH");
        let tab = browser.new_tab().unwrap();
        tab.set_default_timeout(Duration::from_mins(2)).enable_log().unwrap().enable_runtime().unwrap();
        tab.call_method(parameters::<Network::Enable>(json!({}))).unwrap();
        let mishaps = Arc::<Mutex<Vec<_>>>::default();
        let (seen, own) = (Arc::clone(&mishaps), url.clone());
        let listener = move |event: &Event| match event {
            Event::NetworkRequestWillBeSent(sent) if sent.params.request.url == own => {}
            Event::NetworkRequestWillBeSent(_)
            | Event::LogEntryAdded(_)
            | Event::RuntimeConsoleAPICalled(_)
            | Event::RuntimeExceptionThrown(_) => seen.lock().unwrap().push(format!("{event:?}")),
            _ => {}
        };
        tab.add_event_listener(Arc::new(listener)).unwrap();
        Self { tab, url, mishaps, _browser: browser, _folder: folder, _turn: turn }
    }

    /// The value of an expression, once it has one.
    #[track_caller]
    pub(crate) fn value(&self, expression: &str) -> Value {
        let result =
            self.tab.evaluate(&format!("(async () => JSON.stringify(await ({expression}) ?? null))()"), true).unwrap();
        let text = result.value.unwrap_or_else(|| panic!("{expression}: {:?}", result.description));
        serde_json::from_str(text.as_str().unwrap()).unwrap()
    }

    pub(crate) fn wait_for(&self, condition: &str) {
        wait_until(condition, || self.value(condition) == true);
    }

    /// The text of each visible element that matches.
    pub(crate) fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        parameters(self.value(&format!("{all}.filter(each => each.checkVisibility()).map(each => each.textContent)")))
    }

    /// The library's own `click` waits for a callback, which never comes with scripts off.
    pub(crate) fn click(&self, selector: &str) {
        let element = format!("document.querySelector({})", json!(selector));
        let area =
            self.value(&format!("({element}.scrollIntoView({{block: 'center'}}), {element}.getBoundingClientRect())"));
        let [x, y] = ["x", "y"].map(|edge| area[edge].as_f64().unwrap() + 5.0);
        self.tab.click_point(Point { x, y }).unwrap();
    }

    pub(crate) fn type_into(&self, name: &str, text: &str) {
        self.tab.find_element(&format!("[name={name}]")).unwrap().focus().unwrap();
        self.tab.type_str(text).unwrap();
    }

    pub(crate) fn clear_filters(&self) {
        self.click("[type=reset]");
        self.wait_for("!document.querySelector('#grids').hidden");
    }

    pub(crate) fn allow_clipboard(&self, setting: &str) {
        self.tab.call_method(Emulation::SetFocusEmulationEnabled { enabled: true }).unwrap();
        for name in ["clipboard-read", "clipboard-write"] {
            let permission = json!({"permission": {"name": name}, "setting": setting});
            self.tab.call_method(parameters::<Permissions::SetPermission>(permission)).unwrap();
        }
    }

    pub(crate) fn mishaps(&self) -> Vec<String> {
        std::mem::take(&mut self.mishaps.lock().unwrap())
    }
}

/// Every test also shows that the page asked for nothing and logged nothing.
impl Drop for Page {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.mishaps.lock().unwrap().is_empty(), "{:#?}", self.mishaps());
    }
}

/// The protocol's types have many optional fields and no default.
pub(crate) fn parameters<T: DeserializeOwned>(fields: Value) -> T {
    serde_json::from_value(fields).unwrap()
}
