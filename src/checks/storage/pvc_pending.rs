use std::cell::LazyCell;
use std::collections::HashMap;

use itertools::Itertools;

use super::volume_mismatch;
use crate::checks::framework::prelude::*;
use crate::diagnosis::nearest_volume::{NearestVolumes, awaits_default_class};

pub(crate) const CHECK: Check = Check {
    id: CheckId::PVC_PENDING,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::PersistentVolumeClaim]])
        .uses(&[Kind::StorageClass, Kind::PersistentVolume, Kind::Pod, Kind::Node])
        .events(EVENTS),
    manual: Manual {
        finds: "A PersistentVolumeClaim has had no volume for 5 minutes, or has lost the one that it had. For \
                statically provisioned volumes, the finding names the PersistentVolume that comes closest and says why \
                it does not match. The reason can be its size, access modes, labels, StorageClass or volume mode, or \
                that it belongs to another claim. If the claim names no StorageClass, the finding points out that it \
                got no default one.",
        why: "No pod that mounts it can start.",
        expected: "Claims are bound, or wait for the first pod that uses them.",
        fix: "Make the claim and the volume match, create the StorageClass, or correct the error that its provisioner \
              reports. The fix suggests reusing a Released volume only for a claim with the same namespace and name as \
              the previous one, because the data may belong to someone else.",
        limits: "With `volumeBindingMode: WaitForFirstConsumer`, a claim is reported only once a pod uses it, and \
                 either the pod's node has been chosen or no volume could bind the claim. A claim that a volume \
                 populator fills is reported only after 6 hours. If the input has no StorageClasses, a claim is \
                 reported only if an event or an annotation shows that binding has begun.",
    },
    run,
};

const EVENTS: &[&str] = &["ProvisioningFailed", "FailedBinding"];
const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
const GRACE: i64 = 5 * MINUTE;
/// Importing a large disk takes hours.
const POPULATOR_GRACE: i64 = 6 * HOUR;

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let claims = cx.all::<PersistentVolumeClaim>().filter(|claim| !claim.metadata.is_terminating());
    let users = LazyCell::new(|| first_users(cx));
    let nearest = LazyCell::new(|| NearestVolumes::new(cx.inventory));
    claims
        .filter_map(|claim| {
            let ObjectMeta { namespace, name, .. } = &claim.metadata;
            let draft = match claim.status.phase.as_str() {
                "Pending" if !is_taken_up(cx, claim) => {
                    Unbound::new(cx, claim, users.get(&(&**namespace, name.clone())).copied()).judge(&nearest)?
                }
                "Lost" => lost(cx, claim),
                _ => return None,
            };
            Some(draft.evidence("phase", &claim.status.phase).verify(Command::get(claim.reference())))
        })
        .collect()
}

/// The controller marks the volume as bound first, and the claim after it.
fn is_taken_up(cx: &Context<'_>, claim: &PersistentVolumeClaim) -> bool {
    let volume = cx
        .inventory
        .get::<PersistentVolume>("", &claim.spec.volume_name)
        .filter(|volume| volume.status.phase == "Bound");
    volume.and_then(|volume| volume.spec.claim_ref.as_ref()).is_some_and(|holder| holder.uid == claim.metadata.uid)
}

/// For each claim, the oldest pending pod that mounts it.
fn first_users<'a>(cx: &Context<'a>) -> HashMap<(&'a str, String), &'a Pod> {
    let pending = cx.all::<Pod>().filter(|pod| pod.status.phase == "Pending" && pod.is_active());
    let uses = pending.flat_map(|pod| claim_names(pod).map(move |claim| ((&*pod.metadata.namespace, claim), pod)));
    uses.into_grouping_map().min_by_key(|_, pod| pod.metadata.creation_timestamp)
}

fn lost(cx: &Context<'_>, claim: &PersistentVolumeClaim) -> Draft {
    let name = &claim.spec.volume_name;
    let holder = cx.inventory.get::<PersistentVolume>("", name).and_then(|volume| volume.spec.claim_ref.as_ref());
    let draft = match holder.filter(|holder| holder.uid != claim.metadata.uid) {
        Some(holder) => Draft::new(
            claim.reference(),
            text!("PersistentVolume {} belongs to another claim", name),
            text!("The PersistentVolumeClaim has lost its volume, whose claimRef names {} with another uid.", Ref::from(holder).path()),
        )
        .advise("Find out which claim the data belongs to before you change the volume's claimRef or delete either claim.")
        .command(Command::on("describe", Ref::new(Kind::PersistentVolume, "", name))),
        None => Draft::new(claim.reference(), text!("PersistentVolume {} is gone", name), "The PersistentVolumeClaim has lost its volume.")
            .advise("If the storage still exists, create the PersistentVolume again under its old name. Otherwise restore from a backup."),
    };
    draft.severity(Severity::High)
}

struct Unbound<'c, 'a> {
    cx: &'c Context<'a>,
    claim: &'a PersistentVolumeClaim,
    class: Option<&'a StorageClass>,
    /// Set if the claim names a class that is not there.
    class_absence: Option<Absence>,
    provisioner: Option<&'a str>,
    error: Option<&'a str>,
    user: Option<&'a Pod>,
    since: Time,
}

impl<'c, 'a> Unbound<'c, 'a> {
    fn new(cx: &'c Context<'a>, claim: &'a PersistentVolumeClaim, user: Option<&'a Pod>) -> Self {
        let (name, annotations) = (claim.class(), &claim.metadata.annotations);
        let class = cx.inventory.get::<StorageClass>("", name);
        let at_work = annotations.get("volume.kubernetes.io/storage-provisioner");
        let at_work = at_work.or(annotations.get("volume.beta.kubernetes.io/storage-provisioner"));
        let error = last_event(cx, claim, EVENTS).map(Event::text);
        let is_confirmed = error.is_some_and(|error| error.contains(&format!("{name}\" not found")));
        let class_absence = cx
            .absence_of(Kind::StorageClass, "", name)
            .map(|absence| if is_confirmed { Absence::Proven } else { absence })
            // With a provisioner at work, the class is only missing from the list.
            .filter(|absence| !name.is_empty() && (*absence == Absence::Proven || at_work.is_none()));
        // A claim that waited for its first pod is timed from that pod.
        let awaited = user
            .filter(|_| class.map_or(!name.is_empty() && class_absence.is_none(), StorageClass::waits_for_consumer));
        let since = awaited.map(|pod| pod.metadata.creation_timestamp).unwrap_or_default();
        let provisioner = class.map(|class| &*class.provisioner).or(at_work);
        Self {
            cx,
            claim,
            class,
            class_absence,
            provisioner,
            error,
            user,
            since: since.max(claim.metadata.creation_timestamp),
        }
    }

    fn judge(&self, nearest: &NearestVolumes<'a>) -> Option<Draft> {
        let Self { cx, claim, class, .. } = *self;
        let node = claim.metadata.annotations.get(SELECTED_NODE);
        let has_node = node.is_some();
        let waits = class.is_some_and(StorageClass::waits_for_consumer) && !has_node;
        let is_static = claim.class().is_empty() || class.is_some_and(|class| !class.provisions());
        let is_class_unread = class.is_none() && !is_static && self.class_absence.is_none();
        if is_class_unread {
            cx.pass_over(claim.reference());
        }
        let draft = if !claim.spec.volume_name.is_empty() {
            self.for_named_volume()
        } else if let Some(absence) = self.class_absence {
            self.for_missing_class(absence, nearest)
        } else if let Some(node) = node.filter(|node| self.is_gone(node)) {
            self.for_lost_node(node)
        } else if waits && !self.user?.spec.node_name.is_empty() {
            self.for_pinned_pod(self.user?)
        } else if is_static || (claim.spec.selector.is_some() && !waits && self.refuses_selector()) {
            self.for_static_volumes(nearest, waits)?
        } else if (waits || (is_class_unread && !has_node && self.provisioner.is_none())) && self.error.is_none() {
            return None;
        } else {
            self.for_provisioner()
        };
        Some(
            draft
                .evidence("waiting since", self.since)
                .evidence("StorageClass", claim.class())
                .evidence("provisioner", self.provisioner)
                .evidence("error", self.error),
        )
    }

    fn draft(&self, cause: impl Into<Text>, message: impl Into<Text>) -> Draft {
        Draft::new(self.claim.reference(), cause, message).pending_unless(self.cx.has_lasted(self.since, GRACE))
    }

    /// For when the objects do not tell why.
    fn unexplained(&self, cause: Text) -> Draft {
        self.draft(cause, text!("The PersistentVolumeClaim has waited for a volume since {}.", self.since))
            .advise("The input does not show why. Read the claim's events.")
            .command(Command::events(self.claim.reference()))
    }

    fn can_compare(&self) -> bool {
        self.cx.has_field("accessModes", "claims were not compared with volumes")
    }

    /// The CSI provisioner makes no volume for a claim with a selector.
    fn refuses_selector(&self) -> bool {
        self.error.is_some_and(|error| error.contains("Selector is not supported"))
    }

    fn mismatch(&self, volume: &PersistentVolume) -> Option<Draft> {
        // Only a volume that has a claim can change by itself.
        let has_lasted = volume.spec.claim_ref.is_none() || self.cx.has_lasted(self.since, GRACE);
        Some(volume_mismatch::describe(self.claim, volume)?.pending_unless(has_lasted))
    }

    fn for_named_volume(&self) -> Draft {
        let name = &self.claim.spec.volume_name;
        if let Some(absence) = self.cx.absence_of(Kind::PersistentVolume, "", name) {
            let lacking = text!("PersistentVolume {} {}", name, Text::from(absence.phrase()));
            return self
                .draft(
                    lacking,
                    text!(
                        "The PersistentVolumeClaim sets volumeName to {}, so it cannot bind to any other volume.",
                        name
                    ),
                )
                .by_absence(absence)
                .advise("Create that PersistentVolume, or create the claim again without volumeName, to get another.");
        }
        let volume = self.cx.inventory.get("", name).filter(|_| self.can_compare());
        let mismatch = volume.and_then(|volume| self.mismatch(volume));
        mismatch.unwrap_or_else(|| self.unexplained(text!("PersistentVolume {} does not bind", name)))
    }

    fn for_missing_class(&self, absence: Absence, nearest: &NearestVolumes<'a>) -> Draft {
        let name = self.claim.class();
        // Volumes that are made by hand can share a class name that has no object.
        let has_volumes = [false, true].iter().any(|is_taken| !nearest.volumes.of_class(name, *is_taken).is_empty());
        let volume = nearest.to(self.claim).filter(|_| self.can_compare());
        let mismatch = volume.and_then(|volume| self.mismatch(volume));
        let lacking = text!("StorageClass {} {}", name, Text::from(absence.phrase()));
        if let Some(draft) = mismatch.clone().filter(|_| has_volumes && self.provisioner.is_none()) {
            return draft.evidence("no provisioner", lacking);
        }
        let classes = self.cx.all::<StorageClass>().map(|class| &class.metadata.name);
        let draft = self
            .draft(lacking, text!("The PersistentVolumeClaim has waited for a volume since {}.", self.since))
            .by_absence(absence)
            .evidence("available StorageClasses", list_some(classes, 5))
            .advise("Create the StorageClass, or create the claim again with one that exists.");
        mismatch.into_iter().fold(draft, |draft, near| draft.evidence("closest volume", &near.message))
    }

    fn is_gone(&self, node: &str) -> bool {
        let is_confirmed = self.error.is_some_and(|error| error.contains(&format!("{node}\" not found")));
        self.cx.absence_of(Kind::Node, "", node).is_some_and(|absence| absence == Absence::Proven || is_confirmed)
    }

    fn for_lost_node(&self, node: &str) -> Draft {
        let message =
            text!("The scheduler chose node {} for the claim's volume, and that node is gone.", Text::node(node));
        self.draft(text!("the selected node {} does not exist", Text::node(node)), message)
            .advise("Remove the selected-node annotation, so that the scheduler chooses another node.")
            .command(Command::on("annotate", self.claim.reference()).arg(text!("{}-", Text::from(SELECTED_NODE))))
    }

    fn for_pinned_pod(&self, pod: &'a Pod) -> Draft {
        let message = text!(
            "StorageClass {} binds a claim when the scheduler places its pod, but pod {} bypasses the scheduler with nodeName.",
            self.claim.class(),
            pod.metadata.name
        );
        self.draft("the pod sets nodeName, so binding never begins", message)
            .related([self.cx.index.subject_of(pod)])
            .advise("Replace the pod's nodeName with a nodeSelector for that node.")
    }

    fn for_static_volumes(&self, nearest: &NearestVolumes<'a>, waits: bool) -> Option<Draft> {
        let Self { cx, claim, .. } = *self;
        let absence = cx.absence(Kind::PersistentVolume, "").filter(|_| self.can_compare());
        if absence.is_none() || nearest.volumes.candidates(claim).next().is_some() {
            // Which volume suits the pod's node is the scheduler's business.
            return (!waits).then(|| self.unexplained("the PersistentVolumeClaim does not bind".into()));
        }
        if let Some(draft) = nearest.to(claim).and_then(|volume| self.mismatch(volume)) {
            return Some(self.with_default_class(draft));
        }
        let cause = match claim.class() {
            "" if awaits_default_class(claim) => {
                "the claim names no StorageClass, and got no default StorageClass".into()
            }
            "" => "no PersistentVolume matches a claim without a StorageClass".into(),
            class => text!("StorageClass {} has no free volume", class),
        };
        let needs = volume_mismatch::needs(claim);
        let draft = self
            .draft(
                cause,
                text!(
                    "The PersistentVolumeClaim needs a volume with {}. None is free, and nothing provisions one.",
                    needs
                ),
            )
            .advise(
                "Create such a PersistentVolume, or create the claim again with a StorageClass that provisions \
                 volumes.",
            );
        let draft = nearest.of_another_class(claim).into_iter().fold(draft, |draft, volume| {
            let (name, class) = (&volume.metadata.name, volume.class());
            draft
                .remark(text!("PersistentVolume {} is free and would fit, but has StorageClass {}.", name, class))
                .related([volume.reference()])
                .advise(text!(
                    "If PersistentVolume {} is meant for it, create the claim again with storageClassName \"{}\".",
                    name,
                    class
                ))
        });
        Some(self.with_default_class(draft))
    }

    fn with_default_class(&self, draft: Draft) -> Draft {
        if !awaits_default_class(self.claim) {
            return draft;
        }
        draft
            .evidence(
                "available StorageClasses",
                list_some(self.cx.all::<StorageClass>().map(|class| &class.metadata.name), 5),
            )
            .advise("It also gets the default StorageClass, once one is marked as such.")
            .command(Command::fixed("kubectl get storageclasses"))
    }

    fn for_provisioner(&self) -> Draft {
        let Self { cx, claim, since, .. } = *self;
        let source = claim.spec.data_source_ref.as_deref().or(claim.spec.data_source.as_deref());
        let named = source.map(|DataSource { kind, name }| Ref { namespace: "", kind, name });
        // The provisioner copies claims and snapshots itself, and leaves any other source to a populator.
        let is_populated =
            |source: &Ref<'_>| !source.is(Kind::PersistentVolumeClaim) && source.kind != "VolumeSnapshot";
        let is_blamed = |source: &Ref<'_>| names_in(self.error.unwrap_or_default()).contains(&source.name);
        let waited = text!("The PersistentVolumeClaim has waited for a volume since {}.", since);
        let draft = if let Some(source) = named.filter(is_populated) {
            self.draft(text!("the populator of {} has not filled the claim", source.kind_text()), waited)
                .pending_unless(cx.has_lasted(since, POPULATOR_GRACE))
                .advise(text!("The claim binds when its populator has finished. Look at the state of {}.", source))
        } else if let Some(source) = named.filter(is_blamed) {
            self.draft(text!("the data source {} cannot be copied", source), waited)
                .advise("Correct what the error says about the claim's data source.")
        } else {
            self.draft(text!("StorageClass {} provisions no volume", claim.class()), waited).advise(match self.error {
                Some(_) => "Correct what the provisioner reports. It tries again by itself.",
                None => {
                    "No error of the provisioner is on record. See whether it is installed and runs, and read its log."
                }
            })
        };
        draft.evidence("data source", named).command(Command::events(claim.reference()))
    }
}

#[test]
fn reports_claims_that_should_have_bound_but_not_those_waiting_for_a_pod() {
    let claim = |metadata, class, phase| {
        format!(
            "{{kind: PersistentVolumeClaim, metadata: {metadata}, spec: {{storageClassName: {class}}}, status: {{phase: {phase}}}}}"
        )
    };
    let chosen = "annotations: {volume.kubernetes.io/selected-node: a}";
    let objects = [
        "{kind: StorageClass, metadata: lazy, provisioner: disks.example.com, volumeBindingMode: WaitForFirstConsumer}",
        "{kind: Node, metadata: a}",
        &claim(format!("{{name: chosen, {chosen}}}"), "lazy", "Pending"),
        &claim("typo".into(), "fsat", "Pending"),
        &claim("unused".into(), "lazy", "Pending"),
        &claim(format!("{{name: just-used, {chosen}}}"), "lazy", "Pending"),
        "{kind: Pod, metadata: {name: user, creationTimestamp: NEW}, status: {phase: Pending},
          spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: just-used}}]}}",
        &claim("{name: young, creationTimestamp: NEW}".into(), "fsat", "Pending"),
        &claim("bound".into(), "fsat", "Bound"),
    ];
    let expected = ["chosen: StorageClass lazy provisions no volume", "typo: StorageClass fsat does not exist"];
    assert_eq!(summary(&cluster_of(&objects), &CHECK), expected);
    let moved = objects.map(|object| object.replace("metadata: a}", "metadata: b}"));
    assert_eq!(summary(&cluster_of(&[&moved.join(", ")]), &CHECK)[0], "chosen: the selected node a does not exist");
    assert_eq!(summary(&cluster_of(&objects[1..]).partial(Kind::StorageClass), &CHECK), expected[..1]);
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: &str = "{kind: StorageClass, metadata: local, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}";
    const USER: &str = "{kind: Pod, metadata: user, status: {phase: Pending}, spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}";

    fn claim(more: &str) -> String {
        format!(
            "{{kind: PersistentVolumeClaim, metadata: {{name: data, uid: new}}, status: {{phase: Pending}},
               spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 2Gi}}}}, {more}}}}}"
        )
    }

    fn volume(more: &str, phase: &str) -> String {
        format!(
            "{{kind: PersistentVolume, metadata: disk, status: {{phase: {phase}}}, spec: {{accessModes: [ReadWriteOnce],
               capacity: {{storage: 2048Mi}}, persistentVolumeReclaimPolicy: Retain, {more}}}}}"
        )
    }

    fn said(objects: &[&str]) -> String {
        let drafts = cluster_of(objects).drafts(&CHECK);
        drafts.iter().map(|draft| format!("{}. {} {}", draft.cause, draft.message, draft.fix)).join("")
    }

    #[test]
    fn names_how_the_nearest_volume_misses() {
        let free = volume("", "Available");
        let held = |name, phase| volume(&format!("claimRef: {{namespace: shop, name: {name}, uid: old}}"), phase);
        for (wanted, volume, expected) in [
            ("", free.replace("2048Mi", "2G"), "asks for 2Gi, but PersistentVolume disk has a capacity of only 2G."),
            (
                "",
                free.replace("WriteOnce", "OnlyMany"),
                "asks for ReadWriteOnce, but PersistentVolume disk has only ReadOnlyMany.",
            ),
            (
                "selector: {matchLabels: {tier: fast}}",
                free.clone(),
                "label persistentvolume/disk --overwrite -- tier=fast",
            ),
            ("volumeMode: Block", free.clone(), "PersistentVolume disk has volumeMode Filesystem."),
            ("volumeAttributesClassName: gold", free.clone(), "PersistentVolume disk has no VolumeAttributesClass."),
            ("", volume("storageClassName: slow", "Available"), "got no default StorageClass"),
            (
                "",
                volume("storageClassName: slow", "Available"),
                "disk is free and would fit, but has StorageClass slow",
            ),
            ("", held("other", "Released"), "needs one of its own"),
            ("", held("data", "Released").replace("shop", "hr"), "needs one of its own"),
            (
                "storageClassName: ''",
                volume("storageClassName: slow", "Available"),
                r#"again with storageClassName "slow""#,
            ),
            ("", held("other", "Bound"), "The volume that would fit is already bound to the claim shop/other."),
            ("", held("data", "Released"), r#""uid":null"#),
            ("", held("other", "Bound").replace("2048Mi", "1Mi"), "got no default StorageClass"),
            ("volumeName: dsik", free.clone(), "PersistentVolume dsik does not exist"),
            (
                "volumeName: disk, storageClassName: fast",
                free.clone(),
                "PersistentVolume disk has a different StorageClass",
            ),
            ("storageClassName: fast", free.clone(), "StorageClass fast does not exist"),
            (
                "storageClassName: manual",
                volume("storageClassName: manual, volumeMode: Block", "Available"),
                "a different volumeMode",
            ),
        ] {
            let said = said(&[&claim(wanted), &volume]);
            assert!(said.contains(expected), "{said}");
        }
        assert!(
            said(&[&claim("")]).contains("default") && !said(&[&claim("storageClassName: ''")]).contains("default")
        );
    }

    #[test]
    fn a_claim_that_waits_for_its_pod_is_at_fault_only_if_no_scheduler_could_bind_it() {
        let (claim, fitting) = (claim("storageClassName: local"), volume("storageClassName: local", "Available"));
        let small = fitting.replace("2048Mi", "1Gi");
        assert_eq!(said(&[LOCAL, &claim, &small]), "");
        assert_eq!(said(&[LOCAL, &claim, &fitting, USER]), "");
        assert!(said(&[LOCAL, &claim, &small, USER]).starts_with("PersistentVolume disk is too small"));
        assert!(
            said(&[LOCAL, &claim, &fitting, &USER.replace("spec: {", "spec: {nodeName: a, ")]).contains("nodeName")
        );
        assert!(cluster_of(&[LOCAL, &claim, USER]).partial(Kind::PersistentVolume).drafts(&CHECK).is_empty());
    }

    #[test]
    fn a_data_source_is_not_the_fault_of_the_class() {
        let class = "{kind: StorageClass, metadata: block, provisioner: disks.example.com}";
        let from = |kind| claim(&format!("storageClassName: block, dataSourceRef: {{kind: {kind}, name: nightly}}"));
        assert_eq!(pending(&cluster_of(&[class, &from("VolumeImportSource")]), &CHECK), ["data"]);
        let error = "{kind: Event, metadata: e, reason: ProvisioningFailed, message: snapshot nightly is not Ready,
                      involvedObject: {kind: PersistentVolumeClaim, namespace: shop, name: data}}";
        assert!(
            said(&[class, &from("VolumeSnapshot"), error])
                .starts_with("the data source VolumeSnapshot nightly cannot be copied")
        );
        assert!(said(&[class, &from("VolumeSnapshot")]).starts_with("StorageClass block provisions no volume"));
    }
}
