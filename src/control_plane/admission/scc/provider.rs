//! One SCC with the ranges of one namespace, and what it fills into a pod.

use std::borrow::Cow;

use super::validation::Rejection;
use crate::model::{GroupStrategy, IdRange, Labels, PodSpec, Profile, Scc, SeLinuxOptions, UID_RANGE};

pub(crate) const MCS: &str = "openshift.io/sa.scc.mcs";
pub(crate) const GROUPS: &str = "openshift.io/sa.scc.supplemental-groups";
pub(crate) const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
pub(crate) const CONTAINER_SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";

/// Why an SCC cannot be applied in a namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unbuildable {
    /// Its own strategy lacks or misspells this field.
    Field(&'static str),
    /// It needs this annotation of the namespace, which is missing or malformed.
    Annotation(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Users {
    Any,
    NonRoot,
    Range(IdRange),
}

/// `None` stands for the strategy `RunAsAny`.
pub(crate) struct Provider<'s> {
    pub(super) scc: &'s Scc,
    pub(super) users: Users,
    pub(super) se_linux: Option<SeLinuxOptions>,
    pub(super) fs_groups: Option<Cow<'s, [IdRange]>>,
    pub(super) supplemental_groups: Option<Cow<'s, [IdRange]>>,
}

impl<'s> Provider<'s> {
    /// Takes the annotations of the namespace.
    pub(crate) fn new(scc: &'s Scc, namespace: &Labels) -> Result<Self, Unbuildable> {
        let users = users(scc, namespace)?;
        let mut options = scc.se_linux_context.se_linux_options.clone();
        let se_linux = match scc.se_linux_context.r#type.as_str() {
            "RunAsAny" => None,
            "MustRunAs" if options.level.is_empty() => {
                let level = namespace.get(MCS).filter(|level| !level.is_empty());
                options.level = level.ok_or(Unbuildable::Annotation(MCS))?.into();
                Some(options)
            }
            "MustRunAs" => Some(options),
            _ => return Err(Unbuildable::Field("seLinuxContext.type")),
        };
        let only_the_first = |ranges: Vec<IdRange>| vec![IdRange { max: ranges[0].min, ..ranges[0] }];
        Ok(Self {
            scc,
            users,
            se_linux,
            fs_groups: groups(&scc.fs_group, namespace, only_the_first)?,
            supplemental_groups: groups(&scc.supplemental_groups, namespace, |ranges| ranges)?,
        })
    }

    /// The UIDs that it allows, if it names any.
    pub(crate) fn uids(&self) -> Option<IdRange> {
        if let Users::Range(range) = self.users { Some(range) } else { None }
    }

    /// The pod as it is filled in, and what is rejected of that.
    pub(super) fn try_on(&self, annotations: &Labels, mut spec: PodSpec) -> (PodSpec, Vec<Rejection>) {
        self.fill(annotations, &mut spec);
        let rejections = self.rejections(&spec);
        (spec, rejections)
    }

    /// Sets what the pod leaves unset. `annotations` are the pod's.
    pub(crate) fn fill(&self, annotations: &Labels, spec: &mut PodSpec) {
        let first = |ranges: &Option<Cow<'_, [IdRange]>>| ranges.as_ref().map(|ranges| ranges[0].min);
        let of_pod = spec.security_context.edit();
        of_pod.fs_group = of_pod.fs_group.or(first(&self.fs_groups));
        if of_pod.supplemental_groups.is_empty() {
            of_pod.supplemental_groups.extend(first(&self.supplemental_groups));
        }
        of_pod.se_linux_options = of_pod.se_linux_options.take().or_else(|| self.se_linux.clone().map(Box::new));
        let default = self.scc.seccomp_profiles.iter().find(|name| *name != "*").and_then(|name| profile(name));
        let stated = annotations.get(POD_SECCOMP).and_then(profile);
        of_pod.seccomp_profile = stated.or(of_pod.seccomp_profile.take()).or(default);

        let of_pod = &spec.security_context;
        for container in spec.init_containers.iter_mut().chain(&mut spec.containers) {
            let container = container.edit();
            let mut by_name =
                annotations.pairs().filter_map(|(key, name)| Some((key.strip_prefix(CONTAINER_SECCOMP)?, name)));
            let stated = by_name.find(|(of, _)| *of == container.name);
            let context = &mut container.security_context;
            if let Some((_, name)) = stated {
                context.seccomp_profile = profile(name);
            }
            if of_pod.run_as_user.is_none() {
                context.run_as_user = context.run_as_user.or(self.uids().map(|range| range.min));
            }
            let is_non_root =
                context.run_as_user.or(of_pod.run_as_user).map_or(self.users == Users::NonRoot, |uid| uid > 0);
            if of_pod.run_as_non_root.is_none() {
                context.run_as_non_root = context.run_as_non_root.or(is_non_root.then_some(true));
            }
            let capabilities = &mut context.capabilities;
            let added = self.scc.default_add_capabilities.iter().filter(|each| !capabilities.drop.contains(each));
            add_missing(&mut capabilities.add, added);
            add_missing(&mut capabilities.drop, &self.scc.required_drop_capabilities);
            let read_only = self.scc.read_only_root_filesystem.then_some(true);
            context.read_only_root_filesystem = context.read_only_root_filesystem.or(read_only);
            let is_admin = context.privileged || capabilities.add.iter().any(|each| each == "CAP_SYS_ADMIN");
            context.allow_privilege_escalation = (context.allow_privilege_escalation)
                .or(self.scc.default_allow_privilege_escalation.filter(|_| !is_admin))
                .or(self.scc.forbids_escalation().then_some(false));
        }
    }
}

fn users(scc: &Scc, namespace: &Labels) -> Result<Users, Unbuildable> {
    let strategy = &scc.run_as_user;
    let range = match (strategy.r#type.as_str(), strategy.uid_range_min, strategy.uid_range_max) {
        ("RunAsAny", ..) => return Ok(Users::Any),
        ("MustRunAsNonRoot", ..) => return Ok(Users::NonRoot),
        ("MustRunAs", ..) => {
            strategy.uid.map(|uid| IdRange { min: uid, max: uid }).ok_or(Unbuildable::Field("runAsUser.uid"))
        }
        ("MustRunAsRange", Some(min), Some(max)) => Ok(IdRange { min, max }),
        ("MustRunAsRange", Some(_), None) => Err(Unbuildable::Field("runAsUser.uidRangeMax")),
        ("MustRunAsRange", None, Some(_)) => Err(Unbuildable::Field("runAsUser.uidRangeMin")),
        ("MustRunAsRange", ..) => {
            namespace.get(UID_RANGE).and_then(IdRange::parse).ok_or(Unbuildable::Annotation(UID_RANGE))
        }
        _ => Err(Unbuildable::Field("runAsUser.type")),
    };
    range.map(Users::Range)
}

fn groups<'s>(
    strategy: &'s GroupStrategy,
    namespace: &Labels,
    narrow: fn(Vec<IdRange>) -> Vec<IdRange>,
) -> Result<Option<Cow<'s, [IdRange]>>, Unbuildable> {
    if strategy.r#type != "MustRunAs" {
        return Ok(None);
    }
    if !strategy.ranges.is_empty() {
        return Ok(Some(Cow::Borrowed(&strategy.ranges)));
    }
    let key = if namespace.has(GROUPS) { GROUPS } else { UID_RANGE };
    let blocks = namespace.get(key).and_then(|list| list.split(',').map(IdRange::parse).collect::<Option<Vec<_>>>());
    Ok(Some(Cow::Owned(narrow(blocks.ok_or(Unbuildable::Annotation(key))?))))
}

fn add_missing<'n>(list: &mut Vec<String>, names: impl IntoIterator<Item = &'n String>) {
    for name in names {
        if !list.contains(name) {
            list.push(name.clone());
        }
    }
}

/// From its name in an annotation or an SCC.
fn profile(name: &str) -> Option<Profile> {
    let (r#type, path) = match name {
        "unconfined" => ("Unconfined", ""),
        "runtime/default" | "docker/default" => ("RuntimeDefault", ""),
        _ => ("Localhost", name.strip_prefix("localhost/").filter(|path| !path.is_empty())?),
    };
    Some(Profile { r#type: r#type.into(), localhost_profile: path.into() })
}

pub(super) fn profile_name(profile: &Profile) -> Cow<'static, str> {
    match profile.r#type.as_str() {
        "Unconfined" => "unconfined".into(),
        "Localhost" => format!("localhost/{}", profile.localhost_profile).into(),
        _ => "runtime/default".into(),
    }
}
