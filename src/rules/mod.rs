//! Kubernetes' own logic, each piece once.
