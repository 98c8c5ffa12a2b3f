use itertools::Itertools;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::CLUSTERVERSION_FAILING,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::ClusterVersion]]),
    manual: Manual {
        finds: "An installation or update of OpenShift is failing, blocked or stuck. It is reported once the \
                ClusterVersion has had the condition `Failing` or `Invalid` for 10 minutes, or has refused the \
                requested release. The finding is `medium` if the update is only blocked, if the ClusterVersion \
                reports a slow ClusterOperator, or if the update to one release has been running for 4 hours.",
        why: "A cluster that stays between two releases is in a state that nobody has tested, and a blocked one gets \
              no fixes.",
        expected: "The ClusterVersion is not failing, and an update that was asked for completes.",
        fix: "Repair the ClusterOperator that the update waits for, or whatever else the message names. Forcing an \
              update skips the checks that protect the cluster, and rolling back is not supported.",
        limits: "`Upgradeable=False` is reported only once it blocks a requested update. An unreachable update service \
                 is not reported, because disconnected clusters have none. If the input has no capture time, the check \
                 cannot tell that an update is taking too long, and the report says so.",
    },
    run,
};

/// The control plane of any size takes an hour or two, and the update does not wait for the workers.
const LONGEST_UPDATE: i64 = 4 * HOUR;

pattern!(
    OPERATORS = r"(?:Cluster operators?|waiting on|minutes (?:on|and)|still updating:|these operators:) ([a-z0-9-]+(?:, [a-z0-9-]+)*)"
);

fn run(cx: &Context<'_>) -> Vec<Draft> {
    if !cx.has_field("ClusterVersion.status.conditions", "cluster updates were not checked") {
        return cx.skip("Take a new snapshot to run this check.");
    }
    let faults = |version| [failing(cx, version), blocked(cx, version), slow(cx, version)];
    let drafts = cx.all::<ClusterVersion>().flat_map(faults).flatten().collect_vec();
    if let Some(version) = cx.all::<ClusterVersion>().find(|version| drafts.is_empty() && version.update().is_some()) {
        let origin = &cx.inventory.origin;
        if !origin.observed_at.is_set() || !version.update_began().is_set() {
            cx.pass_over(version.reference());
            return cx
                .skip("A release is being rolled out, but the input does not show for how long, so it may be stuck.");
        } else if origin.time_is_lower_bound {
            cx.note("A release is being rolled out. The input has no capture time, so that may have lasted longer than it shows.");
        }
    }
    drafts
}

fn rollout(version: &ClusterVersion) -> Text {
    let words = if version.is_installing() { "install of" } else { "update to" };
    text!("the {} {}", Text::from(words), version.status.desired.version)
}

fn failing(cx: &Context<'_>, version: &ClusterVersion) -> Option<Draft> {
    let (bad, has_lasted) =
        bad_conditions(cx, &version.status.conditions, &[("Failing", "True"), ("Invalid", "True")], 10 * MINUTE);
    let (first, release) = (*bad.first()?, &version.status.desired.version);
    // In older releases, a refusal has no condition of its own.
    if first.reason == "UpgradePreconditionCheckFailed" {
        return Some(refusal(version, first).pending_unless(has_lasted));
    }
    let (cause, message) = match version.update() {
        _ if first.r#type == "Invalid" => {
            (text!("the ClusterVersion's spec is invalid"), text!("The cluster ignores the invalid part of the spec."))
        }
        Some(_) => (text!("{} fails", rollout(version)), text!("The cluster cannot apply release {}.", release)),
        None => (
            text!("the cluster cannot reconcile release {}", release),
            text!("No update is under way, but a part of release {} is not in its desired state.", release),
        ),
    };
    let draft = draft(version, cause, message, first).pending_unless(has_lasted);
    // Each of several errors is an item of a list.
    let is_all_operators = first.reason.starts_with("ClusterOperator")
        || first.message.lines().filter(|line| !line.ends_with(':')).all(|line| line.contains("Cluster operator"));
    let draft = version.update().into_iter().fold(draft, Draft::condition);
    Some(look_further(draft, if is_all_operators { operators_in(&first.message) } else { Vec::new() }))
}

fn blocked(cx: &Context<'_>, version: &ClusterVersion) -> Option<Draft> {
    let (bad, has_lasted) = bad_conditions(cx, &version.status.conditions, &[("ReleaseAccepted", "False")], 5 * MINUTE);
    Some(refusal(version, bad.first()?).pending_unless(has_lasted))
}

fn refusal(version: &ClusterVersion, condition: &Condition) -> Draft {
    let asked = Some(&version.spec.desired_update.version).filter(|asked| !asked.is_empty());
    let cause = text!("the update{} is blocked", asked.map(|asked| text!(" to {}", asked)));
    let draft = draft(version, cause, "The cluster has refused the release that was requested.", condition)
        .severity(Severity::Medium);
    let draft = if condition.reason.contains("Precondition") {
        let obstacle = version.status.conditions.of_type("Upgradeable").filter(|each| each.is_false());
        obstacle
            .into_iter()
            .fold(draft, Draft::condition)
            .advise("Meet the precondition that the message names, and the update starts by itself. Do not force it.")
    } else {
        draft.advise(
            "Correct what the condition's message reports, such as a release image that cannot be pulled or verified.",
        )
    };
    draft.advise("Alternatively, cancel the update.").command(Command::fixed("oc adm upgrade --clear"))
}

/// A young update is no fault, so this is never pending.
fn slow(cx: &Context<'_>, version: &ClusterVersion) -> Option<Draft> {
    let (update, release) = (version.update()?, &version.status.desired.version);
    let verdict = version.status.conditions.of_type("Failing").filter(|each| each.reason == "SlowClusterOperator");
    let began = version.update_began();
    if verdict.is_none() && (!began.is_set() || cx.age(began) < LONGEST_UPDATE) {
        return None;
    }
    let work = if version.is_installing() { "install" } else { "update" };
    let message = text!("The {} began at {}, and is taking longer than it should.", Text::from(work), began);
    let draft = draft(version, text!("{} is stuck", rollout(version)), message, update).severity(Severity::Medium);
    let draft = verdict.into_iter().fold(draft, Draft::condition).with_faults([text!("stuck on {}", release)]);
    Some(look_further(draft, operators_in(&verdict.unwrap_or(update).message)))
}

fn draft(version: &ClusterVersion, cause: Text, message: impl Into<Text>, condition: &Condition) -> Draft {
    Draft::new(version.reference(), cause, message)
        .with_faults([text!("{} {}", condition.r#type, condition.reason)])
        .condition(condition)
        .verify(show_conditions(version.reference()))
}

fn operators_in(message: &str) -> Vec<Ref<'_>> {
    let lists = OPERATORS.captures_iter(message).filter_map(|found| found.get(1));
    let names = lists.flat_map(|list| list.as_str().split(", ")).unique();
    names.map(|name| Ref::new(Kind::ClusterOperator, "", name)).collect()
}

/// Points to the operators that account for all of it, or else to the log.
fn look_further(mut draft: Draft, operators: Vec<Ref<'_>>) -> Draft {
    let Some(first) = operators.first() else {
        return draft
            .advise(
                "Correct what the condition's message reports. The log of the cluster version operator has the \
                 details.",
            )
            .command(Command::fixed(
                "kubectl logs deployment/cluster-version-operator -n openshift-cluster-version --tail=100",
            ));
    };
    match operators[..] {
        [only] => {
            draft = draft.caused_by(CheckId::CLUSTEROPERATOR_DEGRADED, only);
            if only.name == "machine-config" {
                let pool = Ref::new(Kind::MachineConfigPool, "", "master");
                draft = draft.caused_by(CheckId::MACHINECONFIGPOOL_DEGRADED, pool);
            }
        }
        _ => {
            draft.partial_causes =
                operators.iter().map(|each| (CheckId::CLUSTEROPERATOR_DEGRADED, (*each).into())).collect();
        }
    }
    draft
        .remark(text!("It waits for {}.", list_some(&operators, 5)))
        .advise(
            "Correct what holds up those operators, and the update continues by itself. Their conditions say what \
             that is.",
        )
        .command(show_conditions(*first))
        .related(operators)
}

#[cfg(test)]
mod tests {
    use super::*;

    const UPDATING: &str = "{type: Progressing, status: 'True', lastTransitionTime: OLD}";

    fn version(conditions: &[&str]) -> TestCluster {
        cluster_of(&[&format!(
            "{{kind: ClusterVersion, metadata: version, spec: {{desiredUpdate: {{version: 4.21.0}}}},
              status: {{desired: {{version: 4.20.3}}, conditions: [{}]}}}}",
            conditions.join(", ")
        )])
    }

    #[test]
    fn tells_failing_blocked_and_stuck_apart() {
        let cases: [(&[&str], &str); 7] = [
            (
                &[
                    UPDATING,
                    "{type: Failing, status: 'True', reason: ClusterOperatorDegraded, message: Cluster operator etcd is degraded}",
                ],
                "the update to 4.20.3 fails <- clusteroperator-degraded etcd",
            ),
            (
                &[
                    UPDATING,
                    r#"{type: Failing, status: 'True', reason: MultipleErrors, message: "Multiple errors:\n* Cluster operator etcd is degraded\n* Could not update role"}"#,
                ],
                "the update to 4.20.3 fails",
            ),
            (
                &["{type: Failing, status: 'True', message: Could not update role}"],
                "the cluster cannot reconcile release 4.20.3",
            ),
            (
                &[
                    "{type: ReleaseAccepted, status: 'False', reason: PreconditionChecks, message: Cluster operator etcd should not be upgraded}",
                ],
                "the update to 4.21.0 is blocked",
            ),
            (
                &[UPDATING, "{type: Failing, status: 'True', reason: UpgradePreconditionCheckFailed}"],
                "the update to 4.21.0 is blocked",
            ),
            (
                &[
                    UPDATING,
                    "{type: Failing, status: Unknown, reason: SlowClusterOperator, message: waiting on dns over 30 minutes}",
                ],
                "the update to 4.20.3 is stuck <- clusteroperator-degraded dns",
            ),
            (
                &["{type: Progressing, status: 'True', lastTransitionTime: 2026-11-30T12:00:00Z}"],
                "the update to 4.20.3 is stuck",
            ),
        ];
        for (conditions, expected) in cases {
            assert_eq!(summary(&version(conditions), &CHECK), [format!("version: {expected}")]);
        }
    }

    #[test]
    fn several_operators_each_explain_only_a_part() {
        let failing = "{type: Failing, status: 'True', reason: ClusterOperatorsDegraded, message: 'Cluster operators dns, etcd are degraded'}";
        let draft = version(&[failing]).drafts(&CHECK).remove(0);
        assert_eq!((draft.causes.len(), draft.partial_causes.len()), (0, 2));
    }

    #[test]
    fn an_idle_or_updating_cluster_is_quiet() {
        let idle =
            ["{type: Upgradeable, status: 'False'}", "{type: RetrievedUpdates, status: 'False', reason: RemoteFailed}"];
        for conditions in [idle, [UPDATING, "{type: Failing, status: 'False'}"]] {
            let outcome = version(&conditions).outcome(&CHECK);
            assert!(outcome.drafts.is_empty() && outcome.pending.is_empty());
        }
        assert_eq!(
            pending(&version(&["{type: Failing, status: 'True', lastTransitionTime: NEW}"]), &CHECK),
            ["version"]
        );
    }

    #[test]
    fn the_history_tells_an_install_and_a_new_target() {
        let found = |history: &str| {
            let version = format!(
                "{{kind: ClusterVersion, metadata: version, status: {{desired: {{version: 4.20.3}}, history: [{history}],
                  conditions: [{{type: Progressing, status: 'True', lastTransitionTime: 2026-11-30T12:00:00Z}}]}}}}"
            );
            summary(&cluster_of(&[&version]), &CHECK)
        };
        assert!(found("{state: Partial, startedTime: NEW}, {state: Partial}, {state: Completed}").is_empty());
        assert_eq!(found("{state: Partial}, {state: Completed}"), ["version: the update to 4.20.3 is stuck"]);
        assert_eq!(found("{state: Partial}"), ["version: the install of 4.20.3 is stuck"]);
    }
}
