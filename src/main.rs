//! The `cluster-audit` command.

// Decoding makes millions of small allocations on several threads, where the system allocator is much slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cluster_audit::run()
}
