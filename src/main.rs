fn main() -> std::process::ExitCode {
    // Outside a desktop, Mesa's device-selection layer asks Wayland anyway, and prints a false "error:".
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    sgdem::cli::main()
}
