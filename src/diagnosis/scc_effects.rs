//! What a program can notice of the SCC that its pod runs under.

use itertools::Itertools;

use crate::model::{Container, PodSpec};
use crate::text::{Text, fragment, text};

/// One way in which a pod differs from an earlier one, in a field that SCCs fill in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Effect {
    /// Before and after. `None` is the image's.
    Uid(Option<i64>, Option<i64>),
    FsGroup(Option<i64>, Option<i64>),
    NonRootWithoutUid,
    ReadOnlyRoot,
    SeLinuxLevel,
    FewerCapabilities,
    NoEscalation,
}

impl Effect {
    /// Whether files that the earlier pod wrote may be closed to the later one.
    pub(crate) fn concerns_files(self) -> bool {
        matches!(self, Self::Uid(..) | Self::FsGroup(..))
    }

    /// Whether it stops ordinary programs, and not only those that need special rights.
    pub(crate) fn is_serious(self) -> bool {
        self.concerns_files() || matches!(self, Self::NonRootWithoutUid | Self::ReadOnlyRoot)
    }
}

/// For the containers that both pods have. What the later one's template states is not an SCC's doing.
pub(crate) fn effects(before: &PodSpec, after: &PodSpec, template: &PodSpec) -> Vec<Effect> {
    let (old, new, stated) = (&before.security_context, &after.security_context, &template.security_context);
    let level = |spec: &PodSpec| spec.security_context.se_linux_options.as_ref().map(|options| options.level.clone());
    let of_pod = [
        (old.fs_group != new.fs_group && stated.fs_group.is_none())
            .then_some(Effect::FsGroup(old.fs_group, new.fs_group)),
        (level(before) != level(after) && stated.se_linux_options.is_none()).then_some(Effect::SeLinuxLevel),
    ];
    let of_containers = template.all_containers().filter_map(|stated| {
        let (old, new) = (before.container(&stated.name)?, after.container(&stated.name)?);
        Some(of_container([(before, old), (after, new), (template, stated)]))
    });
    of_containers.flatten().chain(of_pod).flatten().unique().sorted_by_key(|effect| !effect.is_serious()).collect()
}

/// Takes the container before, after and in the template.
fn of_container(all: [(&PodSpec, &Container); 3]) -> [Option<Effect>; 5] {
    let begins =
        |holds: fn(&PodSpec, &Container) -> bool| all.map(|(spec, each)| holds(spec, each)) == [false, true, false];
    let [old_uid, new_uid, stated_uid] = all.map(|(spec, container)| spec.uid_of(container));
    let [old_drops, new_drops, stated_drops] = all.map(|(_, container)| &container.security_context.capabilities.drop);
    let drops_more = !old_drops.iter().any(|each| each == "ALL")
        && new_drops.iter().any(|each| !old_drops.contains(each) && !stated_drops.contains(each));
    let lacks_uid = |spec: &PodSpec, each: &Container| {
        spec.uid_of(each).is_none()
            && each.security_context.run_as_non_root.or(spec.security_context.run_as_non_root) == Some(true)
    };
    [
        (old_uid != new_uid && stated_uid.is_none()).then_some(Effect::Uid(old_uid, new_uid)),
        begins(lacks_uid).then_some(Effect::NonRootWithoutUid),
        begins(|_, each| each.security_context.read_only_root_filesystem == Some(true)).then_some(Effect::ReadOnlyRoot),
        drops_more.then_some(Effect::FewerCapabilities),
        begins(|_, each| each.security_context.allow_privilege_escalation == Some(false))
            .then_some(Effect::NoEscalation),
    ]
}

fragment!(Effect, |effect| {
    let uid = |uid: Option<i64>| uid.map_or("the image's UID".into(), |uid| text!("UID {}", uid));
    match *effect {
        Effect::Uid(before, after) => text!("{} in place of {}", uid(after), uid(before)),
        Effect::FsGroup(_, None) => "no fsGroup".into(),
        Effect::FsGroup(_, after) => text!("fsGroup {}", after),
        Effect::NonRootWithoutUid => "runAsNonRoot without a UID".into(),
        Effect::ReadOnlyRoot => "a read-only root file system".into(),
        Effect::SeLinuxLevel => "another SELinux level".into(),
        Effect::FewerCapabilities => "fewer capabilities".into(),
        Effect::NoEscalation => Text::from("no privilege escalation"),
    }
});
