//! What the words of a condition's type, a reason or a state say. Operators share a vocabulary, if little else.

use heck::ToSnakeCase;

const FAILURE: &str = "fail fails failed failing failure failures err error errors errored exception fatal";
/// These name a fault too, but also turn up where nothing has gone wrong, as in `PodNotFound` for an idle part.
const TROUBLE: &str = "abnormal aborted backoff broken cannot conflict conflicted conflicting corrupted crash crashed crashing \
    critical degraded denied exceeded fallback faulted faulty forbidden insufficient invalid lost misconfigured missing \
    noncompliant offline orphan orphaned red refused rejected stalled stuck timeout timedout unable unauthorized \
    unavailable unhealthy unreachable unready unrecoverable unschedulable";
/// What is bad if it is false.
const WORKING: &str = "accepted admitted available compliant established healthy programmed ready reconciled resolved \
    succeeded success successful synced synchronized valid";
/// The states of something that does its job, or has done it.
const GOOD_STATE: &str = "active available bound complete completed deployed done exists finished green healthy installed ok \
    provisioned ready running succeeded success successful";
const WAITING: &str = "awaiting creating deleting deploying initializing installing issuing pending progress \
    progressing provisioning reconciling restarting rolling scaling starting terminating updating upgrading wait waiting";
const ON_PURPOSE: &str = "canceled cancelled deactivated disabled halted hibernated hibernating hibernation idle ignored \
    inactive paused skipped stopped suspended unmanaged";
/// Words that name the resource itself or its operator's work, and so add nothing to `Paused` or `Stopped`.
const ITSELF: &str = "by cluster component controller deployment feature is manually operator reconcile reconciler \
    reconciliation reconciling resource rollout user";
const NEGATION: &str = "0 no non not without zero";

/// How sure it is that somebody wanted the resource to stop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stop {
    /// It may be only a part that was stopped, or it may have stopped by itself.
    Doubtful,
    Deliberate,
}

/// An identifier or a sentence, split into lower-case words.
pub(super) struct Words(String);

impl Words {
    /// The start is enough: what follows there is detail, in which any word can stand.
    pub(super) fn of(text: &str) -> Self {
        Self(text[..text.floor_char_boundary(100)].to_snake_case())
    }

    /// For a key such as `example.com/app-ready`, whose prefix says nothing.
    pub(super) fn of_key(key: &str) -> Self {
        Self::of(key.rsplit('/').next().unwrap_or_default())
    }

    /// Each list is of words with spaces between them. An entry of several words has underscores.
    pub(super) fn is(&self, list: &str) -> bool {
        is_among(&self.0, list)
    }

    pub(super) fn starts_with(&self, list: &str) -> bool {
        self.0.split('_').next().is_some_and(|first| is_among(first, list))
    }

    pub(super) fn ends_with(&self, list: &str) -> bool {
        self.0.rsplit('_').next().is_some_and(|last| is_among(last, list))
    }

    /// Whether it has one of the words, with no negation before it.
    pub(super) fn has(&self, list: &str) -> bool {
        self.pairs().any(|(before, word)| is_among(word, list) && !is_among(before, NEGATION))
    }

    /// A phrase starts where a word does: `ProvisionFailure` does not have `on_failure`.
    pub(super) fn has_phrase(&self, list: &str) -> bool {
        let starts_a_word = |at: usize| at == 0 || self.0[..at].ends_with('_');
        list.split(' ')
            .any(|phrase| self.0.contains(phrase) && self.0.match_indices(phrase).any(|(at, _)| starts_a_word(at)))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For a name with one of these words for stopping. Any other word may be that of a part.
    pub(super) fn stop_by(&self, list: &str) -> Stop {
        let is_of_the_whole = self.0.split('_').all(|word| is_among(word, list) || is_among(word, ITSELF));
        if is_of_the_whole { Stop::Deliberate } else { Stop::Doubtful }
    }

    /// For a reason or a phase. Only a person pauses or cancels, but much can stop or be disabled.
    pub(super) fn stop(&self) -> Option<Stop> {
        let has_broken_off = self.has("stopped") && self.has("heartbeat lease replication responding unexpectedly");
        let is_locked_out =
            self.has("deactivated disabled inactive suspended") && self.has("account api billing key licence license");
        match () {
            () if !self.says_on_purpose() || has_broken_off || is_locked_out => None,
            () if self.has("disabled inactive stopped") => Some(self.stop_by(ON_PURPOSE)),
            () => Some(Stop::Deliberate),
        }
    }

    /// As in `NotReady`.
    pub(super) fn denies_working(&self) -> bool {
        self.pairs().any(|(before, word)| is_among(before, "non not") && is_among(word, WORKING))
    }

    /// Whether it says in so many words that something failed.
    pub(super) fn says_failed(&self) -> bool {
        self.has(FAILURE) && !self.has_phrase("failure_domain failure_policy on_failure error_free")
    }

    pub(super) fn says_trouble(&self) -> bool {
        self.says_failed() || self.has(TROUBLE) || self.has_phrase("back_off timed_out not_found non_compliant")
    }

    pub(super) fn says_working(&self) -> bool {
        self.ends_with(WORKING) && !self.denies_working()
    }

    pub(super) fn says_good_state(&self) -> bool {
        self.has(GOOD_STATE) && !self.says_trouble()
    }

    pub(super) fn says_waiting(&self) -> bool {
        self.has(WAITING)
    }

    pub(super) fn says_on_purpose(&self) -> bool {
        let is_idle = self.has_phrase("scaled_to_zero scaled_down no_traffic first_consumer pending_population");
        (is_idle || self.has(ON_PURPOSE)) && !self.says_failed()
    }

    /// Whether it tells only that something does not run, as pods that are down would make it say.
    pub(super) fn says_down(&self) -> bool {
        self.denies_working()
            || self.has_phrase("back_off timed_out")
            || self.has(
                "backoff crash deadline degraded pod pods pull red replicas revision timeout unavailable unhealthy \
                 unready unschedulable warn yellow",
            )
    }

    /// Whether it tells of no more than what runs, or is on its way.
    pub(super) fn is_vague(&self) -> bool {
        let of_running = "available components down endpoints instances leader members quorum ready running unknown";
        self.is_empty()
            || self.says_down()
            || self.says_waiting()
            || self.pairs().any(|(_, word)| is_among(word, of_running))
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        std::iter::once("").chain(self.0.split('_')).zip(self.0.split('_'))
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|each| each == word)
}
